"""Shape rules of operators that slide a window over planes, or resample them."""

from array import array
from math import floor, prod

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.graph.ir import Shape, Tensor
from c7xsim.graph.shapes.matrices import product_type
from c7xsim.graph.shapes.operation import Operation, ShapeError, positive_axis

CONVOLUTIONS = ("Conv", "ConvInteger", "QLinearConv", "DeformConv", "FusedConv")


class Window(Struct, frozen=True):
    """The window that a convolution or pool slides over its input."""

    kernel: Shape = (1, 1)
    strides: Shape = (1, 1)
    dilations: Shape = (1, 1)
    pads: Shape = (0, 0, 0, 0)  # every axis's start, then every axis's end
    groups: int = 1

    @property
    def reach(self) -> Shape:
        """The kernel's extent once dilated."""
        if max(self.dilations) == 1:
            return self.kernel
        return tuple((side - 1) * gap + 1 for side, gap in zip(self.kernel, self.dilations, strict=True))

    def is_depthwise(self, in_channels: int) -> bool:
        """Tell whether each input channel is a group of its own."""
        return self.groups == in_channels > 1

    def __str__(self) -> str:
        strides = self.strides[:1] if len(set(self.strides)) == 1 else self.strides
        return f"{shape_text(self.kernel)} stride {shape_text(strides)}"


def weights_shape(operation: Operation) -> Shape:
    """Return the shape of a convolution's weights: output channels, input channels of a group, then the kernel."""
    return operation.shape(3 if operation.node.op == "QLinearConv" else 1)


def window_of(operation: Operation) -> Window:
    """Return the window of a convolution or pool, with automatic padding worked out."""
    attrs = operation.node.attrs
    rank = len(operation.shape()[2:])
    if operation.node.op in CONVOLUTIONS or operation.node.op == "ConvTranspose":
        kernel = weights_shape(operation)[2:]
    else:
        kernel = tuple(attrs.get("kernel_shape") or ())
    if len(kernel) != rank or not rank:
        raise ShapeError(f"its kernel {shape_text(kernel)} does not suit an input of {shape_text(operation.shape())}")
    window = Window(
        kernel,
        strides=tuple(attrs.get("strides") or (1,) * rank),
        dilations=tuple(attrs.get("dilations") or (1,) * rank),
        pads=tuple(attrs.get("pads") or (0,) * 2 * rank),
        groups=attrs.get("group", 1),
    )
    if min(*kernel, *window.strides, *window.dilations, window.groups) < 1:
        raise ShapeError("its kernel, stride, dilation and group must all be at least 1")
    if attrs.get("auto_pad", "").startswith("SAME"):
        return replace(window, pads=_same_pads(operation, window))
    return window


def _same_pads(operation: Operation, window: Window) -> Shape:
    """Return SAME padding, under which only the stride scales the plane. An odd total has its extra at one end."""
    starts = []
    ends = []
    extras = _output_padding(operation)
    for side, stride, reach, extra in zip(operation.shape()[2:], window.strides, window.reach, extras, strict=True):
        if operation.node.op == "ConvTranspose":
            total = max(0, reach + extra - stride)
        else:
            total = max(0, (ceil_div(side, stride) - 1) * stride + reach - side)
        start = total // 2 if operation.attr("auto_pad") == "SAME_UPPER" else ceil_div(total, 2)
        starts.append(start)
        ends.append(total - start)
    return (*starts, *ends)


def _output_padding(operation: Operation) -> Shape:
    return tuple(operation.attr("output_padding") or (0,) * len(operation.shape()[2:]))


def _slid_plane(operation: Operation, window: Window, may_overhang: bool) -> Shape:
    """Return the output's plane. With `may_overhang`, a window too large by less than a stride gives one value."""
    plane = operation.shape()[2:]
    rounds_up = operation.attr("ceil_mode")
    sides = []
    for axis, (side, stride, reach) in enumerate(zip(plane, window.strides, window.reach, strict=True)):
        start = window.pads[axis]
        room = start + side + window.pads[axis + len(plane)] - reach
        if may_overhang and -stride < room < 0:
            room = 0
        steps = ceil_div(room, stride) if rounds_up else room // stride
        if rounds_up and steps * stride >= side + start:
            steps -= 1  # a window may not start in the end padding
        if steps < 0:
            raise ShapeError(f"its {shape_text(window.reach)} window is larger than its {shape_text(plane)} input")
        sides.append(steps + 1)
    return tuple(sides)


def _spread_plane(operation: Operation, window: Window) -> Shape:
    """Return the plane that the window would have to slide over to give the operation's input."""
    plane = operation.shape()[2:]
    extras = _output_padding(operation)
    sides = []
    for axis, side in enumerate(plane):
        cropped = window.pads[axis] + window.pads[axis + len(plane)]
        sides.append((side - 1) * window.strides[axis] + window.reach[axis] + extras[axis] - cropped)
    return tuple(sides)


