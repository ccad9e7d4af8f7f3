"""Activations that an exporter has written out as arithmetic."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.activations import GATES, Activation

_CURVES = ("Clip", "Tanh", "Erf", *GATES)
_FORMULA_OPS = ("Add", "Mul", "Div", "Pow", "Softplus", *_CURVES)
_LONGEST_FORMULA = 9  # nodes, as in GELU by tanh


def formula_ending_at(graph: Graph, last: Node) -> Activation | None:
    """A tensor times a curve of itself, with scalars between: SiLU, HardSwish, Mish or GELU, however it is spelt.

    Goes back from the last node until all that was passed depends on a single tensor.
    """
    if _is_scaled_next(graph, last):
        return None
    nodes: list[Node] = []
    pending = {last.outputs[0]}
    while len(nodes) < _LONGEST_FORMULA:
        node = _next_node(graph, pending, nodes)
        if node is None:
            return None
        nodes.append(node)
        pending = (pending - {node.outputs[0]}) | set(graph.variable_inputs(node))
        has_product = any(step.op == "Mul" and len(set(graph.variable_inputs(step))) == 2 for step in nodes)
        if len(pending) == 1 and has_product:
            is_curved = any(step.op in _CURVES for step in nodes)
            return Activation(pending.pop(), tuple(reversed(nodes))) if is_curved else None
    return None


def _next_node(graph: Graph, pending: set[str], passed: list[Node]) -> Node | None:
    """The producer of a pending tensor that only the passed nodes read, if it could be part of a formula."""
    for name in sorted(pending):
        node = graph.producers.get(name)
        if node is None or node.op not in _FORMULA_OPS or not _has_only_scalars(graph, node):
            continue
        if not passed or (name not in graph.outputs and set(passed).issuperset(graph.consumers[name])):
            return node
    return None


def _has_only_scalars(graph: Graph, node: Node) -> bool:
    return all(tensor.elements == 1 for tensor in graph.operands(node) if tensor and tensor.constant)


def _is_scaled_next(graph: Graph, node: Node) -> bool:
    """A division by 6 or a halving may still follow, and then the formula ends there."""
    after = graph.only_consumer(node.outputs[0])
    if after is None or after.op not in ("Mul", "Div"):
        return False
    return len(graph.variable_inputs(after)) == 1 and _has_only_scalars(graph, after)
