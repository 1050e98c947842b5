"""The longer parts of the pages, one topic a file."""
