"""Rewrites of pools and reductions."""
