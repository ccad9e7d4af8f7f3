"""Vocabulary that every stage shares: errors, findings, options, releases, limits and units."""
