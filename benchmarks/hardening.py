"""Compare two `--log-to-jsonl` files of the same rows: `python -m benchmarks.hardening NATURAL HARDENED`."""

import argparse
import json
from pathlib import Path

import numpy as np


def outcomes(log: Path) -> dict[int, str]:
    lines = map(json.loads, log.read_text(encoding="utf-8").splitlines())
    return {line["index"]: line["outcome"] for line in lines if "index" in line}


def rates(rows: np.ndarray) -> dict[str, np.ndarray]:
    """`rows` holds outcomes, and its last axis is the rows."""
    right, fooled = (rows != "skipped").mean(-1), (rows == "succeeded").mean(-1)
    return {"Clean accuracy": right, "Accuracy under attack": right - fooled, "Attack success": fooled / right}


def main() -> None:
    flags = argparse.ArgumentParser(description="Compare a natural and a hardened model under the same attack.")
    flags.add_argument("logs", type=Path, nargs=2, metavar="LOG", help="the natural model's, then the hardened one's")
    natural, hardened = map(outcomes, flags.parse_args().logs)
    if natural.keys() != hardened.keys():
        flags.error("The logs hold different rows. Attack both models with the same data flags.")
    rows = np.array([[log[index] for index in natural] for log in (natural, hardened)])
    resampled = rates(rows[:, np.random.default_rng(0).integers(len(natural), size=(1000, len(natural)))])
    print(f"| {len(natural)} rows | Natural | Hardened | Change, points | 95% interval |\n|---|---|---|---|---|")
    for name, (before, after) in rates(rows).items():
        low, high = 100 * np.percentile(resampled[name][1] - resampled[name][0], [2.5, 97.5])
        print(f"| {name} | {before:.1%} | {after:.1%} | {100 * (after - before):+.1f} | {low:+.1f} to {high:+.1f} |")


if __name__ == "__main__":
    main()
