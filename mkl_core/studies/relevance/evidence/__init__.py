"""Which measurements matter, with a stated rate of false discoveries. docs/methods.md gives the method."""
