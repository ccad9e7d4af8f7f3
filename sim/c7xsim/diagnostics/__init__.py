"""The checks that raise findings, and the code that turns a simulation into a result."""
