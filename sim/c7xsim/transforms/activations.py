"""The activation after a layer, which may be one node or a gate and its product."""

from msgspec import Struct

from c7xsim.graph.ir import Graph, Node
from c7xsim.transforms.patch import Patch

GATES = ("Sigmoid", "HardSigmoid")
_SINGLE = ("Relu", "Clip", "LeakyRelu", "Elu", "Tanh", "HardSwish", "Mish", "Swish", "Gelu", *GATES)


class Activation(Struct, frozen=True):
    """Nodes that treat every element alike, and whose inner tensors nothing else needs. There may be none."""

    source: str
    nodes: tuple[Node, ...] = ()

    @property
    def result(self) -> str:
        return self.nodes[-1].outputs[0] if self.nodes else self.source

    def add_to(self, patch: Patch, source: str) -> str:
        """Add the same activation of another tensor."""
        patch.cover(*self.nodes)
        names = {self.source: source}
        for node in self.nodes:
            names[node.outputs[0]] = patch.repeat(node, *(names.get(name, name) for name in node.inputs))
        return names[self.result]

    def signature(self, graph: Graph) -> list[object]:
        """Equal for activations that compute the same function."""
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
    """The activation that is this tensor's only use."""
    readers = [] if name in graph.outputs else graph.consumers.get(name, [])
    if len(readers) == 1 and readers[0].op in _SINGLE and graph.variable_inputs(readers[0]) == [name]:
        return Activation(name, (readers[0],))
    if len(readers) == 2:
        gate, product = readers
        if gate.op in GATES and product.op == "Mul" and graph.only_consumer(gate.outputs[0]) is product:
            return Activation(name, (gate, product))
    return Activation(name)
