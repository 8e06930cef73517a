"""The paper's evaluation: section 5."""
