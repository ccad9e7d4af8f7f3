"""Rewrites of Resize, and of the operators that trade channels for pixels."""
