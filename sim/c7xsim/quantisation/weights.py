"""Round a layer's weights as TIDL does, with its batch norms folded in, and correct its bias."""

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Array, Graph
from c7xsim.quantisation.channels import (
    channel_axis_of,
    input_axis_of_weights,
    laid_along,
    other_axes,
    output_axis_of_weights,
    peaks_along,
    spread_over,
    unevenness,
)
from c7xsim.quantisation.folding import deviation_of, folded_after, folded_before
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
    shift: "Array | None"  # what is added to the node's result, in place of a change in its bias
    relative_noise: float  # the error's power over the weights' own
    unevenness: float  # the largest weight over a typical channel's largest, if the channels share a scale
    coarsened: float  # how many times a narrow bias has widened the step


def round_weights(
    site: WeightSite, network: FloatNetwork, scheme: Scheme, source: TensorRange | None
) -> RoundedWeights:
    """Round the site's weights. `source` is the range of the layer's input, if it is a product."""
    graph = network.graph
    stored = graph.tensors[site.constant].load()
    gains = _folded_gains(site, graph)
    folded = np.nan_to_num((stored * gains).astype(np.float32), copy=False)  # a mask may hold minus infinity
    axis = output_axis_of_weights(site.node) if site.is_product else -1
    by_channel = _is_by_channel(site, scheme, graph)
    channels_first = np.moveaxis(folded, axis, 0)
    rows = channels_first.reshape(len(channels_first) if by_channel else 1, -1)

    least_steps = np.zeros(1, np.float32)
    if scheme.narrow_bias and site.bits == NARROW_BITS and source:
        input_step = symmetric_grid(source.least, source.greatest, NARROW_BITS, power_of_two=True).step
        biases = _folded_bias(site, graph, stored).reshape(len(rows), -1)
        least_steps = abs(biases).max(axis=1, keepdims=True) / (_LARGEST_NARROW_BIAS * input_step)
    clips = scheme.clips_weights and site.is_product and site.bits == NARROW_BITS
    rows = rounded_rows(rows, site.bits, scheme.weight_scales_are_powers_of_two, clips, least_steps)
    rounded = np.moveaxis(rows.reshape(channels_first.shape), 0, axis)
    values = np.ascontiguousarray(rounded / np.where(gains == 0, 1, gains), np.float32)

    peaks = peaks_along(folded, axis).astype(np.float64)
    peak = peaks.max() or 1.0
    return RoundedWeights(
        values=values,
        unrounded=stored,
        shift=_shift(site, network, scheme, source, stored - values) if source else None,
        relative_noise=float(np.square((rounded - folded) / peak).sum() / (np.square(folded / peak).sum() or 1)),
        unevenness=1.0 if by_channel else unevenness(peaks),
        coarsened=float(least_steps.max() * (2 ** (NARROW_BITS - 1) - 1) / peak),
    )


def _is_by_channel(site: WeightSite, scheme: Scheme, graph: Graph) -> bool:
    if scheme.asymmetric:
        return site.is_product and site.layer.kind is not kinds.DECONV
    if not scheme.depthwise_by_channel or site.node.op != "Conv":
        return False
    return site.layer.window.is_depthwise(graph.in_shape(site.node)[1])


def _folded_gains(site: WeightSite, graph: Graph) -> Array:
    """Return what the layer's other nodes multiply each weight by."""
    node = site.node
    shape = graph.tensors[site.constant].shape
    if node.op == "BatchNormalization":
        return 1 / deviation_of(graph, node)
    if not site.is_product:
        return np.ones(1, np.float32)
    _, before = folded_before(site, graph)
    by_output = spread_over(folded_after(site, graph).gains, node, output_axis_of_weights(node), shape)
    return np.asarray(by_output * spread_over(before.gains, node, input_axis_of_weights(node), shape))


def _folded_bias(site: WeightSite, graph: Graph, weights: Array) -> Array:
    """Return a product's bias, channels first, with the offsets before and after the product folded in."""
    node = site.node
    given = graph.operands(node)[2] if len(node.inputs) > 2 else None
    bias = given.load() if given and given.has_values else np.zeros(1, np.float32)
    _, before = folded_before(site, graph)
    if before.offsets.any():
        offsets = spread_over(before.offsets, node, input_axis_of_weights(node), weights.shape)
        bias = bias + (weights * offsets).sum(axis=other_axes(weights, output_axis_of_weights(node)))
    after = folded_after(site, graph)
    return np.asarray(bias * after.gains + after.offsets).T


def _shift(
    site: WeightSite, network: FloatNetwork, scheme: Scheme, source: TensorRange, errors: Array
) -> "Array | None":
    """Return what the bias makes good of the errors in the weights, or None if it makes good nothing.

    An offset before the product joins the bias before the weights are rounded, so none of the errors meets it. Of the
    input's mean, calibration spares a share.
    """
    _, before = folded_before(site, network.graph)
    if source.mean is None and not before.offsets.any():
        return None
    shape = network.graph.in_shape(site.node)
    axis = channel_axis_of(site.node)
    mean = np.zeros(shape) if source.mean is None else source.mean
    spared = scheme.bias_correction * mean * laid_along(before.gains, axis, len(shape))
    spared += laid_along(before.offsets, axis, len(shape))
    return _mean_response(site, network, spared.astype(np.float32), errors)


def _mean_response(site: WeightSite, network: FloatNetwork, mean_input: Array, weights: Array) -> Array:
    """Return each channel's mean result with these weights. The node is linear, so its mean input is enough."""
    written = next(node for node in network.proto.graph.node if site.tensor in node.output)
    node = onnx.NodeProto(op_type=written.op_type, input=["x", "w"], output=["y"], attribute=written.attribute)
    values = {"x": mean_input, "w": weights}
    graph = onnx.helper.make_graph([node], "response", inputs_for(values), [])
    proto = onnx.ModelProto(ir_version=network.proto.ir_version, opset_import=network.proto.opset_import, graph=graph)
    response = Session(proto, ["y"], network.model.origin).run(values)["y"]
    return np.asarray(response.mean(axis=other_axes(response, channel_axis_of(site.node)), keepdims=True))
