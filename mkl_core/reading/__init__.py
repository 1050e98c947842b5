"""From a file's bytes to a DataFrame, with every guess on record."""
