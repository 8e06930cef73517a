"""The paper's experiments, on the public API alone."""
