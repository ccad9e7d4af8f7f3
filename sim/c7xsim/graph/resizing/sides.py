"""Find constants that stand for the image's size, as when boxes are divided by 640 to normalise them."""

from math import isclose, prod

from c7xsim.graph.ir import Graph, Node, Shape, Tensor, constant_of

SCALING = ("Mul", "Div")
_ARITHMETIC = (*SCALING, "Add", "Sub", "Min", "Max", "Clip")
_MOST_NUMBERS = 8  # in one constant: the corners of a box
_LARGEST_STRIDE = 64  # a side up to this could as well be a feature map's stride
_SMALLEST_SIZE = 9  # smaller numbers are everywhere, in activations and averages
_BRIGHTEST_PIXEL = 255


def for_new_sides(constant: Tensor, old: Shape, new: Shape) -> Tensor | None:
    """Return the constant for the new height and width, if each of its numbers is a side or a side's reciprocal.

    Otherwise return None, and also if a square image becomes oblong, since a number could then mean either side.
    """
    import numpy as np

    is_ambiguous = old[0] == old[1] and new[0] != new[1]
    if is_ambiguous or old == new or min(old) <= _LARGEST_STRIDE:
        return None
    numbers = []
    for number in _numbers_in(constant):
        for old_side, new_side in zip(old, new, strict=True):
            if _stands_for(number, old_side):
                numbers.append(new_side if number > 1 else 1 / new_side)
                break
        else:
            return None
    if not numbers:
        return None
    return constant_of(np.array(numbers, constant.dtype).reshape(constant.shape))


def nodes_with_old_sizes(exported: Graph, resized: Graph) -> list[Node]:
    """Return the arithmetic nodes that still hold a number which was a size in the export, and is no longer."""
    everywhere: set[int] = set()
    for name, tensor in exported.tensors.items():
        new = resized.tensors.get(name, tensor)
        if len(tensor.shape) == 4 and prod(tensor.shape[2:]) != prod(new.shape[2:]):
            everywhere.add(prod(tensor.shape[2:]))  # a sum over a plane is divided by it
    for name in exported.inputs:
        everywhere |= _changed_sides(exported, resized, name)

    nodes = []
    for node in resized.nodes:
        if node.op not in _ARITHMETIC:
            continue
        sizes = everywhere | _changed_sides(exported, resized, node.outputs[0])
        if any(_stands_for_any(number, sizes) for number in _unchanged_numbers(exported, resized, node)):
            nodes.append(node)
    return nodes


def _changed_sides(exported: Graph, resized: Graph, name: str) -> set[int]:
    """Return the old value of each side that changed, and that value less one, the last pixel's position."""
    sides: set[int] = set()
    if name in exported.tensors:
        for old, new in zip(exported.tensors[name].shape, resized.tensors[name].shape, strict=False):
            if old != new:
                sides.update((old, old - 1))
    return sides


def _unchanged_numbers(exported: Graph, resized: Graph, node: Node) -> list[float]:
    """Return the node's constant numbers, apart from those that were re-derived or computed from a shape."""
    numbers: list[float] = [node.attrs["max"]] if "max" in node.attrs else []  # a Clip's, before opset 11
    for name in node.inputs:
        if name in exported.tensors and _numbers_in(exported.tensors[name]) == _numbers_in(resized.tensors[name]):
            numbers += _numbers_in(resized.tensors[name])
    return numbers


def _numbers_in(tensor: Tensor) -> list[float]:
    if tensor.elements > _MOST_NUMBERS or not tensor.has_values:
        return []
    numbers: list[float] = tensor.load().reshape(-1).tolist()
    return numbers


def _stands_for_any(number: float, sizes: set[int]) -> bool:
    return any(_stands_for(number, size) for size in sizes if size >= _SMALLEST_SIZE and size != _BRIGHTEST_PIXEL)


def _stands_for(number: float, size: int) -> bool:
    return number == size or isclose(number * size, 1, rel_tol=1e-6)
