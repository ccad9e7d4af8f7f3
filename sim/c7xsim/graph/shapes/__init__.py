"""Shape rules, by operator family. Each takes an Operation and returns its outputs; operators.py assigns them."""

from c7xsim.graph.shapes.operation import MALFORMED, Operation, ShapeError, UnknownValueError, positive_axis

__all__ = ["MALFORMED", "Operation", "ShapeError", "UnknownValueError", "positive_axis"]
