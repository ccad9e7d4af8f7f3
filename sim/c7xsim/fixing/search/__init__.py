"""The one search behind `fix`, `advise` and the hint that `run` gives. They differ only in their budgets."""
