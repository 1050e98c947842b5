"""The model and settings files, with their migrations."""
