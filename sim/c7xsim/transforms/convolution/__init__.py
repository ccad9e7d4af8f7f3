"""Rewrites of convolutions and deconvolutions."""
