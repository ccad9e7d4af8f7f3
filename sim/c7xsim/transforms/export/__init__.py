"""Rewrites of how the network is stored in its file."""
