"""Reading data sets and writing results."""
