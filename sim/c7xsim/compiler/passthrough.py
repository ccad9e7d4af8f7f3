"""Pass: remove the nodes that do no work once TIDL has quantised the network and taken over its edges."""

from dataclasses import replace

from c7xsim.graph.ir import Graph, Node
from c7xsim.targets import behaviour
from c7xsim.targets.releases import Release

_QUANTISERS = ("QuantizeLinear", "DequantizeLinear")


def drop_passthrough(graph: Graph, release: Release) -> Graph:
    tensors = dict(graph.tensors)
    same_as: dict[str, str] = {}
    nodes: list[Node] = []
    made_by: dict[str, int] = {}
    waiting: dict[str, tuple[str, ...]] = {}  # dropped nodes at an input ride on the node that reads it
    for original in graph.nodes:
        node = replace(original, inputs=tuple(same_as.get(name, name) for name in original.inputs))
        source, result = next(iter(node.inputs), ""), node.outputs[0]
        leaves = result in graph.outputs
        needs_copy = leaves and (source not in made_by or source in graph.outputs)
        if source and not needs_copy and _does_no_work(graph, node, release):
            if node.attrs.get("layout_only"):  # the edge of the network takes the planar shape
                tensors[result if leaves else source] = tensors[source if leaves else result]
            if source in made_by:
                producer = nodes[made_by[source]]
                nodes[made_by[source]] = replace(producer, absorbed=producer.absorbed + node.sources)
            else:
                waiting[source] = waiting.get(source, ()) + node.sources
            if not leaves:
                same_as[result] = source
                continue
            if source not in same_as:
                same_as[source] = result
                continue
            node = replace(node, op="Identity", sources=())
        absorbed = tuple(name for tensor in node.inputs for name in waiting.pop(tensor, ()))
        made_by.update(dict.fromkeys(node.outputs, len(nodes)))
        nodes.append(replace(node, absorbed=node.absorbed + absorbed) if absorbed else node)
    # A tensor that a dropped node passed on as an output takes the output's name everywhere.
    renamed = {old: new for old, new in same_as.items() if new in graph.outputs and old in made_by}
    return Graph(tuple(_renamed(node, renamed) for node in nodes), tensors, graph.inputs, graph.outputs)


def _renamed(node: Node, names: dict[str, str]) -> Node:
    if names.keys().isdisjoint(node.inputs + node.outputs):
        return node
    inputs, outputs = (tuple(names.get(name, name) for name in side) for side in (node.inputs, node.outputs))
    return replace(node, inputs=inputs, outputs=outputs)


def _does_no_work(graph: Graph, node: Node, release: Release) -> bool:
    source, result = node.inputs[0], node.outputs[0]
    if graph.tensors[source].constant or any(name in graph.consumers for name in node.outputs[1:]):
        return False
    at_edge = source in graph.inputs or result in graph.outputs
    if node.op in ("Identity", "Dropout"):
        return True
    if node.op in ("Cast", "CastLike"):
        return at_edge or graph.tensors[source].dtype == graph.tensors[result].dtype
    if node.op in _QUANTISERS:
        reads_them = behaviour.READS_TFLITE_QUANTISERS if node.file_op else behaviour.READS_ONNX_QDQ
        return reads_them.on(release)
    if node.attrs.get("layout_only"):
        alone = len(graph.consumers.get(source, ())) == 1 and result not in graph.consumers
        return (source in graph.inputs and len(graph.consumers[source]) == 1) or (result in graph.outputs and alone)
    return False
