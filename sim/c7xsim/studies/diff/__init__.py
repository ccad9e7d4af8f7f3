"""Compare two simulations, layer by layer."""
