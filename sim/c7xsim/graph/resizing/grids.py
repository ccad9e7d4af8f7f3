"""Constants with a value for each cell of a feature map: a detector's anchor points, strides and anchor sizes.

A learnt position embedding has such a shape too, but no values for other cells. A constant is taken for a grid if its
values show that it is one, or if it has a shape that only a box decoder uses, so that weight-free files resize too.
"""

from math import prod

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.base.units import shape_text
from c7xsim.graph.ir import Array, Shape, Tensor
from c7xsim.graph.resizing.planes import FlatPlane, Planes, ResizedNode

_BROADCASTING = ("Add", "Sub", "Mul", "Div", "Max", "Min", "Where")
_PICKING = ("Gather", "GatherElements")
GRID_READERS = frozenset({*_BROADCASTING, *_PICKING, "ScatterND"})
_MOST_COORDINATES = 8  # that a decoder adds to a cell; an embedding has a whole vector of channels


class Cells(Struct, frozen=True):
    """Says where a constant's cells lie: along one axis, or along the two axes of a plane."""

    first_axis: int
    new_sides: Shape
    levels: tuple[FlatPlane, ...]

    @property
    def end_axis(self) -> int:
        return self.first_axis + len(self.new_sides)


class Regridded(Struct, frozen=True):
    """Computes the values of an exported grid at the new size, when they are asked for."""

    exported: Tensor
    cells: Cells
    place: str  # the file and the node, for messages

    @property
    def shape(self) -> Shape:
        old = self.exported.shape
        return old[: self.cells.first_axis] + self.cells.new_sides + old[self.cells.end_axis :]

    def exist(self) -> bool:
        # One that c7xsim cannot compute, such as a quantised one, is not missing from the file: `load` refuses it.
        return self.exported.has_values or self.exported.weights is None

    def load(self) -> Array:
        values = self.continued()
        if values is None:
            raise InputError(
                f"{self.place}: its {shape_text(self.exported.shape)} constant was made for one input size, and is not "
                "a grid of cells or pixels that c7xsim can extend. Export the model at the size that you want."
            )
        return values

    def continued(self) -> "Array | None":
        """Return the values at the new size, or None if the exported values are missing or are not a grid."""
        from c7xsim.graph.resizing.grid_values import continued

        if not self.exported.has_values:
            return None
        old = self.exported.shape
        by_cell = self.exported.load().reshape(prod(old[: self.cells.first_axis]), -1, prod(old[self.cells.end_axis :]))
        values = continued(by_cell, self.cells.levels)
        return None if values is None else values.reshape(self.shape)


def regridded(change: ResizedNode, index: int, planes: Planes, origin: str) -> Tensor | None:
    """Return the node's input at the new size if it is a baked grid, and otherwise None."""
    old = change.exported.inputs[index]
    new = change.now.inputs[index]
    if old is None or new is None or not new.constant or old.shape != new.shape:
        return None
    cells = _cells(change, index, planes)
    if cells is None:
        return None
    grid = Regridded(old, cells, f"{origin}: node {change.now.node.name}")
    if _is_shaped_for_decoding(old, cells) or (grid.continued() is not None and old.load().any()):
        return Tensor(grid.shape, old.dtype, constant=True, weights=grid)
    return None


def _cells(change: ResizedNode, index: int, planes: Planes) -> Cells | None:
    """Locate a constant's cells from the variable tensor that it lines up with."""
    op = change.now.node.op
    shape = change.now.shape(index)
    if op in _PICKING:
        return _picked_cells(change, planes) if index == 0 else None
    if op == "ScatterND":  # its indices have the updates' axes, then one for each index's coordinates
        rank = len(shape) - 1
        lined_up = _lined_up(shape, change.exported.shape(2)[:rank], change.now.shape(2)[:rank], planes)
        return lined_up if index == 1 else None
    for old, new in zip(change.exported.inputs, change.now.inputs, strict=True):
        if old and new and not new.constant and len(old.shape) == len(new.shape):
            ones = (1,) * len(shape)  # broadcasting lines the last axes up
            cells = _lined_up(shape, (ones + old.shape)[-len(shape) :], (ones + new.shape)[-len(shape) :], planes)
            if cells:
                return cells
    return None


def _picked_cells(change: ResizedNode, planes: Planes) -> Cells | None:
    """Locate the cells of a constant from which a Gather picks the anchors of the best boxes."""
    axis = change.now.axis(0)
    levels = planes.levels.get(change.old[axis], ())
    if len(levels) < 2:
        return None
    return Cells(axis, (sum(level.new_length for level in levels),), levels)


def _lined_up(shape: Shape, old: Shape, new: Shape, planes: Planes) -> Cells | None:
    """Locate a constant's cells, given a variable's `old` and `new` sides along the constant's axes."""
    for axis, (old_length, new_length) in enumerate(zip(old, new, strict=True)):
        levels = planes.levels_along(old_length, new_length)
        if levels and shape[axis] == old_length:
            return Cells(axis, (new_length,), levels)

    plane_axis = planes.plane_axis(old, new)
    if plane_axis is None:
        return None
    old_plane = shape[plane_axis : plane_axis + 2]
    new_plane = []
    for axis, side in enumerate(old_plane, plane_axis):
        new_plane.append(1 if side == 1 else new[axis])  # a grid of x alone has one row
    if tuple(new_plane) == old_plane:
        return None
    return Cells(plane_axis, tuple(new_plane), (FlatPlane(old_plane, tuple(new_plane)),))


def _is_shaped_for_decoding(constant: Tensor, cells: Cells) -> bool:
    """Tell whether only a box decoder would have a constant of this shape.

    That is a few numbers for each cell of several feature maps, or YOLOv5's batch x anchors x height x width x 2.
    """
    if len(cells.levels) > 1:
        return constant.elements <= _MOST_COORDINATES * constant.shape[cells.first_axis]
    return len(constant.shape) == 5 and cells.first_axis == 2 and constant.shape[-1] == 2
