"""Builds reports and writes them out: a summary of the results, and documents as HTML, Markdown or terminal text."""
