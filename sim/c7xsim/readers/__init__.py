"""Everything that reads a file that a user brings."""
