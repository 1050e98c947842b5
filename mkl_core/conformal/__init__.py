"""Predictors that keep a promise."""
