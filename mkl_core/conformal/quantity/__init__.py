"""The blend for a quantity, whose intervals vary by case."""
