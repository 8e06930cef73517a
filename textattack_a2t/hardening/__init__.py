"""From a model and a file to a hardened model and its report."""
