"""A fitted model, with its promise made anew on rows that it never saw."""
