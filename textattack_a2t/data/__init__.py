"""Reading data: from files to tables, from labels to a model's classes, and from rows to splits. See `rows`."""