def _check_channels(given: int, expected: int) -> None:
    if given != expected:
        raise ShapeError(f"it is given {given} channels, and its weights take {expected}")


def convolution(operation: Operation) -> list[Tensor]:
    """A convolution gives a plane for each output channel of its weights. This serves all of CONVOLUTIONS."""
    window = window_of(operation)
    weights = weights_shape(operation)
    _check_channels(operation.shape()[1], weights[1] * window.groups)
    if weights[0] % window.groups:
        raise ShapeError(f"its {weights[0]} output channels do not divide into {window.groups} groups")
    plane = _slid_plane(operation, window, may_overhang=False)
    return operation.result((operation.shape()[0], weights[0], *plane), product_type(operation))


def transposed_convolution(operation: Operation) -> list[Tensor]:
    """ConvTranspose spreads its input by the stride. A stated `output_shape` wins over the padding."""
    window = window_of(operation)
    batch, channels = operation.shape()[:2]
    _check_channels(channels, operation.shape(1)[0])
    plane = _spread_plane(operation, window)
    if stated := operation.attr("output_shape"):
        plane = stated[-len(plane) :]
    return operation.result((batch, operation.shape(1)[1] * window.groups, *plane))


def pool(operation: Operation) -> list[Tensor]:
    """A pool gives its values and their indices. As in ONNX Runtime, its window may overhang a small plane."""
    shape = operation.shape()[:2] + _slid_plane(operation, window_of(operation), may_overhang=True)
    return operation.result(shape) + operation.result(shape, "int64")


def global_pool(operation: Operation) -> list[Tensor]:
    """A global pool gives one value for each channel."""
    return operation.result(operation.shape()[:2] + (1,) * len(operation.shape()[2:]))


def unpool(operation: Operation) -> list[Tensor]:
    """MaxUnpool undoes a pool, unless it is told its output's shape."""
    spread = operation.shape()[:2] + _spread_plane(operation, window_of(operation))
    return operation.result(operation.ints("output_shape", 2) or spread)


def resize(operation: Operation) -> list[Tensor]:
    """Resize multiplies sides by `scales`, or sets them to `sizes` under its policy for the aspect ratio."""
    shape = list(operation.shape())
    axes = [positive_axis(axis, len(shape)) for axis in operation.attr("axes") or range(len(shape))]
    sizes = operation.ints("sizes", 3)
    if sizes is None:
        for axis, scale in zip(axes, operation.numbers("scales", 2) or (), strict=True):
            shape[axis] = scaled_side(shape[axis], scale)
        return operation.result(shape)

    policy = operation.attr("keep_aspect_ratio_policy", "stretch")
    if policy != "stretch":
        ratios = [size / shape[axis] for axis, size in zip(axes, sizes, strict=True)]
        ratio = min(ratios) if policy == "not_larger" else max(ratios)
        sizes = [floor(shape[axis] * ratio + 0.5) for axis in axes]
    for axis, size in zip(axes, sizes, strict=True):
        shape[axis] = size
    return operation.result(shape)


def is_by_sizes(operation: Operation) -> bool:
    """Tell whether a Resize states its output's sizes, and not its scales."""
    return operation.has(3) or "sizes" in operation.node.attrs


def scaled_side(side: int, scale: float) -> int:
    """Scale a side in float32 as runtimes do, since rounding decides a size such as 33 x 7.787879."""
    return floor(_float32(side * _float32(scale)))


def _float32(value: float) -> float:
    return array("f", [value])[0]


def grid_sample(operation: Operation) -> list[Tensor]:
    """GridSample gives the input's channels on the grid's plane."""
    return operation.result(operation.shape()[:2] + operation.shape(1)[1:-1])


def affine_grid(operation: Operation) -> list[Tensor]:
    """AffineGrid gives one set of coordinates for each position."""
    batch, _, *plane = operation.required_ints("size", 1)
    return operation.result((batch, *plane, len(plane)))


def regions(operation: Operation) -> list[Tensor]:
    """RoiAlign and MaxRoiPool give one pooled plane for each box and channel."""
    plane = operation.attr("pooled_shape") or (operation.attr("output_height", 1), operation.attr("output_width", 1))
    return operation.result((operation.shape(1)[0], operation.shape()[1], *plane))


def columns_to_image(operation: Operation) -> list[Tensor]:
    """Col2Im builds an image from a matrix that has one row for each channel and position in a block."""
    batch, rows, _ = operation.shape()
    channels = rows // prod(operation.required_ints("block_shape", 2))
    return operation.result((batch, channels, *operation.required_ints("image", 1)))
