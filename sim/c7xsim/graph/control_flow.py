"""Work out the outputs of If, Loop and Scan, and the work that their subgraphs do."""

from collections.abc import Callable, Mapping, Sequence

from msgspec import Struct

from c7xsim.base.units import ceil_div, element_bits
from c7xsim.graph.ir import Body, Graph, NestedGraph, Node, Tensor, body_of, captured_by
from c7xsim.graph.macs import graph_timed_macs
from c7xsim.graph.shapes import Operation, ShapeError, positive_axis

CONTROL_FLOW = ("If", "Loop", "Scan")
# A graph gives these operators' results the most that they could hold.
DATA_DEPENDENT = ("NonZero", "NonMaxSuppression", "Compress", "Unique")
_ENDLESS = 2**31 - 1  # exporters write a `while` as a Loop of at least this many passes

# Gives a subgraph's shapes, from its inputs and the tensors that it reads from outside.
InferNested = Callable[[NestedGraph, Mapping[str, Tensor]], Graph]


class Shaped(Struct, frozen=True):
    """The outputs and the subgraph of a control-flow node, at one input size."""

    outputs: list[Tensor]
    body: Body


class BodyWork(Struct, frozen=True):
    """The nodes that a subgraph runs and the bytes that they move, over all its passes."""

    nodes: int
    tensor_bytes: int  # read and written


def shaped(operation: Operation, infer_nested: InferNested) -> Shaped:
    """Infer the shapes of an If, Loop or Scan. If its subgraph has none, the error of `infer_nested` is raised."""
    outside = {}
    for name, tensor in zip(operation.node.inputs, operation.inputs, strict=True):
        if tensor:
            outside[name] = tensor

    def infer_with(attribute: str, arguments: Sequence[Tensor]) -> Graph:
        branch: NestedGraph = operation.attr(attribute)
        parameters = dict(zip(branch.inputs, map(_variable, arguments), strict=True))
        return infer_nested(branch, outside | parameters)

    if operation.node.op == "If":
        return _either(infer_with("then_branch", ()), infer_with("else_branch", ()))
    if operation.node.op == "Loop":
        return _loop(operation, infer_with)
    return _scan(operation, infer_with)


def _either(one: Graph, other: Graph) -> Shaped:
    """Combine an If's two branches, so that the time and the buffers allow for whichever runs."""
    outputs = []
    fixed = _all_fixed(one) and _all_fixed(other)
    for first, second in zip(_results(one), _results(other), strict=True):
        outputs.append(_larger(first, second))
        fixed = fixed and first.shape == second.shape
    busier = max(one, other, key=lambda arm: (graph_timed_macs(arm), _work(arm).tensor_bytes))
    return Shaped(outputs, Body(busier, passes=1, passes_known=True, fixed_shapes=fixed))


def _loop(operation: Operation, infer_with: Callable[[str, Sequence[Tensor]], Graph]) -> Shaped:
    """Infer a Loop's shapes.

    Its inputs are the trip count, a condition and the carried values. Its outputs are the carried values, then tensors
    with one row from each pass.
    """
    carried = _own_inputs(operation, first=2)
    graph = infer_with("body", [Tensor((), "int64"), Tensor((), "bool"), *carried])
    most = _ENDLESS
    if operation.has(0) and operation.tensor().value is not None:
        (most,) = operation.required_ints("M", 0)
    passes = max(most, 0) if most < _ENDLESS else 1

    results = _results(graph)[1:]  # after the condition
    outputs = results[: len(carried)]
    for row in results[len(carried) :]:
        outputs.append(Tensor((passes, *row.shape), row.dtype))
    steady = [tensor.shape for tensor in outputs] == [tensor.shape for tensor in carried]
    return Shaped(outputs, Body(graph, passes, most < _ENDLESS, fixed_shapes=steady and _all_fixed(graph)))


def _scan(operation: Operation, infer_with: Callable[[str, Sequence[Tensor]], Graph]) -> Shaped:
    """Infer a Scan's shapes. Its inputs and its outputs are the states, then sequences with one item for each pass."""
    given = _own_inputs(operation, first=0)
    state_count = len(given) - operation.attr("num_scan_inputs")
    arguments = given[:state_count]
    sequences = given[state_count:]
    lengths = set()
    for sequence, axis in zip(sequences, operation.attr("scan_input_axes") or [0] * len(sequences), strict=True):
        sides = list(sequence.shape)
        lengths.add(sides.pop(positive_axis(axis, len(sides))))
        arguments.append(Tensor(tuple(sides), sequence.dtype))
    if len(lengths) != 1:
        raise ShapeError("its sequences differ in length")
    passes = lengths.pop()
    graph = infer_with("body", arguments)

    outputs = _results(graph)[:state_count]
    items = _results(graph)[state_count:]
    for item, axis in zip(items, operation.attr("scan_output_axes") or [0] * len(items), strict=True):
        sides = list(item.shape)
        sides.insert(positive_axis(axis, len(sides) + 1), passes)
        outputs.append(Tensor(tuple(sides), item.dtype))
    return Shaped(outputs, Body(graph, passes, passes_known=True, fixed_shapes=_all_fixed(graph)))


def _own_inputs(operation: Operation, first: int) -> list[Tensor]:
    end = len(operation.inputs) - len(captured_by(operation.node.attrs))
    return [operation.tensor(index) for index in range(first, end)]


def _results(graph: Graph) -> list[Tensor]:
    return [_variable(graph.tensors[name]) for name in graph.outputs]


def _variable(tensor: Tensor) -> Tensor:
    return Tensor(tensor.shape, tensor.dtype)


def stated_by_arms(node: Node, index: int) -> Tensor | None:
    """Return one output of an If, provided that both branches state its shape."""
    if node.op != "If":
        return None
    stated = []
    for arm in (node.attrs["then_branch"], node.attrs["else_branch"]):
        if arm.outputs[index] not in arm.stated:
            return None
        stated.append(arm.stated[arm.outputs[index]])
    return _larger(*stated)


def _larger(first: Tensor, second: Tensor) -> Tensor:
    return second if second.elements > first.elements else first


def has_fixed_shapes(node: Node) -> bool:
    """Tell whether the node's output shapes hold on every frame, and are not just upper bounds."""
    if node.op in CONTROL_FLOW:
        body = body_of(node)
        return body is not None and body.fixed_shapes
    return node.op not in DATA_DEPENDENT


def _all_fixed(graph: Graph) -> bool:
    return all(map(has_fixed_shapes, graph.nodes))


def body_work(graph: Graph, node: Node) -> BodyWork:
    """Return the work of the node's subgraph, which is zero for a node without one."""
    body = body_of(node)
    if body is None:
        return BodyWork(0, 0)
    one_pass = _work(body.graph)
    passes = body.passes_in(graph)
    return BodyWork(passes * one_pass.nodes, passes * one_pass.tensor_bytes)


def _work(graph: Graph) -> BodyWork:
    nodes = 0
    bits = 0
    for node in graph.nodes:
        nested = body_work(graph, node)
        nodes += 1 + nested.nodes
        bits += 8 * nested.tensor_bytes
        for name in filter(None, (*node.inputs, *node.outputs)):
            bits += graph.tensors[name].elements * element_bits(graph.tensors[name].dtype)
    return BodyWork(nodes, ceil_div(bits, 8))
