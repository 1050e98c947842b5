"""What a promise is worth in money, and which promise costs least."""
