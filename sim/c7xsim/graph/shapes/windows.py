"""Operators that slide a window over planes, or resample them."""

from math import floor, prod
from typing import NamedTuple

import numpy as np

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.registry import Operation, ShapeError, positive_axis, rule

CONVOLUTIONS = ("Conv", "ConvInteger", "QLinearConv", "DeformConv", "FusedConv")


class Window(NamedTuple):
    kernel: Shape = (1, 1)
    strides: Shape = (1, 1)
    dilations: Shape = (1, 1)
    pads: Shape = (0, 0, 0, 0)  # every axis's start, then every axis's end
    groups: int = 1

    @property
    def reach(self) -> Shape:
        """The kernel's extent once dilated."""
        return tuple((side - 1) * gap + 1 for side, gap in zip(self.kernel, self.dilations, strict=True))

    def is_depthwise(self, in_channels: int) -> bool:
        """Each input channel is a group of its own."""
        return self.groups == in_channels > 1

    def __str__(self) -> str:
        strides = self.strides[:1] if len(set(self.strides)) == 1 else self.strides
        return f"{shape_text(self.kernel)} stride {shape_text(strides)}"


def weights_shape(operation: Operation) -> Shape:
    return operation.shape(3 if operation.node.op == "QLinearConv" else 1)


def window_of(operation: Operation) -> Window:
    """The window of a convolution or pool, with automatic padding worked out."""
    plane = operation.shape()[2:]
    rank = len(plane)
    has_weights = operation.node.op in CONVOLUTIONS or operation.node.op == "ConvTranspose"
    window = Window(
        weights_shape(operation)[2:] if has_weights else tuple(operation.attr("kernel_shape") or ()),
        tuple(operation.attr("strides") or (1,) * rank),
        tuple(operation.attr("dilations") or (1,) * rank),
        tuple(operation.attr("pads") or (0,) * 2 * rank),
        operation.attr("group", 1),
    )
    if len(window.kernel) != rank or not rank:
        raise ShapeError(
            f"its kernel {shape_text(window.kernel)} does not suit an input of {shape_text(operation.shape())}"
        )
    if min(*window.kernel, *window.strides, *window.dilations, window.groups) < 1:
        raise ShapeError("its kernel, stride, dilation and group must all be at least 1")
    mode = operation.attr("auto_pad", "")
    if not mode.startswith("SAME"):
        return window
    totals = [
        max(
            0,
            reach - stride if operation.node.op == "ConvTranspose" else (ceil_div(n, stride) - 1) * stride + reach - n,
        )
        for n, stride, reach in zip(plane, window.strides, window.reach, strict=True)
    ]
    starts = [total // 2 if mode == "SAME_UPPER" else total - total // 2 for total in totals]
    return window._replace(pads=(*starts, *(total - start for total, start in zip(totals, starts, strict=True))))


def _slid_plane(operation: Operation, window: Window) -> Shape:
    plane = operation.shape()[2:]
    sides = []
    for axis, (side, stride, reach) in enumerate(zip(plane, window.strides, window.reach, strict=True)):
        start = window.pads[axis]
        room = side + start + window.pads[axis + len(plane)] - reach
        steps = ceil_div(room, stride) if operation.attr("ceil_mode") else room // stride
        if operation.attr("ceil_mode") and steps * stride >= side + start:
            steps -= 1  # a window may not start in the end padding
        if steps < 0:
            raise ShapeError(f"its {shape_text(window.reach)} window is larger than its {shape_text(plane)} input")
        sides.append(steps + 1)
    return tuple(sides)


def _check_channels(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} channels, and its weights take {expected}")


@rule(" ".join(CONVOLUTIONS))
def convolution(operation: Operation) -> list[Tensor]:
    window, weights = window_of(operation), weights_shape(operation)
    _check_channels(operation.shape()[1], weights[1] * window.groups)
    if weights[0] % window.groups:
        raise ShapeError(f"its {weights[0]} output channels do not divide into {window.groups} groups")
    dtype = "int32" if operation.node.op == "ConvInteger" else None
    return operation.result((operation.shape()[0], weights[0], *_slid_plane(operation, window)), dtype)


@rule("ConvTranspose")
def transposed_convolution(operation: Operation) -> list[Tensor]:
    window, (batch, channels, *plane) = window_of(operation), operation.shape()
    _check_channels(channels, operation.shape(1)[0])
    rank = len(plane)
    extra = operation.attr("output_padding") or (0,) * rank
    sides = [
        (side - 1) * window.strides[axis] + window.reach[axis] + extra[axis] - sum(window.pads[axis::rank])
        for axis, side in enumerate(plane)
    ]
    if operation.attr("auto_pad", "").startswith("SAME"):
        sides = [side * stride for side, stride in zip(plane, window.strides, strict=True)]
    return operation.result(
        (batch, operation.shape(1)[1] * window.groups, *(operation.attr("output_shape") or sides)[-rank:])
    )


@rule("MaxPool AveragePool LpPool QLinearAveragePool")
def pool(operation: Operation) -> list[Tensor]:
    shape = operation.shape()[:2] + _slid_plane(operation, window_of(operation))
    return operation.result(shape) + operation.result(shape, "int64")


@rule("GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool")
def global_pool(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()[:2] + (1,) * len(operation.shape()[2:]))


@rule("MaxUnpool")
def unpool(operation: Operation) -> list[Tensor]:
    window, plane = window_of(operation), operation.shape()[2:]
    sides = (
        (side - 1) * window.strides[axis] + window.kernel[axis] - sum(window.pads[axis :: len(plane)])
        for axis, side in enumerate(plane)
    )
    return operation.result(operation.ints("output_shape", 2) or (*operation.shape()[:2], *sides))


@rule("Resize")
def resize(operation: Operation) -> list[Tensor]:
    shape = list(operation.shape())
    axes = [positive_axis(axis, len(shape)) for axis in operation.attr("axes") or range(len(shape))]
    sizes = operation.ints("sizes", 3)
    policy = operation.attr("keep_aspect_ratio_policy", "stretch")
    if sizes is None:
        scales = operation.numbers("scales", 2) or ()
        # Runtimes multiply in float32, which decides sizes such as 33 x 7.787879.
        sizes = [floor(np.float32(shape[axis]) * np.float32(scale)) for axis, scale in zip(axes, scales, strict=True)]
    elif policy != "stretch":
        ratios = [size / shape[axis] for axis, size in zip(axes, sizes, strict=True)]
        sizes = [floor(shape[axis] * (min if policy == "not_larger" else max)(ratios) + 0.5) for axis in axes]
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = size
    return operation.result(shape)


@rule("GridSample")
def grid_sample(operation: Operation) -> list[Tensor]:
    return operation.result(operation.shape()[:2] + operation.shape(1)[1:-1])


@rule("AffineGrid")
def affine_grid(operation: Operation) -> list[Tensor]:
    batch, _, *plane = operation.required_ints("size", 1)
    return operation.result((batch, *plane, len(plane)))


@rule("RoiAlign MaxRoiPool")
def regions(operation: Operation) -> list[Tensor]:
    plane = operation.attr("pooled_shape") or (operation.attr("output_height", 1), operation.attr("output_width", 1))
    return operation.result((operation.shape(1)[0], operation.shape()[1], *plane))


@rule("Col2Im")
def columns_to_image(operation: Operation) -> list[Tensor]:
    batch, rows, _ = operation.shape()
    return operation.result(
        (batch, rows // prod(operation.required_ints("block_shape", 2)), *operation.required_ints("image", 1))
    )
