"""Round a layer's weights as TIDL does, with its batch norms folded in, and correct its bias."""

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Array, Graph, Node
from c7xsim.graph.shapes.arithmetic import DEFAULT_EPSILON
from c7xsim.quantisation.channels import (
    channel_axis_of,
    input_axis_of_weights,
    other_axes,
    output_axis_of_weights,
    peaks_along,
    spread_over,
    unevenness,
    varies_only_along,
)
from c7xsim.quantisation.grids import NARROW_BITS, rounded_rows, symmetric_grid
from c7xsim.quantisation.network import FloatNetwork
from c7xsim.quantisation.ranges import TensorRange
from c7xsim.quantisation.runtime import Session, inputs_for
from c7xsim.quantisation.scheme import Scheme
from c7xsim.quantisation.sites import WeightSite

_LARGEST_NARROW_BIAS = 2**15 - 1


class RoundedWeights(Struct, frozen=True, eq=False):
    """A layer's weights after rounding, in the form that the model's own node takes them."""

    values: Array
    unrounded: Array
    shift: "Array | None"  # what bias calibration adds to the node's result
    relative_noise: float  # the error's power over the weights' own
    unevenness: float  # the largest weight over a typical channel's largest, if the channels share a scale
    coarsened: float  # how many times a narrow bias has widened the step


def round_weights(
    site: WeightSite, network: FloatNetwork, scheme: Scheme, source: TensorRange | None
) -> RoundedWeights:
    """Round the site's weights. `source` is the range of the layer's input, if it is a product."""
    graph = network.graph
    stored = graph.tensors[site.constant].load()
    gains, bias = _folded_gains_and_bias(site, graph)
    folded = np.nan_to_num((stored * gains).astype(np.float32), copy=False)  # a mask may hold minus infinity
    axis = output_axis_of_weights(site.node) if site.is_product else -1
    by_channel = _is_by_channel(site, scheme, graph)

    least_step = 0.0
    if scheme.narrow_bias and site.bits == NARROW_BITS and source:
        input_step = symmetric_grid(source.least, source.greatest, NARROW_BITS, power_of_two=True).step
        least_step = float(abs(bias).max()) / (_LARGEST_NARROW_BIAS * input_step)
    channels_first = np.moveaxis(folded, axis, 0)
    rows = channels_first.reshape(len(channels_first) if by_channel else 1, -1)
    clips = scheme.clips_weights and site.is_product and site.bits == NARROW_BITS
    rows = rounded_rows(rows, site.bits, scheme.weight_scales_are_powers_of_two, clips, least_step)
    rounded = np.moveaxis(rows.reshape(channels_first.shape), 0, axis)
    values = np.ascontiguousarray(rounded / np.where(gains == 0, 1, gains), np.float32)

    shift = None
    if scheme.bias_correction and source and source.mean is not None:
        shift = _mean_response(site, network, source.mean, stored - values) * np.float32(scheme.bias_correction)
    peaks = peaks_along(folded, axis).astype(np.float64)
    peak = peaks.max() or 1.0
    return RoundedWeights(
        values=values,
        unrounded=stored,
        shift=shift,
        relative_noise=float(np.square((rounded - folded) / peak).sum() / (np.square(folded / peak).sum() or 1)),
        unevenness=1.0 if by_channel else unevenness(peaks),
        coarsened=float(least_step * (2 ** (NARROW_BITS - 1) - 1) / peak),
    )


def _is_by_channel(site: WeightSite, scheme: Scheme, graph: Graph) -> bool:
    if scheme.asymmetric:
        return site.layer.kind in (kinds.CONV, kinds.FC)
    is_depthwise = site.node.op == "Conv" and graph.tensors[site.constant].shape[1] == 1
    return scheme.depthwise_by_channel and is_depthwise


def _folded_gains_and_bias(site: WeightSite, graph: Graph) -> tuple[Array, Array]:
    """Return what the layer's other nodes multiply each weight by, and the layer's bias with them folded in."""
    node = site.node
    shape = graph.tensors[site.constant].shape
    if node.op == "BatchNormalization":
        return 1 / _deviation(graph, node), np.zeros(1)
    if not site.is_product or len(shape) < 2:
        return np.ones(1, np.float32), np.zeros(1)

    axis = channel_axis_of(node)
    gain = np.ones(graph.out_shape(node)[axis], np.float32)
    has_bias = len(node.inputs) > 2 and node.inputs[2] and graph.tensors[node.inputs[2]].has_values
    bias = graph.tensors[node.inputs[2]].load() if has_bias else np.zeros(1)
    after = graph.only_consumer(node.outputs[0])
    while after in site.members and after and (affine := _affine(graph, after, axis)):
        gain = gain * affine[0]
        bias = bias * affine[0] + affine[1]
        after = graph.only_consumer(after.outputs[0])

    gains = spread_over(gain, node, output_axis_of_weights(node), shape)
    before = graph.producers.get(node.inputs[0])
    while before in site.members and before and (affine := _affine(graph, before, axis)):
        gains = gains * spread_over(affine[0], node, input_axis_of_weights(node), shape)
        before = graph.producers.get(graph.variable_inputs(before)[0])
    return gains, bias


def _deviation(graph: Graph, norm: Node) -> Array:
    return np.asarray(np.sqrt(graph.tensors[norm.inputs[4]].load() + norm.attrs.get("epsilon", DEFAULT_EPSILON)))


def _affine(graph: Graph, node: Node, axis: int) -> tuple[Array, Array] | None:
    """Return the gain and the offset of each channel, if the node only scales and shifts channels."""
    constants = [tensor for tensor in graph.operands(node) if tensor and tensor.has_values]
    if node.op == "BatchNormalization" and len(constants) == 4 and axis % len(graph.out_shape(node)) == 1:
        scale, offset, mean = (tensor.load() for tensor in constants[:3])
        gain = scale / _deviation(graph, node)
        return gain, offset - mean * gain
    if node.op not in ("Add", "Sub", "Mul", "Div") or len(constants) != 1:
        return None
    if not varies_only_along(constants[0].shape, graph.out_shape(node), axis):
        return None
    ones = np.ones(graph.out_shape(node)[axis], np.float32)
    values = constants[0].load().reshape(-1) * ones
    if node.op in ("Mul", "Div"):
        return (values if node.op == "Mul" else 1 / values), 0 * ones
    if node.op == "Sub":
        return (-ones, values) if graph.tensors[node.inputs[0]].constant else (ones, -values)
    return ones, values


def _mean_response(site: WeightSite, network: FloatNetwork, mean_input: Array, weights: Array) -> Array:
    """Return each channel's mean result with these weights. The node is linear, so its mean input is enough."""
    written = next(node for node in network.proto.graph.node if site.tensor in node.output)
    node = onnx.NodeProto(op_type=written.op_type, input=["x", "w"], output=["y"], attribute=written.attribute)
    values = {"x": mean_input, "w": weights}
    graph = onnx.helper.make_graph([node], "response", inputs_for(values), [])
    proto = onnx.ModelProto(ir_version=network.proto.ir_version, opset_import=network.proto.opset_import, graph=graph)
    response = Session(proto, ["y"], network.model.origin).run(values)["y"]
    return np.asarray(response.mean(axis=other_axes(response, channel_axis_of(site.node)), keepdims=True))
