"""Vocabulary that every stage shares: errors, limits, units and users' text."""
