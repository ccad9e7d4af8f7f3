"""Rewrites of element-wise operators, matrix products, Softmax and normalisations."""
