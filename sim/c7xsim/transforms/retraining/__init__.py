"""Rewrites that change the values, so that the network has to be trained again."""
