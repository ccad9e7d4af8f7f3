"""Rewrites of a network. One implementation of each serves both simulation and export."""
