"""The numbers behind the story for an audience."""
