"""Sparse MKL: losses, penalties, and the path over ε."""
