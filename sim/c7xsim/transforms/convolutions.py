"""Hold a two-dimensional convolution as a value, and restate its kernel, groups or strides with the same result."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Shape, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import along_height, row_by_row
from c7xsim.transforms.patch import NoMatchError, Patch

LARGEST_SUPPORTED_KERNEL = 7  # by TI's tables, for a depthwise convolution and for any at stride 2


class Convolution(Struct, frozen=True):
    """A two-dimensional convolution. Its methods load no weights: each states the new ones in terms of the old."""

    weights: Tensor  # output channels, input channels of a group, height, width
    bias: Tensor | None = None
    strides: Shape = (1, 1)
    dilations: Shape = (1, 1)
    pads: Shape = (0, 0, 0, 0)  # top, left, bottom, right
    groups: int = 1

    @staticmethod
    def of(graph: Graph, node: Node) -> "Convolution":
        """Return the convolution that a node computes. Raise NoMatchError unless `is_convolution` accepts the node."""
        if not is_convolution(graph, node):
            raise NoMatchError
        operation = Operation.of(graph, node)
        window = window_of(operation)
        bias = operation.tensor(2) if operation.has(2) else None
        return Convolution(operation.tensor(1), bias, window.strides, window.dilations, window.pads, window.groups)

    @staticmethod
    def identity(channels: int) -> "Convolution":
        """Return a 1x1 convolution without groups that copies its input."""
        return Convolution(derived((channels, channels, 1, 1), "float32", np.identity, n=channels))

    @staticmethod
    def depthwise_identity(channels: int) -> "Convolution":
        """Return a 1x1 depthwise convolution that copies its input."""
        return Convolution(filled((channels, 1, 1, 1), 1), groups=channels)

    @property
    def kernel(self) -> Shape:
        return self.weights.shape[2:]

    @property
    def window(self) -> Window:
        return Window(self.kernel, self.strides, self.dilations, self.pads, self.groups)

    @property
    def in_channels(self) -> int:
        return self.weights.shape[1] * self.groups

    @property
    def out_channels(self) -> int:
        return self.weights.shape[0]

    @property
    def is_depthwise(self) -> bool:
        return self.window.is_depthwise(self.in_channels)

    @property
    def is_pointwise(self) -> bool:
        """Tell whether the convolution is 1x1 at stride 1, with no padding and no groups."""
        return replace(self.window, dilations=(1, 1)) == Window()

    @property
    def is_supported_at_stride_2(self) -> bool:
        """Tell whether every release supports the kernel at stride 2, once its sides are odd."""
        return max(self.kernel) <= LARGEST_SUPPORTED_KERNEL and max(self.dilations) == 1

    @property
    def bias_or_zeros(self) -> Tensor:
        return self.bias or filled((self.out_channels,), 0)

    def add_to(self, patch: Patch, source: str) -> str:
        """Add the convolution to a patch, as a node that reads `source`."""
        constants = [self.weights, self.bias] if self.bias else [self.weights]
        return patch.add(
            "Conv",
            source,
            *constants,
            kernel_shape=list(self.kernel),
            strides=list(self.strides),
            dilations=list(self.dilations),
            pads=list(self.pads),
            group=self.groups,
        )

    def zero_padded_to(self, kernel: Shape) -> "Convolution":
        """Return the convolution with zeros around its kernel, and its input padded by as much more."""
        margins = [(0, 0), (0, 0)]
        pads = list(self.pads)
        dilations = list(self.dilations)
        for axis, (old, new) in enumerate(zip(self.kernel, kernel, strict=True)):
            after = (new - old) // 2
            before = new - old - after
            if old == 1:
                dilations[axis] = 1
            margins.append((before, after))
            pads[axis] += before * dilations[axis]
            pads[axis + 2] += after * dilations[axis]
        weights = derived((*self.weights.shape[:2], *kernel), "float32", np.pad, self.weights, pad_width=margins)
        return replace(self, weights=weights, pads=tuple(pads), dilations=tuple(dilations))

    def squared(self) -> "Convolution":
        """Return the convolution with its kernel padded to the smallest odd square from 3x3 up."""
        side = max(3, *self.kernel) | 1
        return self.zero_padded_to((side, side))

    def regrouped(self, groups: int) -> "Convolution":
        """Return the convolution in fewer groups, which must divide its own, with zeros between the joined ones."""
        joined = self.groups // groups
        shape = (self.out_channels, self.weights.shape[1] * joined, *self.kernel)
        weights = derived(shape, "float32", _block_diagonal, self.weights, groups=groups, joined=joined)
        return replace(self, weights=weights, groups=groups)

    def in_smallest_groups(self) -> "Convolution":
        """Return a depthwise convolution as a grouped one, with the fewest channels a group that divide evenly."""
        size = next(size for size in range(2, self.groups + 1) if self.groups % size == 0)
        return self.regrouped(self.groups // size)

    def with_output_channels(self, channels: Sequence[int]) -> "Convolution":
        """Return a convolution without groups, cut down to these output channels."""
        bias = taken(self.bias, channels, axis=0) if self.bias else None
        return replace(self, weights=taken(self.weights, channels, axis=0), bias=bias)

    def with_input_channels(self, channels: Sequence[int]) -> "Convolution":
        """Return a convolution without groups, cut down to these input channels."""
        return replace(self, weights=taken(self.weights, channels, axis=1))


def is_convolution(graph: Graph, node: Node) -> bool:
    """Tell whether a node is a two-dimensional Conv of a variable, with constant float32 weights."""
    if node.op != "Conv" or graph.variable_inputs(node) != [node.inputs[0]]:
        return False
    return len(graph.in_shape(node)) == 4 and graph.tensors[node.inputs[1]].dtype == "float32"


def filled(shape: Shape, value: float) -> Tensor:
    """Return a constant that has this value throughout."""
    return derived(shape, "float32", np.full, shape=shape, fill_value=value)


def taken(constant: Tensor, indices: Sequence[int], axis: int) -> Tensor:
    """Return the part of a constant at these indices along one axis."""
    shape = (*constant.shape[:axis], len(indices), *constant.shape[axis + 1 :])
    return derived(shape, constant.dtype, np.take, constant, indices=indices, axis=axis)


def _block_diagonal(weights: Array, groups: int, joined: int) -> Array:
    blocks = weights.reshape(groups, joined, -1, *weights.shape[1:])
    _, _, outputs, inputs, height, width = blocks.shape
    spread = np.zeros((groups, joined, outputs, joined, inputs, height, width), weights.dtype)
    for member in range(joined):
        spread[:, member, :, member] = blocks[:, member]
    return spread


def subsampled(patch: Patch, source: str, steps: Shape) -> str:
    """Keep every nth row and column, starting from the first. Strided 1x1 MaxPools take the factors of 2."""
    steps = _steps_that_matter(patch.shape(source)[2:], steps)
    while any(step % 2 == 0 for step in steps):
        strides = [1 if step % 2 else 2 for step in steps]
        source = patch.add("MaxPool", source, kernel_shape=[1, 1], strides=strides)
        steps = (steps[0] // strides[0], steps[1] // strides[1])
    if steps[0] == steps[1]:
        return _by_odd_step(patch, source, steps[0])
    if steps[1] > 1:
        source = _subsampled_width(patch, steps[1], source)
    if steps[0] > 1:
        source = along_height(patch, source, partial(_subsampled_width, patch, steps[0]))
    return source


def _subsampled_width(patch: Patch, step: int, source: str) -> str:
    return row_by_row(patch, source, lambda rows: _by_odd_step(patch, rows, step))


def with_supported_stride(patch: Patch, source: str, convolution: Convolution) -> str:
    """Add a convolution at stride 2 if TIDL supports that, or else at stride 1, and subsample its result."""
    is_even = all(stride % 2 == 0 for stride in convolution.strides)
    stride = 2 if convolution.is_supported_at_stride_2 and is_even else 1
    result = replace(convolution, strides=(stride, stride)).add_to(patch, source)
    return subsampled(patch, result, tuple(whole // stride for whole in convolution.strides))


def _steps_that_matter(plane: Shape, steps: Shape) -> Shape:
    """Make the steps equal where a side has length 1, since any step gives the same result there."""
    if plane == (1, 1):
        return (1, 1)
    if plane[0] == 1:
        return (steps[1], steps[1])
    return (steps[0], steps[0]) if plane[1] == 1 else steps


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
