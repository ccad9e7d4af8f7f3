"""Re-derive what an exporter baked in for one input size, from what it meant at that size."""

from c7xsim.graph.resizing.resizer import Resizer

__all__ = ["Resizer"]
