"""A two-dimensional convolution as a value, and the ways to restate one that keep its result."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Shape, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import NoMatchError, Patch

LARGEST_LISTED_KERNEL = 7  # that TI's tables list for a depthwise convolution, and for any at stride 2


class Convolution(Struct, frozen=True):
    """Its methods load no weights: each states the new ones in terms of the old."""

    weights: Tensor  # output channels, input channels of a group, height, width
    bias: Tensor | None = None
    strides: Shape = (1, 1)
    dilations: Shape = (1, 1)
    pads: Shape = (0, 0, 0, 0)  # top, left, bottom, right
    groups: int = 1

    @staticmethod
    def of(graph: Graph, node: Node) -> "Convolution":
        """Raises NoMatchError unless `is_convolution`."""
        if not is_convolution(graph, node):
            raise NoMatchError
        operation = Operation.of(graph, node)
        window = window_of(operation)
        bias = operation.tensor(2) if operation.has(2) else None
        return Convolution(operation.tensor(1), bias, window.strides, window.dilations, window.pads, window.groups)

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
        """1x1 at stride 1, with no padding and no groups."""
        return replace(self.window, dilations=(1, 1)) == Window()

    @property
    def is_listed_at_stride_2(self) -> bool:
        """Its kernel is one that every release takes at that stride, once it is odd."""
        return max(self.kernel) <= LARGEST_LISTED_KERNEL and max(self.dilations) == 1

    @property
    def bias_or_zeros(self) -> Tensor:
        return self.bias or filled((self.out_channels,), 0)

    def add_to(self, patch: Patch, source: str) -> str:
        """Add it as a node that reads `source`."""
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

    def grown_to(self, kernel: Shape) -> "Convolution":
        """With zeros around the kernel, and as much more padding."""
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
        """Grown to the least odd square from 3x3 up."""
        side = max(3, *self.kernel) | 1
        return self.grown_to((side, side))

    def regrouped(self, groups: int) -> "Convolution":
        """In fewer groups, a divisor of its own number, with zeros between those that it joins."""
        joined = self.groups // groups
        shape = (self.out_channels, self.weights.shape[1] * joined, *self.kernel)
        weights = derived(shape, "float32", _block_diagonal, self.weights, groups=groups, joined=joined)
        return replace(self, weights=weights, groups=groups)

    def in_least_groups(self) -> "Convolution":
        """A depthwise convolution as a grouped one, with as few channels in a group as divide them all."""
        size = next(size for size in range(2, self.groups + 1) if self.groups % size == 0)
        return self.regrouped(self.groups // size)

    def giving(self, channels: Sequence[int]) -> "Convolution":
        """Only these output channels, of a convolution without groups."""
        bias = taken(self.bias, channels, axis=0) if self.bias else None
        return replace(self, weights=taken(self.weights, channels, axis=0), bias=bias)

    def taking(self, channels: Sequence[int]) -> "Convolution":
        """Only these input channels, of a convolution without groups."""
        return replace(self, weights=taken(self.weights, channels, axis=1))


def is_convolution(graph: Graph, node: Node) -> bool:
    """A two-dimensional Conv of a variable, with constant float32 weights."""
    if node.op != "Conv" or graph.variable_inputs(node) != [node.inputs[0]]:
        return False
    return len(graph.in_shape(node)) == 4 and graph.tensors[node.inputs[1]].dtype == "float32"


def filled(shape: Shape, value: float) -> Tensor:
    """A constant that has this value throughout."""
    return derived(shape, "float32", np.full, shape=shape, fill_value=value)


def taken(constant: Tensor, indices: Sequence[int], axis: int) -> Tensor:
    """Part of a constant."""
    shape = (*constant.shape[:axis], len(indices), *constant.shape[axis + 1 :])
    return derived(shape, constant.dtype, np.take, constant, indices=indices, axis=axis)


def _block_diagonal(weights: Array, groups: int, joined: int) -> Array:
    blocks = weights.reshape(groups, joined, -1, *weights.shape[1:])
    _, _, outputs, inputs, height, width = blocks.shape
    spread = np.zeros((groups, joined, outputs, joined, inputs, height, width), weights.dtype)
    for member in range(joined):
        spread[:, member, :, member] = blocks[:, member]
    return spread
