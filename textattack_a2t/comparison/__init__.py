"""Comparing two models on the same rows: the statistics, and the one rule for which is better."""
