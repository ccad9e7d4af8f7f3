"""The commands return these types, which are public."""
