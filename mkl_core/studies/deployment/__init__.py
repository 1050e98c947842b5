"""A fitted model in use."""
