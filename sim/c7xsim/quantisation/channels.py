"""Where the channels of a tensor or of a layer's weights lie, how far each reaches, and how to scale each."""

import numpy as np

from c7xsim.graph.ir import Array, Node, Shape

_CONVOLUTIONS = ("Conv", "ConvTranspose")
PRODUCT_OPS = (*_CONVOLUTIONS, "Gemm", "MatMul")


def channel_axis_of(node: Node) -> int:
    """Return the axis of a product's input and result along which their channels lie."""
    return 1 if node.op in _CONVOLUTIONS else -1


def output_axis_of_weights(node: Node) -> int:
    """Return the axis of a product's weights along which its output channels lie."""
    if node.op == "ConvTranspose":
        return 1
    return 0 if node.op == "Conv" or node.attrs.get("transB") else -1


def input_axis_of_weights(node: Node) -> int:
    """Return the axis of a product's weights along which its input channels lie."""
    if node.op in _CONVOLUTIONS:
        return 1 - output_axis_of_weights(node)
    return -1 if node.attrs.get("transB") else -2


def other_axes(values: Array, axis: int) -> tuple[int, ...]:
    """Return all the array's axes but this one."""
    return tuple(other for other in range(values.ndim) if other != axis % values.ndim)


def peaks_along(values: Array, axis: int) -> Array:
    """Return the largest magnitude at each index of the axis."""
    return np.atleast_1d(abs(values).max(axis=other_axes(values, axis)))


def unevenness(peaks: Array) -> float:
    """Return the largest peak over the median one. Channels that are always zero do not count."""
    live = peaks[peaks > 0]
    return float(live.max()) / float(np.median(live)) if live.size else 1.0


def laid_along(values: Array, axis: int, rank: int) -> Array:
    """Return a vector as an array of this rank, in which it lies along one axis and broadcasts over the others."""
    sides = [1] * rank
    sides[axis] = -1
    return values.reshape(sides)


def varies_only_along(constant_shape: Shape, shape: Shape, axis: int) -> bool:
    """Tell whether a constant that is broadcast to `shape` has one value for each index of the axis, or one in all."""
    sides = [1] * (len(shape) - len(constant_shape)) + list(constant_shape)
    del sides[axis]
    return all(side == 1 for side in sides)


def channel_peaks(weights: Array, node: Node, axis: int) -> Array:
    """Return the largest magnitude of each channel that lies along this axis of a node's weights."""
    if not _is_grouped(node, axis):
        return peaks_along(weights, axis)
    groups = node.attrs.get("group", 1)
    by_group = weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)
    return np.asarray(abs(by_group).max(axis=(1, 3)).reshape(-1))


def spread_over(factors: Array, node: Node, axis: int, shape: Shape) -> Array:
    """Lay a factor for each channel out along this axis of a node's weights, which have the given shape."""
    if not _is_grouped(node, axis):
        return laid_along(factors, axis, len(shape))
    groups = node.attrs.get("group", 1)
    spread = np.repeat(factors.reshape(groups, -1), shape[0] // groups, axis=0)
    return spread.reshape(*shape[:2], *[1] * (len(shape) - 2))


def _is_grouped(node: Node, axis: int) -> bool:
    """The second axis of a convolution's weights holds the channels of one group only."""
    return node.op in _CONVOLUTIONS and axis == 1
