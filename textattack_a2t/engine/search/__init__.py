"""Searches. Each is a generator over a `Session`, from the original's score to an outcome and its text."""
