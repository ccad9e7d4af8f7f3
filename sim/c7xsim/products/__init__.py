"""Whole products: whether a workload holds on a chip, on which cores, and which chip to choose."""
