"""The sparse and margin estimators."""
