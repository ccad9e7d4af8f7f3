"""ReLU costs nothing after a convolution, where any other activation is a layer of its own."""

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.activations import GATES
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_SINGLE = ("HardSwish", "Mish", "Swish", "LeakyRelu", "PRelu", "Elu", "Selu", "Celu", "Gelu")
_FORMULA_OPS = ("Add", "Mul", "Div", "Pow", "Clip", "Softplus", "Tanh", "Erf", *GATES)
_CURVES = ("Clip", "Tanh", "Erf", *GATES)
_LONGEST_FORMULA = 9  # nodes, as in GELU by tanh


@at_each("Mul", "Div", *_SINGLE)
def _sites(patch: Patch) -> Site | None:
    if patch.node.op in _SINGLE:
        return patch.site(patch.add("Relu", patch.source))
    formula = _formula_ending_at(patch.graph, patch.node)
    if formula is None or _is_scaled_next(patch.graph, patch.node):
        return None
    source, nodes = formula
    patch.cover(*nodes)
    return patch.site(patch.add("Relu", source))


def _formula_ending_at(graph: Graph, last: Node) -> tuple[str, list[Node]] | None:
    """A tensor times a curve of itself, with scalars between: SiLU, HardSwish, Mish or GELU, however it is spelt.

    Goes back from the last node, latest tensor first, until all that was passed depends on a single tensor.
    """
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
            return (pending.pop(), nodes) if any(step.op in _CURVES for step in nodes) else None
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


REWRITE = Rewrite(
    id="relu-activations",
    description="Replace SiLU and other gated or leaky activations with ReLU",
    matches="SiLU, HardSwish, Mish, GELU, ELU, SELU, LeakyRelu and PRelu, as one node or as their formula.",
    ensures="A Relu, which TIDL merges into the layer before it.",
    keeps_result=False,
    cures=("lookup-slow", "lookup-refused", "field-sigmoid-hang", "field-silu-init", "operator-too-new"),
    may_be_faster=True,
    sites=_sites,
)
