"""A study answers a question that takes more than one simulation."""
