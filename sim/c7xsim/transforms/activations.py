"""Recognise activations, whether they are one node, a gate and its product, or a formula."""

from msgspec import Struct

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.patch import Patch

GATES = ("Sigmoid", "HardSigmoid")
_ONE_NODE_ACTIVATIONS = ("Relu", "Clip", "LeakyRelu", "Elu", "Tanh", "HardSwish", "Mish", "Swish", "Gelu", *GATES)
_NONLINEAR_OPS = ("Clip", "Tanh", "Erf", *GATES)
_FORMULA_OPS = ("Add", "Mul", "Div", "Pow", "Softplus", *_NONLINEAR_OPS)
_LONGEST_FORMULA = 9  # nodes, as in GELU by tanh


class Activation(Struct, frozen=True):
    """The element-wise nodes of one activation, whose inner tensors nothing else reads. There may be no nodes."""

    source: str
    nodes: tuple[Node, ...] = ()

    @property
    def result(self) -> str:
        return self.nodes[-1].outputs[0] if self.nodes else self.source

    def add_to(self, patch: Patch, source: str) -> str:
        """Add the same activation of another tensor."""
        patch.absorb(*self.nodes)
        names = {self.source: source}
        for node in self.nodes:
            names[node.outputs[0]] = patch.repeat(node, *(names.get(name, name) for name in node.inputs))
        return names[self.result]

    def signature(self, graph: Graph) -> list[object]:
        """Return a value that is equal for activations that compute the same function."""
        signature: list[object] = []
        for node in self.nodes:
            signature += [node.op, dict(node.attrs)]
            for name, tensor in zip(node.inputs, graph.operands(node), strict=True):
                if tensor and tensor.constant:
                    signature.append(name if tensor.value is None else tensor.value.tolist())
                elif tensor is None:
                    signature.append(None)
        return signature


def activation_after(graph: Graph, name: str) -> Activation:
    """Return the activation that is this tensor's only reader, or an empty one."""
    readers = [] if name in graph.outputs else graph.consumers.get(name, [])
    if len(readers) == 1 and readers[0].op in _ONE_NODE_ACTIVATIONS and graph.variable_inputs(readers[0]) == [name]:
        return Activation(name, (readers[0],))
    if len(readers) == 2:
        gate, product = readers
        if gate.op in GATES and product.op == "Mul" and graph.only_consumer(gate.outputs[0]) is product:
            return Activation(name, (gate, product))
    return Activation(name)


def formula_ending_at(graph: Graph, last: Node) -> Activation | None:
    """Return the formula of SiLU, HardSwish, Mish or GELU that ends at this node, however it is written.

    Each is a tensor times a non-linear function of itself, with scalars between. The search goes back from the
    last node until all the nodes that it has passed depend on a single tensor.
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
            is_nonlinear = any(step.op in _NONLINEAR_OPS for step in nodes)
            return Activation(pending.pop(), tuple(reversed(nodes))) if is_nonlinear else None
    return None


def _next_node(graph: Graph, pending: set[str], passed: list[Node]) -> Node | None:
    """Return a node that could be part of a formula, and whose pending output only the passed nodes read."""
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
    """Tell whether a Mul or Div by a scalar follows, in which case the formula ends there instead."""
    after = graph.only_consumer(node.outputs[0])
    if after is None or after.op not in ("Mul", "Div"):
        return False
    return len(graph.variable_inputs(after)) == 1 and _has_only_scalars(graph, after)
