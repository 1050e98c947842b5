"""Which measurements matter."""
