"""Find where a network's learned layers end, and whether what follows decodes boxes. No names are used."""

from msgspec import Struct

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.topology import descendants, needed_nodes

_CONVOLUTIONS = ("Conv", "ConvTranspose")
_MATRIX_PRODUCTS = ("Gemm", "MatMul", "Dense")
_MOVES = ("Transpose", "Reshape")
_GATHERING = (*_MOVES, "Flatten", "Concat", "Split")
_GROWING = ("Exp", "Pow")  # turn a prediction into a box's size
_QUANTISERS = ("QuantizeLinear", "DequantizeLinear")
_SMALLEST_GRID = 8  # values; a shorter constant is an offset for each coordinate, not for each cell


class Tail(Struct, frozen=True):
    """The nodes that follow the last learned layers, and the tensors that they read from those layers."""

    nodes: tuple[Node, ...]
    inputs: tuple[str, ...]


def last_learned_layers(graph: Graph) -> list[Node]:
    """Return the layers with learned weights that no other such layer follows, such as a detector's heads."""
    learned = [node for node in graph.nodes if _is_learned(graph, node)]
    upstream = set(needed_nodes(graph.nodes, [node.inputs[0] for node in learned]))
    return [node for node in learned if node not in upstream]


def tail_of(graph: Graph, outputs: list[str]) -> Tail:
    """Return the nodes that lie between the last learned layers and these outputs."""
    ends = [_quantised_output(graph, node) for node in last_learned_layers(graph)]
    trunk = set(needed_nodes(graph.nodes, ends))
    nodes = [node for node in needed_nodes(graph.nodes, outputs) if node not in trunk]
    inputs = []
    for node in nodes:
        for name in node.inputs:
            if graph.producers.get(name) in trunk and name not in inputs:
                inputs.append(name)
    return Tail(tuple(nodes), tuple(inputs))


def box_decoding(graph: Graph) -> Tail | None:
    """Find a tail that joins box coordinates (0 to the input's size) and scores (0 to 1) in one output, as in YOLO."""
    tail = tail_of(graph, list(graph.outputs))
    coordinates = descendants(tail.nodes, [node.outputs[0] for node in tail.nodes if adds_grid(graph, node)])
    scores = descendants(tail.nodes, [node.outputs[0] for node in tail.nodes if node.op == "Sigmoid"])
    joined = [name for name in graph.outputs if name in coordinates and name in scores]
    if not joined:
        return None
    return tail if len(joined) == len(graph.outputs) else tail_of(graph, joined)


def arithmetic_of(tail: Tail) -> list[Node]:
    """Return the tail's nodes from its first arithmetic on.

    Before that, a tail only rearranges logits and applies a Sigmoid, which 8 bits can hold.
    """
    roots: list[str] = []
    squashed: set[str] = set()
    for node in tail.nodes:
        if node.op not in (*_GATHERING, "Sigmoid") or not squashed.isdisjoint(node.inputs):
            roots += node.outputs
        elif node.op == "Sigmoid":
            squashed.update(node.outputs)
    computed = descendants(tail.nodes, roots)
    return [node for node in tail.nodes if node.outputs[0] in computed]


def coordinates_of(graph: Graph, tail: Tail) -> list[Node]:
    """Return the tail's nodes that compute positions and sizes in pixels."""
    roots = [node.outputs[0] for node in tail.nodes if adds_grid(graph, node) or node.op in _GROWING]
    positions = descendants(tail.nodes, roots)
    return [node for node in tail.nodes if node.outputs[0] in positions]


def outputs_before(graph: Graph, tail: Tail) -> tuple[str, ...]:
    """Return the outputs that the graph would have if it ended where the tail begins."""
    others = [name for name in graph.outputs if graph.producers.get(name) not in tail.nodes]
    return tuple(dict.fromkeys([*tail.inputs, *others]))


def adds_grid(graph: Graph, node: Node) -> bool:
    """Tell whether the node turns offsets from each cell into positions in the image."""
    if node.op not in ("Add", "Sub"):
        return False
    operands = [graph.tensors[name] for name in node.inputs]
    return any(operand.constant and operand.elements >= _SMALLEST_GRID for operand in operands)


def _is_learned(graph: Graph, node: Node) -> bool:
    multiplies_by_weights = node.op in _MATRIX_PRODUCTS and len(graph.variable_inputs(node)) == 1
    return (multiplies_by_weights or node.op in _CONVOLUTIONS) and not _averages_bins(graph, node)


def _averages_bins(graph: Graph, node: Node) -> bool:
    """Tell whether the node's weights only take the mean of a Softmax over bins, as YOLOv8 does for distances."""
    source = graph.producers.get(node.inputs[0])
    while source and source.op in (*_MOVES, *_QUANTISERS):
        source = graph.producers.get(source.inputs[0])
    if source is None or source.op != "Softmax" or len(node.inputs) < 2:
        return False
    bins: int = graph.in_shape(source)[source.attrs.get("axis", -1)]
    return graph.tensors[node.inputs[1]].elements == bins


def _quantised_output(graph: Graph, node: Node) -> str:
    """Return the node's output, after the QuantizeLinear and DequantizeLinear that may follow it."""
    name = node.outputs[0]
    reader = graph.only_consumer(name)
    while reader and reader.op in _QUANTISERS:
        name = reader.outputs[0]
        reader = graph.only_consumer(name)
    return name
