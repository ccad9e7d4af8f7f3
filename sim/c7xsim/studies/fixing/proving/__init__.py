"""Comparing the values of the original and the result."""
