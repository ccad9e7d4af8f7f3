"""`fix`: search for a better model and options, prove that the values are the same, and pack them for TI's tools."""
