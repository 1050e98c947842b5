"""The models that the blends are made of: their members, how each is fitted, and how they are stacked."""
