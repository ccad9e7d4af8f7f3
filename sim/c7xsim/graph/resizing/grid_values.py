"""Extend a grid's values to feature maps of another size. It is apart from grids.py because it needs NumPy."""

import numpy as np

from c7xsim.graph.ir import Array
from c7xsim.graph.resizing.planes import FlatPlane


def continued(values: Array, levels: tuple[FlatPlane, ...]) -> "Array | None":
    """Extend `values`, which has all the cells along the second of its three axes. Return None if it is not a grid."""
    before, _, after = values.shape
    length = sum(level.new_length for level in levels)
    result = np.empty((before, length, after), values.dtype)
    for outer, inner in np.ndindex(before, after):
        line = _continued_line(values[outer, :, inner], levels)
        if line is None:
            return None
        result[outer, :, inner] = line
    return result


def _continued_line(line: Array, levels: tuple[FlatPlane, ...]) -> "Array | None":
    if line.dtype.kind == "i" and np.array_equal(line, np.arange(line.size)):  # each cell's own index
        return np.arange(sum(level.new_length for level in levels))
    parts = []
    start = 0
    for level in levels:
        part = line[start : start + level.old_length].astype(np.float64)
        start += level.old_length
        if level.old != level.new:
            planes = _continued_planes(part.reshape(level.copies, *level.old, level.per_cell), *level.new)
            if planes is None:
                return None
            part = planes.reshape(-1)
        parts.append(part)
    return np.concatenate(parts)


def _continued_planes(planes: Array, height: int, width: int) -> "Array | None":
    """Extend planes in which each step down or across adds the same whole number, or else return None.

    Fractions of the image are refused: they would all change with its size, in ways that the values do not show.
    """
    _, old_height, old_width, _ = planes.shape
    if old_height == 1 < height or old_width == 1 < width:
        return None  # one row does not show the step to the next
    corner = planes[:, :1, :1]
    step_down = planes[:, :2, :1][:, -1:] - corner
    step_across = planes[:, :1, :2][:, :, -1:] - corner

    def grid(rows: int, columns: int) -> Array:
        down = np.arange(rows).reshape(-1, 1, 1) * step_down
        across = np.arange(columns).reshape(-1, 1) * step_across
        return np.asarray(corner + down + across)

    whole_steps = not (step_down % 1).any() and not (step_across % 1).any()
    uniform_fraction = (step_down == 0) & (step_across == 0) & (corner != 0) & (abs(corner) < 1)
    if not whole_steps or uniform_fraction.any() or not np.array_equal(grid(old_height, old_width), planes):
        return None
    return grid(height, width)
