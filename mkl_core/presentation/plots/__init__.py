"""Charts, each titled with its finding."""
