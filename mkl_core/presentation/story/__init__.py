"""The story for people with no statistics."""
