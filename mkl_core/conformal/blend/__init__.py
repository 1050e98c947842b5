"""The kernel blend, the default predictor."""
