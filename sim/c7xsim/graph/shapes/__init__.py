"""Shape rules, by operator family. Importing a family registers its rules."""

from c7xsim.graph.shapes import arithmetic, generators, layout, windows
from c7xsim.graph.shapes.registry import RULES, Operation, ShapeError

__all__ = ["RULES", "Operation", "ShapeError", "arithmetic", "generators", "layout", "windows"]
