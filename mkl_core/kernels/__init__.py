"""Kernel families, dictionaries of them, and their preparation."""
