"""A detector's head: recognising it, and what becomes of all that follows it."""
