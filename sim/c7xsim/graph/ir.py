"""Tensors, nodes, and the two forms of a network: a Model, and its Graph at one size."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from math import ceil, prod
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from msgspec import Struct, field

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from c7xsim.graph.onnx_file import OnnxFile

Shape = tuple[int, ...]
ProtoPath = tuple[str | int, ...]  # the fields and indices that lead from an ONNX file's main graph to a part of it
Array: TypeAlias = "NDArray[Any]"


def real_rank(shape: Shape) -> int:
    """Count the axes that are longer than 1."""
    return len(shape) - shape.count(1) - shape.count(0)


def one_where_open(sides: Iterable[int | None]) -> Shape:
    """Return the shape with 1 for each side that a file leaves open, as suits an open batch."""
    return tuple(1 if side is None else side for side in sides)


class MissingWeightsError(LookupError):
    """A constant's values were asked for, and the model does not hold them."""


class Weights(Protocol):
    """The source of a constant's values. It is cheap to make and to pickle, since nothing is read before `load`."""

    def exist(self) -> bool:
        """Tell whether `load` would find values."""

    def load(self) -> Array:
        """Read or compute the values."""


class Tensor(Struct, frozen=True, eq=False):
    """A tensor's shape and element type. A constant also knows where its values are."""

    shape: Shape
    dtype: str = "float32"
    constant: bool = False
    value: "Array | None" = None  # at hand only for small constants, such as those that decide a shape
    weights: Weights | None = None

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def has_values(self) -> bool:
        """Whether `load` would succeed. It is false for a variable, and for the weights of a weight-free file."""
        if self.value is not None:
            return True
        return self.weights is not None and self.weights.exist()

    def load(self) -> Array:
        """Return the constant's values, which the caller must not change, or raise MissingWeightsError."""
        if self.value is not None:
            return self.value
        if self.weights is None or not self.weights.exist():
            raise MissingWeightsError("the model does not hold this constant's values")
        return self.weights.load()


def constant_of(value: Array) -> Tensor:
    """Return a constant whose values are in memory."""
    return Tensor(value.shape, value.dtype.name, True, value)


class Node(Struct, frozen=True, eq=False):
    """One operator, by ONNX's name for it and with ONNX's attributes, whatever the file's format."""

    name: str
    op: str
    inputs: tuple[str, ...]  # "" marks an optional input that is left out
    outputs: tuple[str, ...]
    attrs: Mapping[str, Any] = field(default_factory=dict)
    sources: tuple[str, ...] = ()  # the file's nodes that this one stands for; none if a reader added it
    file_op: str = ""  # the operator as TFLite or Caffe names it
    absorbed: tuple[str, ...] = ()  # the file's nodes that vanished into this one
    domain: str = ""  # of an ONNX operator that is not a standard one


def read_by(nodes: Iterable[Node]) -> list[str]:
    """Return the names of the nodes' inputs, each once, in order."""
    names: list[str] = []
    for node in nodes:
        names += node.inputs
    return [name for name in dict.fromkeys(names) if name]


class Input(Struct, frozen=True):
    """One of a model's inputs, as its file states it."""

    name: str
    shape: tuple[int | None, ...]  # None where the file leaves a side open
    dtype: str = "float32"
    channels_last: bool = False

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 4

    @property
    def axes(self) -> tuple[int, int, int]:
        """The axes of an image's channels, height and width."""
        return (3, 1, 2) if self.channels_last else (1, 2, 3)

    @property
    def plane(self) -> tuple[int | None, ...]:
        return self.shape[self.axes[1] : self.axes[2] + 1]


class NestedGraph(Struct, frozen=True):
    """A graph inside a node: one branch of an ONNX If, or the body of a Loop or Scan."""

    nodes: tuple[Node, ...]
    constants: Mapping[str, Tensor]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    stated: Mapping[str, Tensor]  # shapes that the file declares
    captured: tuple[str, ...]  # tensors read from outside; they end the inputs of the node that holds the subgraph
    place: ProtoPath


def captured_by(attrs: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the tensors that the subgraphs among a node's attributes read from outside."""
    names: list[str] = []
    for value in attrs.values():
        if isinstance(value, NestedGraph):
            names += value.captured
    return tuple(dict.fromkeys(names))


class Model(Struct, frozen=True, eq=False):
    """A network as its file has it, with its nodes in dependency order."""

    origin: str  # the file or zoo name, for messages
    format: str  # onnx, tflite or caffe
    nodes: tuple[Node, ...]
    inputs: tuple[Input, ...]
    outputs: tuple[str, ...]
    constants: Mapping[str, Tensor]
    stated: Mapping[str, Tensor] = field(default_factory=dict)  # shapes that the file declares
    opset: int = 0  # this and the fields below are ONNX's
    ir_version: int = 0
    unsorted_nodes: tuple[str, ...] = ()  # those that the file lists before a node whose result they read
    lacks_inner_shapes: bool = False  # the file states the shape of no tensor between its nodes
    file: "OnnxFile | None" = None

    @property
    def float16_weights(self) -> list[str]:
        """The names of the half-precision constants that some node reads."""
        return [name for name, tensor in self._constants_read().items() if tensor.dtype == "float16"]

    @property
    def has_weights(self) -> bool:
        """Whether every constant that a node reads has its values, so that the model could be run."""
        return all(tensor.has_values for tensor in self._constants_read().values())

    def _constants_read(self) -> dict[str, Tensor]:
        return {name: self.constants[name] for name in read_by(self.nodes) if name in self.constants}


class Graph(Struct, frozen=True, eq=False, dict=True):
    """A model at one size, with every shape known."""

    nodes: tuple[Node, ...]  # in dependency order; nodes that only compute constants are gone
    tensors: Mapping[str, Tensor]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    folded: tuple[Node, ...] = ()  # the nodes that only compute constants
    batch_factor: float = 1  # its frames over the model's own; the subgraphs of its nodes keep the model's

    @cached_property
    def producers(self) -> dict[str, Node]:
        writers = {}
        for node in self.nodes:
            for name in filter(None, node.outputs):
                writers[name] = node
        return writers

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
        """Return the shape of the node's first variable output, passing over the empty piece of a Split."""
        names = [name for name in node.outputs if name]
        for name in names:
            if not self.tensors[name].constant:
                return self.tensors[name].shape
        return self.tensors[names[0]].shape

    def only_consumer(self, name: str) -> Node | None:
        """Return the node that reads this tensor, provided that nothing else needs the tensor."""
        readers = self.consumers.get(name, ())
        return readers[0] if len(readers) == 1 and name not in self.outputs else None


class Body(Struct, frozen=True):
    """The subgraph that an If, Loop or Scan runs, with its shapes at the size of the graph that holds it."""

    graph: Graph  # of an If, the arm with more work
    passes: int
    passes_known: bool  # False for a Loop that only its data ends, which is given one pass
    fixed_shapes: bool  # the node's outputs have the same shapes on every frame

    def passes_in(self, graph: Graph) -> int:
        """Return the number of passes over all the frames of the graph that holds this subgraph."""
        return ceil(self.passes * graph.batch_factor)


def body_of(node: Node) -> Body | None:
    """Return the node's subgraph, or None if it has none or the subgraph's shapes could not be worked out."""
    body: Body | None = node.attrs.get("shaped_body")
    return body
