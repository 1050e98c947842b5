"""Sampling error, from plain arrays: one of each interval, bootstrap and test."""
