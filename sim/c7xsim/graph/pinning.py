"""Fix a model at one input size, as if it had been exported at that size."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.control_flow import DATA_DEPENDENT, has_fixed_shapes
from c7xsim.graph.ir import Graph, Model, Node, Tensor, constant_of, read_by
from c7xsim.graph.shapes.windows import scaled_side
from c7xsim.graph.topology import descendants, needed_nodes, written_by


def pinned(model: Model, graph: Graph) -> Model:
    """Return the model at the size of `graph`, with re-derived parameters and folded constants baked in.

    Names are kept. A constant node that c7xsim cannot evaluate, such as a DequantizeLinear of weights, stays a node.
    """
    unsized = sized_at_run_time(model, graph)
    nodes = []
    for node in graph.folded:
        if unsized.isdisjoint(node.outputs) and not _is_baked(graph.tensors[node.outputs[0]]):
            nodes.append(node)
    for node in graph.nodes:
        if unsized.isdisjoint(node.outputs):
            nodes.append(_with_scales(node, graph))
    for node in model.nodes:
        if not unsized.isdisjoint(node.outputs):
            nodes.append(node)
    kept = needed_nodes(nodes, graph.outputs)

    stated = {}
    for node in kept:
        for name in node.outputs:
            if name in model.stated and name in graph.tensors:
                stated[name] = Tensor(graph.tensors[name].shape, graph.tensors[name].dtype)
    inputs = tuple(replace(entry, shape=graph.tensors[entry.name].shape) for entry in model.inputs)
    return replace(model, nodes=kept, inputs=inputs, constants=_constants_read(kept, graph), stated=stated)


def sized_at_run_time(model: Model, graph: Graph) -> set[str]:
    """Return the tensors whose shapes may depend on the data, and all that is computed from them."""
    roots: list[str] = []
    for node in graph.nodes:
        if not has_fixed_shapes(node):
            roots += node.outputs
    for node in model.nodes:
        if node.op in DATA_DEPENDENT:  # also those of which only the shape is read, which the graph has dropped
            roots += node.outputs
    return descendants(model.nodes, filter(None, roots))


def _is_baked(tensor: Tensor) -> bool:
    return tensor.value is not None or tensor.weights is not None or tensor.elements == 0


def _constants_read(nodes: tuple[Node, ...], graph: Graph) -> dict[str, Tensor]:
    made = {*graph.inputs, *written_by(nodes)}
    constants = {}
    for name in (*read_by(nodes), *graph.outputs):
        if name in made:
            continue
        tensor = graph.tensors[name]
        if tensor.elements == 0:
            tensor = constant_of(np.zeros(tensor.shape, tensor.dtype))
        constants[name] = tensor
    return constants


def _with_scales(node: Node, graph: Graph) -> Node:
    """Turn a Resize whose scales were re-derived as a target size back into one by scales, as exporters write it."""
    if not node.attrs.get("by_scales"):
        return node
    scales = []
    for side, wanted in zip(graph.in_shape(node), graph.out_shape(node), strict=True):
        scale = np.float32(wanted / side)
        if scaled_side(side, float(scale)) < wanted:
            scale = np.nextafter(scale, np.float32(np.inf))
        scales.append(float(scale))
    attrs = {key: value for key, value in node.attrs.items() if key not in ("sizes", "by_scales")}
    return replace(node, attrs={**attrs, "scales": scales})
