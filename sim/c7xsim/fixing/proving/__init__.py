"""The proof: the inputs that it feeds, its measure of error, and the comparison of whole networks and single sites."""
