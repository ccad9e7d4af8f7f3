"""Find the batch norms, scales and offsets that the compiler folds into a product's weights and bias."""

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes.arithmetic import DEFAULT_EPSILON
from c7xsim.quantisation.channels import channel_axis_of, varies_only_along
from c7xsim.quantisation.sites import WeightSite


class Affine(Struct, frozen=True, eq=False):
    """Each channel is multiplied by its gain, and then has its offset added."""

    gains: Array
    offsets: Array

    @staticmethod
    def identity(channels: int) -> "Affine":
        return Affine(np.ones(channels, np.float32), np.zeros(channels, np.float32))

    def then(self, later: "Affine") -> "Affine":
        return Affine(self.gains * later.gains, self.offsets * later.gains + later.offsets)


def folded_before(site: WeightSite, graph: Graph) -> tuple[str, Affine]:
    """Return the tensor that a product's layer reads, and what the layer does to it before the product."""
    axis = channel_axis_of(site.node)
    source = site.node.inputs[0]
    total = Affine.identity(graph.in_shape(site.node)[axis])
    while (node := graph.producers.get(source)) and node in site.members and (step := _affine(graph, node, axis)):
        total = step.then(total)
        source = graph.variable_inputs(node)[0]
    return source, total


def folded_after(site: WeightSite, graph: Graph) -> Affine:
    """Return what a product's layer does to the product, before any activation."""
    axis = channel_axis_of(site.node)
    result = site.tensor
    total = Affine.identity(graph.out_shape(site.node)[axis])
    while (node := graph.only_consumer(result)) and node in site.members and (step := _affine(graph, node, axis)):
        total = total.then(step)
        result = node.outputs[0]
    return total


def deviation_of(graph: Graph, norm: Node) -> Array:
    """Return what a batch norm divides each channel by."""
    return np.asarray(np.sqrt(graph.tensors[norm.inputs[4]].load() + norm.attrs.get("epsilon", DEFAULT_EPSILON)))


def _affine(graph: Graph, node: Node, axis: int) -> Affine | None:
    """Return what the node does, if it only scales and shifts channels."""
    shape = graph.out_shape(node)
    constants = [tensor for tensor in graph.operands(node) if tensor and tensor.has_values]
    if node.op == "BatchNormalization" and len(constants) == 4 and axis % len(shape) == 1:
        scale, offset, mean = (tensor.load() for tensor in constants[:3])
        gains = scale / deviation_of(graph, node)
        return Affine(gains, offset - mean * gains)
    if node.op not in ("Add", "Sub", "Mul", "Div") or len(constants) != 1:
        return None
    keeps_shape = graph.tensors[graph.variable_inputs(node)[0]].shape == shape
    if not keeps_shape or not varies_only_along(constants[0].shape, shape, axis):
        return None
    ones = np.ones(shape[axis], np.float32)
    values = constants[0].load().reshape(-1) * ones
    if node.op in ("Mul", "Div"):
        return Affine(values if node.op == "Mul" else 1 / values, 0 * ones)
    if node.op == "Sub":
        return Affine(-ones, values) if graph.tensors[node.inputs[0]].constant else Affine(ones, -values)
    return Affine(ones, values)
