"""How a time depends on each constant, and how sure that time is."""
