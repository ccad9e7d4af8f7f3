"""The checks that raise findings, and the reading of a simulation into a result."""
