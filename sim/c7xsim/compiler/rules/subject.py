"""The view of a node that limits and fixes are written against."""

from functools import cached_property, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Model, Node, Shape, real_rank
from c7xsim.graph.operators import operator_named
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of

WIDTH, HEIGHT, CHANNELS, BATCH = 1, 2, 3, 4  # TIDL aligns axes to the right, so they are counted from the last
_MOST_BOX_BINS = 32


class Subject(Struct, frozen=True, dict=True):
    model: Model
    graph: Graph
    node: Node
    bits: int
    frames: int  # the model's own batch

    @cached_property
    def operation(self) -> Operation:
        return Operation.of(self.graph, self.node)

    @cached_property
    def window(self) -> Window:
        return window_of(self.operation)

    @property
    def stride(self) -> int:
        """Return the larger of the window's strides."""
        return max(self.window.strides)

    @property
    def format(self) -> str:
        """Return the format whose operator table judges the node. A node that a reader or a rewrite added is ONNX's."""
        return self.model.format if self.node.file_op else "onnx"

    @property
    def shape(self) -> Shape:
        """Return the shape of the node's first input."""
        return self.graph.in_shape(self.node)

    @property
    def result(self) -> Shape:
        return self.graph.out_shape(self.node)

    @property
    def variable_shapes(self) -> list[Shape]:
        return [self.graph.tensors[name].shape for name in self.graph.variable_inputs(self.node)]

    @property
    def readers(self) -> list[Node]:
        """Return the nodes that read this node's first output."""
        return self.graph.consumers.get(self.node.outputs[0], [])

    @property
    def conv_before(self) -> "Subject | None":
        """Return the convolution that writes this node's first input, if one does."""
        producer = self.graph.producers.get(self.node.inputs[0])
        if producer is None or producer.op != "Conv":
            return None
        return replace(self, node=producer)

    def axis(self, default: int) -> int:
        """Return the node's axis, counted from the last as WIDTH, HEIGHT and CHANNELS are."""
        return len(self.shape) - self.operation.axis(default)

    def is_flat(self, shape: Shape) -> bool:
        """Return whether the shape has one row for each frame."""
        if shape[:1] == (self.frames,):
            shape = shape[1:]
        return real_rank(shape) <= 1

    @property
    def is_in_tail(self) -> bool:
        """Return whether no learned layer follows the node, so that the graph could end before it."""
        return _needed_by_learned_layers(self.graph).isdisjoint(self.node.outputs)


@lru_cache(maxsize=1)  # every node of a graph may ask
def _needed_by_learned_layers(graph: Graph) -> set[str]:
    needed: set[str] = set()
    for node in reversed(graph.nodes):
        is_learned = operator_named(node.op).mac_formula is not None and not averages_box_bins(graph, node)
        if is_learned or not needed.isdisjoint(node.outputs):
            needed.update(filter(None, node.inputs))
    return needed


def averages_box_bins(graph: Graph, node: Node) -> bool:
    """Return whether the node is the fixed 1x1 convolution that averages a YOLO box head's bins into a distance."""
    if node.op != "Conv" or len(graph.in_shape(node)) != 4:
        return False
    _, bins, box_sides, _ = graph.in_shape(node)
    return box_sides == 4 and bins <= _MOST_BOX_BINS and graph.in_shape(node, 1) == (1, bins, 1, 1)


def has_several_variables(subject: Subject) -> bool:
    """Return whether more than one of the node's inputs is computed when the network runs."""
    return len(subject.variable_shapes) > 1


def is_16_bit(subject: Subject) -> bool:
    return subject.bits == 16


def is_16_bit_map(subject: Subject) -> bool:
    """Return whether the node takes more than one row, at 16 bits."""
    return is_16_bit(subject) and not subject.is_flat(subject.shape)


def has_over_four_axes(subject: Subject) -> bool:
    """Return whether the node's first input has more than four axes longer than 1."""
    return real_rank(subject.shape) > 4
