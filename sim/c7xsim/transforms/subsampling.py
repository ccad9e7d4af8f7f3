"""Strides that TIDL's convolutions and pools lack, as layers that it has."""

import numpy as np
from msgspec.structs import replace

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Array, Shape
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import turned
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch


def subsampled(patch: Patch, source: str, steps: Shape) -> str:
    """Every so many rows and columns, from the first. 1x1 MaxPools take the factors of 2."""
    steps = _steps_that_matter(patch.shape(source)[2:], steps)
    while any(step % 2 == 0 for step in steps):
        strides = [1 if step % 2 else 2 for step in steps]
        source = patch.add("MaxPool", source, kernel_shape=[1, 1], strides=strides)
        steps = (steps[0] // strides[0], steps[1] // strides[1])
    if steps[0] == steps[1]:
        return _by_odd_step(patch, source, steps[0])
    source = _along_rows(patch, source, steps[1])
    if steps[0] == 1:
        return source
    return turned(patch, _along_rows(patch, turned(patch, source), steps[0]))


def with_listed_stride(patch: Patch, source: str, convolution: Convolution) -> str:
    """The convolution at stride 2 if TIDL has that for it, else at stride 1, and then the rest of its strides."""
    is_even = all(stride % 2 == 0 for stride in convolution.strides)
    stride = 2 if convolution.is_listed_at_stride_2 and is_even else 1
    result = replace(convolution, strides=(stride, stride)).add_to(patch, source)
    return subsampled(patch, result, tuple(whole // stride for whole in convolution.strides))


def _steps_that_matter(plane: Shape, steps: Shape) -> Shape:
    """Along a side of 1 any step will do, and equal ones are the simplest."""
    if plane == (1, 1):
        return (1, 1)
    if plane[0] == 1:
        return (steps[1], steps[1])
    return (steps[0], steps[0]) if plane[1] == 1 else steps


def _along_rows(patch: Patch, source: str, step: int) -> str:
    """With each row a plane of its own, a square step leaves the height alone."""
    if step == 1:
        return source
    batch, channels, height, width = patch.shape(source)
    rows = patch.reshape(source, (batch, channels * height, 1, width))
    return patch.reshape(_by_odd_step(patch, rows, step), (batch, channels, height, ceil_div(width, step)))


def _by_odd_step(patch: Patch, source: str, step: int) -> str:
    """Past stride 3, TIDL takes only a kernel as large as its stride; some devices refuse that at stride 3."""
    if step == 1:
        return source
    _, channels, height, width = patch.shape(source)
    side = 1 if step == 3 else step
    weights = derived((channels, channels, side, side), "float32", _corner_taps, channels=channels, side=side)
    pads = (0, 0, -height % side, -width % side)
    return Convolution(weights, strides=(step, step), pads=pads).add_to(patch, source)


def _corner_taps(channels: int, side: int) -> Array:
    weights = np.zeros((channels, channels, side, side), np.float32)
    weights[:, :, 0, 0] = np.eye(channels)
    return weights
