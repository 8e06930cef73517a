"""Speed and memory, measured against the stock `a2t`. See docs/benchmarks.md."""
