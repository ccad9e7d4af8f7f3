"""Shape rules, by operator family. Each takes an Operation and gives its outputs; operators.py names whose it is."""

from c7xsim.graph.shapes.operation import MALFORMED, Operation, ShapeError, UnknownValueError, positive_axis

__all__ = ["MALFORMED", "Operation", "ShapeError", "UnknownValueError", "positive_axis"]
