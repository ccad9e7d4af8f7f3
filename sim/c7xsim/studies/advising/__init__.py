"""The changes that `advise` tries."""
