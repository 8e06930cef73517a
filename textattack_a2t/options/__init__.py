"""Typed settings. Each field is declared once, and serves as a flag and as a keyword."""
