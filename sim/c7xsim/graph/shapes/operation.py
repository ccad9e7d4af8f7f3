"""The argument that a shape rule takes, and the errors that it raises."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Graph, Node, Shape, Tensor


class ShapeError(Exception):
    """An operator cannot take these inputs. The message says why."""


# What a rule raises on attributes or ranks that no valid file has.
MALFORMED = (ValueError, TypeError, LookupError, ArithmeticError, AttributeError)


class Operation(Struct, frozen=True):
    """A node with the tensors that reach it."""

    node: Node
    inputs: Sequence[Tensor | None]

    @staticmethod
    def of(graph: Graph, node: Node) -> "Operation":
        return Operation(node, graph.operands(node))

    def has(self, index: int) -> bool:
        """Tell whether an optional input is given. Old opsets leave one out by making it empty."""
        tensor = self.inputs[index] if index < len(self.inputs) else None
        return tensor is not None and tensor.shape != (0,)

    def tensor(self, index: int = 0) -> Tensor:
        tensor = self.inputs[index] if index < len(self.inputs) else None
        if tensor is None:
            raise ShapeError(f"its input {index + 1} is missing")
        return tensor

    def shape(self, index: int = 0) -> Shape:
        return self.tensor(index).shape

    def attr(self, name: str, default: Any = None) -> Any:
        return self.node.attrs.get(name, default)

    def axis(self, default: int) -> int:
        """Return the `axis` attribute, counted from the front of the first input."""
        return positive_axis(self.attr("axis", default), len(self.shape()))

    def numbers(self, name: str, index: int) -> list[Any] | None:
        """Return a parameter that is the attribute `name` in old opsets, and the constant input `index` in new ones."""
        value = self.node.attrs.get(name)
        if isinstance(value, list | tuple):
            return list(value)
        if value is not None:
            return [value]
        if not self.has(index):
            return None
        tensor = self.tensor(index)
        if not tensor.has_values:
            cause = "is stored outside the model file" if tensor.constant else "is only known when the network runs"
            raise UnknownValueError(f"its `{name}` {cause}")
        return list(tensor.load().reshape(-1).tolist())

    def ints(self, name: str, index: int) -> list[int] | None:
        numbers = self.numbers(name, index)
        return None if numbers is None else [int(number) for number in numbers]

    def required_ints(self, name: str, index: int) -> list[int]:
        numbers = self.ints(name, index)
        if numbers is None:
            self.tensor(index)  # raises unless the input is there, and empty
        return numbers or []

    def result(self, shape: Sequence[int], dtype: str | None = None) -> list[Tensor]:
        """Return a list of one output, which by default has the first input's type."""
        return [Tensor(tuple(shape), dtype or self.tensor().dtype)]


class UnknownValueError(ShapeError):
    """The output's shape depends on a value that the file does not give."""


def positive_axis(axis: int, rank: int) -> int:
    """Return the axis counted from the front, or raise ShapeError if it does not exist."""
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} does not exist in a tensor of rank {rank}")
    return axis % rank
