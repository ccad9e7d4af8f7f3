"""Cut one layer into blocks: weigh the legal loop nests, and take the cheapest."""
