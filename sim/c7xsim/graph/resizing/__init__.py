"""Re-derive what an exporter baked in for one input size, from what it meant at that size."""
