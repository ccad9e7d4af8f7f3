"""Move, reorder and repeat a tensor's axes with the Reshapes, Transposes, Slices and Concats that TIDL supports."""

from collections.abc import Callable, Sequence
from math import prod

from c7xsim.graph.ir import Graph, Node, Shape
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.patch import NoMatchError, Patch

_MOST_RUNS = 16
CHANNELS = 1
HEIGHT = 2
WIDTH = -1
OPSET_WITH_ONE_SOFTMAX_AXIS = 13
_SWAPPED = (0, 2, 1, 3)
_SWAP_HEIGHT_AND_WIDTH = (0, 1, 3, 2)


class AxisMove:
    """Bring a run of axes of the patch's input to the place where TIDL runs an operator, and bring results back."""

    def __init__(self, patch: Patch, axes: Sequence[int], target: int) -> None:
        """Plan the move of `axes`, which must be neighbours, to CHANNELS, HEIGHT or WIDTH."""
        self._patch = patch
        self._axes = axes
        rank = len(patch.in_shape)
        if target == WIDTH:  # a Transpose with no Reshape before it can merge with one beside it
            self._needs_reshape = len(axes) > 1 or axes[0] == 0 or rank > 4
        else:
            self._needs_reshape = target == HEIGHT or rank != 4 or list(axes) != [CHANNELS]
        rank, axis = (4, HEIGHT) if self._needs_reshape else (rank, axes[0])
        self._order = [other for other in range(rank) if other != axis]
        self._order.insert(target % rank, axis)

    def forward(self, source: str) -> str:
        """Return the tensor with the axes merged into one, at the target."""
        if self._needs_reshape:
            source = on_height(self._patch, source, self._axes[0], self._axes[-1])
        return self._patch.transpose(source, self._order)

    def back(self, result: str, shape: Sequence[int]) -> str:
        """Return a result of the operator with its axes in their first order, reshaped to `shape`."""
        inverse = [self._order.index(axis) for axis in range(len(self._order))]
        return self._patch.reshape(self._patch.transpose(result, inverse), shape)


def on_height(patch: Patch, source: str, first: int, last: int | None = None) -> str:
    """Reshape a tensor to four axes, with this axis, or run of axes, as its height. No data moves."""
    shape = patch.shape(source)
    end = (first if last is None else last) + 1
    return patch.reshape(source, (1, prod(shape[:first]), prod(shape[first:end]), prod(shape[end:])))


def along_height(patch: Patch, source: str, along_width: Callable[[str], str]) -> str:
    """Apply to the height what `along_width` does to the width, between two Transposes."""
    result = along_width(patch.transpose(source, _SWAP_HEIGHT_AND_WIDTH))
    return patch.transpose(result, _SWAP_HEIGHT_AND_WIDTH)


def row_by_row(patch: Patch, source: str, square_window: Callable[[str], str]) -> str:
    """Apply a square window along the width alone, by making each row a plane of its own."""
    batch, channels, height, width = patch.shape(source)
    result = square_window(patch.reshape(source, (batch, channels * height, 1, width)))
    return patch.reshape(result, (batch, channels, height, patch.shape(result)[3]))


def reshaped_transpose(graph: Graph, last: Node) -> tuple[Node, Node, Node] | None:
    """Return the Reshape, Transpose and Reshape that end in this node, if it ends such a chain."""
    middle = graph.producers.get(last.inputs[0])
    if last.op != "Reshape" or middle is None or middle.op != "Transpose":
        return None
    first = graph.producers.get(middle.inputs[0])
    return (first, middle, last) if first and first.op == "Reshape" else None


def transposed_in_steps(patch: Patch, source: str, sides: Shape, order: Sequence[int], shape: Shape) -> str:
    """Reshape to `sides`, transpose by `order` and reshape to `shape`, through tensors of four axes only.

    Each step brings the next run of wanted axes forward, by swapping the middle two of four.
    """
    wanted = [axis for axis in order if sides[axis] > 1]
    present = sorted(wanted)
    for place in range(len(wanted)):
        start = present.index(wanted[place])
        if start == place:
            continue
        end = start + 1
        while end < len(present) and present[end] == wanted[place + end - start]:
            end += 1
        done, passed, run, rest = present[:place], present[place:start], present[start:end], present[end:]
        view = [_elements(sides, axes) for axes in (done, passed, run, rest)]
        source = patch.transpose(patch.reshape(source, view), _SWAPPED)
        present = done + run + passed + rest
    return patch.reshape(source, shape)


def _elements(sides: Shape, axes: list[int]) -> int:
    return prod(sides[axis] for axis in axes)


def gathered_by_slices(patch: Patch, source: str, axis: int, indices: Sequence[int]) -> str:
    """Gather indices along an axis with a Slice for each run and a Concat. Too many runs raise NoMatchError."""
    runs: list[range] = []
    for index in indices:
        if runs and runs[-1].stop == index:
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(index, index + 1))
    if len(runs) > _MOST_RUNS:
        raise NoMatchError
    pieces = {run: patch.slice(source, axis, run.start, run.stop) for run in dict.fromkeys(runs)}
    if len(runs) == 1:
        return pieces[runs[0]]
    return patch.add("Concat", *(pieces[run] for run in runs), axis=axis)


def tiled(patch: Patch, source: str, shape: Shape) -> str:
    """Repeat a tensor along each axis until it has this shape, with two-input Concats that double it."""
    sides = (1,) * (len(shape) - len(patch.shape(source))) + patch.shape(source)
    source = patch.reshape(source, sides)
    for axis, (side, wanted) in enumerate(zip(sides, shape, strict=True)):
        once = source
        for bit in f"{wanted // side:b}"[1:]:
            source = patch.add("Concat", source, source, axis=axis)
            if bit == "1":
                source = patch.add("Concat", source, once, axis=axis)
    return source


def softmax_axes(operation: Operation) -> range:
    """Return the axes that a Softmax normalises over. Below opset 13, they run from its axis to the last."""
    first = operation.axis(-1)
    return range(first, len(operation.shape()) if operation.attr("spans_to_last") else first + 1)
