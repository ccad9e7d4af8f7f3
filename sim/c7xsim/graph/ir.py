"""A Model is a network as its file has it. A Graph is a model at one size, with every shape known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

from numpy.typing import NDArray

Shape = tuple[int, ...]


def real_rank(shape: Shape) -> int:
    """Axes longer than 1."""
    return sum(side > 1 for side in shape)


@dataclass(frozen=True, slots=True, eq=False)
class Tensor:
    shape: Shape
    dtype: str = "float32"
    constant: bool = False
    value: NDArray[Any] | None = None  # only small constants keep theirs; weights never do

    @property
    def elements(self) -> int:
        return prod(self.shape)


def constant_of(value: NDArray[Any]) -> Tensor:
    return Tensor(value.shape, value.dtype.name, True, value)


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    name: str
    op: str
    inputs: tuple[str, ...]  # "" marks an optional input that is left out
    outputs: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    sources: tuple[str, ...] = ()  # the file's nodes that this one stands for; none if a reader added it
    file_op: str = ""  # the operator as TFLite or Caffe names it
    absorbed: tuple[str, ...] = ()  # the file's nodes that vanished into this one


@dataclass(frozen=True)
class Input:
    name: str
    shape: tuple[int | None, ...]  # None where the file leaves a side open
    dtype: str = "float32"
    channels_last: bool = False

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 4

    @property
    def axes(self) -> tuple[int, int, int]:
        """Where an image's channels, height and width are."""
        return (3, 1, 2) if self.channels_last else (1, 2, 3)

    @property
    def plane(self) -> tuple[int | None, ...]:
        return self.shape[self.axes[1] : self.axes[2] + 1]


class Branch(NamedTuple):
    """One arm of an ONNX If."""

    nodes: tuple[Node, ...]
    constants: Mapping[str, Tensor]
    outputs: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Model:
    origin: str  # the file or zoo name, for messages
    format: str  # onnx, tflite or caffe
    nodes: tuple[Node, ...]
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]
    constants: Mapping[str, Tensor]
    stated: Mapping[str, Tensor] = field(default_factory=dict)  # shapes that the file declares
    opset: int = 0


@dataclass(frozen=True, eq=False)
class Graph:
    nodes: tuple[Node, ...]  # in dependency order; nodes that only compute constants are gone
    tensors: Mapping[str, Tensor]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @cached_property
    def producers(self) -> dict[str, Node]:
        return {name: node for node in self.nodes for name in node.outputs if name}

    @cached_property
    def consumers(self) -> dict[str, list[Node]]:
        readers: dict[str, list[Node]] = {}
        for node in self.nodes:
            for name in dict.fromkeys(node.inputs):
                readers.setdefault(name, []).append(node)
        return readers

    def variable_inputs(self, node: Node) -> list[str]:
        return [name for name in node.inputs if name and not self.tensors[name].constant]

    def operands(self, node: Node) -> list[Tensor | None]:
        return [self.tensors[name] if name else None for name in node.inputs]

    def in_shape(self, node: Node, index: int = 0) -> Shape:
        return self.tensors[node.inputs[index]].shape

    def out_shape(self, node: Node) -> Shape:
        results = [self.tensors[name] for name in node.outputs if name]
        return next((result for result in results if not result.constant), results[0]).shape

    def only_consumer(self, name: str) -> Node | None:
        """The node that reads this tensor, if nothing else needs it."""
        readers = self.consumers.get(name, ())
        return readers[0] if len(readers) == 1 and name not in self.outputs else None
