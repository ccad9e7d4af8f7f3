"""TIDL runs many operators along one axis only. These bring any axis there, on a tensor of four axes."""

from collections.abc import Callable, Sequence
from math import prod

from c7xsim.graph.ir import Graph, Node, Shape
from c7xsim.transforms.patch import Patch

CHANNELS = 1
HEIGHT = 2
_SWAPPED = (0, 2, 1, 3)


def _around(shape: Shape, first: int, last: int | None = None) -> Shape:
    """One frame, then the axes before `first`, those from `first` to `last`, and those after, each merged into one."""
    end = (first if last is None else last) + 1
    return (1, prod(shape[:first]), prod(shape[first:end]), prod(shape[end:]))


def on_height(patch: Patch, source: str, first: int, last: int | None = None) -> str:
    """The tensor with this axis, or run of axes, as its height. No data moves."""
    return patch.reshape(source, _around(patch.shape(source), first, last))


def on_channels(patch: Patch, source: str, axis: int) -> str:
    """The tensor with this axis as its channels."""
    return patch.transpose(on_height(patch, source, axis), _SWAPPED)


def from_channels(patch: Patch, source: str, shape: Shape) -> str:
    """The way back from `on_channels`, to a tensor of this shape."""
    return patch.reshape(patch.transpose(source, _SWAPPED), shape)


def turned(patch: Patch, source: str) -> str:
    """The tensor with its height and width swapped."""
    return patch.transpose(source, (0, 1, 3, 2))


def along_width(patch: Patch, source: str, axes: range, work: Callable[[str], str]) -> str:
    """Bring these axes to the end as one, add the nodes of `work`, which keeps the shape, and bring them back."""
    shape = patch.shape(source)
    if len(axes) == 1 and axes[0] > 0 and len(shape) <= 4:
        view = source  # a plain Transpose can merge with one beside it
        axis = axes[0]
    else:
        view = on_height(patch, source, axes[0], axes[-1])
        axis = HEIGHT
    order = [other for other in range(len(patch.shape(view))) if other != axis] + [axis]
    back = [order.index(other) for other in range(len(order))]
    return patch.reshape(patch.transpose(work(patch.transpose(view, order)), back), shape)


def reshaped_transpose(graph: Graph, last: Node) -> tuple[Node, Node, Node] | None:
    """The Reshape, Transpose and Reshape that end in this node."""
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
