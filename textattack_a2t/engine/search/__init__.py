"""Searches. Each is a generator that takes a `Session` and the original's score, and returns an outcome and a text."""
