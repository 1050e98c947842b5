"""Whole studies: a table and settings in, numbers out."""
