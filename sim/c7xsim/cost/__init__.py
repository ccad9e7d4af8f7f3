"""What a layer costs: its kernel's cycles, its transfers and its buffers, for a given cut into blocks."""
