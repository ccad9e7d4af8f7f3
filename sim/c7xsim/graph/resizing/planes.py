"""Track how each feature map's plane (its height and width) changes, and the axes that it is flattened into."""

from math import prod

from msgspec import Struct, field

from c7xsim.graph.ir import Shape
from c7xsim.graph.shapes import Operation


class ResizedNode(Struct, frozen=True):
    """One node, both at the new size and as it was exported."""

    now: Operation
    exported: Operation
    old_output: Shape

    @property
    def old(self) -> Shape:
        """The first input's shape as exported."""
        return self.exported.shape()

    @property
    def new(self) -> Shape:
        """The first input's shape at the new size."""
        return self.now.shape()

    @property
    def is_baked(self) -> bool:
        """Whether the node's parameters are fixed numbers, and do not follow the size by shape arithmetic."""
        for now, then in zip(self.now.inputs[1:], self.exported.inputs[1:], strict=True):
            if now is then or now is None or then is None or now.value is None or then.value is None:
                continue
            if now.value.tolist() != then.value.tolist():
                return False
        return True


class FlatPlane(Struct, frozen=True):
    """A part of an axis that holds a plane row by row, `copies` times over, with `per_cell` values in each cell."""

    old: Shape
    new: Shape
    copies: int = 1
    per_cell: int = 1

    @property
    def old_length(self) -> int:
        return self.copies * prod(self.old) * self.per_cell

    @property
    def new_length(self) -> int:
        return self.copies * prod(self.new) * self.per_cell


class Planes(Struct):
    """Records the planes and axes that changed, keyed by their sizes in the exported graph."""

    sides: dict[Shape, Shape] = field(default_factory=dict)  # a plane's height and width -> the new ones
    levels: dict[int, tuple[FlatPlane, ...]] = field(default_factory=dict)  # an axis's length -> the planes along it
    kept_boxes: dict[int, int] = field(default_factory=dict)  # a TopK's count -> the fewer that there are

    def note_plane(self, old: Shape, new: Shape, is_feature_map: bool) -> None:
        """Record how a tensor's last two axes changed.

        Only a known feature map replaces an earlier record, since attention's tensors have four axes but no plane.
        """
        if len(old) != 4 or len(new) != 4 or old[2:] in ((1, 1), new[2:]):
            return
        if is_feature_map or old[2:] not in self.sides:
            self.sides[old[2:]] = new[2:]

    def plane_axis(self, old: Shape, new: Shape) -> int | None:
        """Return the axis of a known plane's height in a tensor of any layout, or None if it holds no such plane."""
        for axis in range(len(old) - 1):
            if self.sides.get(old[axis : axis + 2]) == new[axis : axis + 2]:
                return axis
        return None

    def note_flattening(self, reshape: ResizedNode) -> None:
        """Remember the axis of a reshape's output, if there is one, that holds its input's whole plane."""
        axis = self.plane_axis(reshape.old, reshape.new)
        if axis is None:
            return
        plane = reshape.old[axis : axis + 2]
        after_plane = prod(reshape.old[axis + 2 :])
        for position, length in enumerate(reshape.old_output):
            per_cell, partial_cell = divmod(after_plane, prod(reshape.old_output[position + 1 :]))
            if partial_cell or length % (per_cell * prod(plane)):
                continue
            copies = length // (per_cell * prod(plane))
            self.levels[length] = (FlatPlane(plane, self.sides[plane], copies, per_cell),)
            return

    def note_joining(self, concat: ResizedNode) -> None:
        """Remember an axis along which flattened planes are joined, as a detector joins the cells of its levels."""
        axis = concat.now.attr("axis", 1)
        joined: list[FlatPlane] = []
        for old, new in zip(concat.exported.inputs, concat.now.inputs, strict=True):
            if old is None or new is None or new.constant:
                return
            levels = self.levels_along(old.shape[axis], new.shape[axis])
            if not levels and old.shape[axis] != new.shape[axis]:
                return
            joined += levels or [FlatPlane((1, 1), (1, 1), per_cell=old.shape[axis])]
        if any(level.old != level.new for level in joined):
            self.levels[concat.old_output[axis]] = tuple(joined)

    def levels_along(self, old_length: int, new_length: int) -> tuple[FlatPlane, ...]:
        """Return the planes along an axis that changed from one length to the other, if it is made of planes."""
        levels = self.levels.get(old_length, ())
        if sum(level.new_length for level in levels) != new_length:
            return ()
        return levels
