"""Rewrites change a network's graph. One implementation of each serves both simulation and export."""
