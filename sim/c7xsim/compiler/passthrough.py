"""Pass: remove the nodes that do no work once TIDL has quantised the network and taken over its edges."""

from collections.abc import Mapping

from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node
from c7xsim.targets import behaviour
from c7xsim.targets.releases import Release

_QUANTISERS = ("QuantizeLinear", "DequantizeLinear")


def drop_passthrough(graph: Graph, release: Release) -> Graph:
    """Drop the nodes that do no work.

    Each counts as absorbed by the node before it or, at an input, by the node after it.
    """
    kept = _KeptNodes(graph)
    for original in graph.nodes:
        node = _renamed(original, kept.stand_ins)
        if _does_no_work(graph, node, release) and kept.can_drop(node):
            kept.drop(node)
        else:
            kept.add(node)
    return kept.graph()


class _KeptNodes:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tensors = dict(graph.tensors)
        self._nodes: list[Node] = []
        self._written_by: dict[str, int] = {}
        self._dropped_at_input: dict[str, tuple[str, ...]] = {}
        self._output_names: dict[str, str] = {}  # tensors that a dropped node passed on as the graph's outputs
        self.stand_ins: dict[str, str] = {}  # what to read in place of a dropped node's result

    def add(self, node: Node) -> None:
        for name in node.inputs:
            if name in self._dropped_at_input:
                node = replace(node, absorbed=node.absorbed + self._dropped_at_input.pop(name))
        self._written_by.update(dict.fromkeys(node.outputs, len(self._nodes)))
        self._nodes.append(node)

    def can_drop(self, node: Node) -> bool:
        """Return whether the node can go. An output that repeats an input or another output needs its copy."""
        source = node.inputs[0]
        if node.outputs[0] not in self._graph.outputs:
            return True
        return source in self._written_by and source not in self._graph.outputs

    def drop(self, node: Node) -> None:
        source, result = node.inputs[0], node.outputs[0]
        self._absorb(node.sources, source)
        if result not in self._graph.outputs:
            if node.attrs.get("layout_only"):  # the network's input takes the planar shape
                self._tensors[source] = self._tensors[result]
            self.stand_ins[result] = source
            return
        if node.attrs.get("layout_only"):
            self._tensors[result] = self._tensors[source]
        if source in self._output_names:
            self.add(replace(node, op="Identity", sources=()))
        else:
            self._output_names[source] = result
            self.stand_ins[source] = result

    def graph(self) -> Graph:
        nodes = tuple(_renamed(node, self._output_names) for node in self._nodes)
        return Graph(nodes, self._tensors, self._graph.inputs, self._graph.outputs)

    def _absorb(self, sources: tuple[str, ...], tensor: str) -> None:
        if tensor not in self._written_by:
            self._dropped_at_input[tensor] = self._dropped_at_input.get(tensor, ()) + sources
            return
        index = self._written_by[tensor]
        self._nodes[index] = replace(self._nodes[index], absorbed=self._nodes[index].absorbed + sources)


def _renamed(node: Node, names: Mapping[str, str]) -> Node:
    if names.keys().isdisjoint(node.inputs + node.outputs):
        return node
    inputs = tuple(names.get(name, name) for name in node.inputs)
    outputs = tuple(names.get(name, name) for name in node.outputs)
    return replace(node, inputs=inputs, outputs=outputs)


def _does_no_work(graph: Graph, node: Node, release: Release) -> bool:
    if not node.inputs or not node.inputs[0]:
        return False
    source, result = node.inputs[0], node.outputs[0]
    if graph.tensors[source].constant or any(name in graph.consumers for name in node.outputs[1:]):
        return False
    if node.op in ("Identity", "Dropout"):
        return True
    if node.op in ("Cast", "CastLike"):
        at_edge = source in graph.inputs or result in graph.outputs
        return at_edge or graph.tensors[source].dtype == graph.tensors[result].dtype
    if node.op in _QUANTISERS:
        reads_them = behaviour.READS_TFLITE_QUANTISERS if node.file_op else behaviour.READS_ONNX_QDQ
        return reads_them.on(release)
    if node.attrs.get("layout_only") and len(graph.consumers.get(source, ())) == 1:
        return source in graph.inputs or (result in graph.outputs and result not in graph.consumers)
    return False
