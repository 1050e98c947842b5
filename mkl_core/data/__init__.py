"""From a DataFrame to features, a target, sources and groups. Nothing here is learned from the data."""
