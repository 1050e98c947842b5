"""A fitted model against later rows."""
