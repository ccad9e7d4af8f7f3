"""The target of a Reshape at a new size."""

from collections.abc import Iterator
from math import prod
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Shape
from c7xsim.graph.resizing.planes import Change, Planes


class Group(Struct, frozen=True):
    """A run of axes that holds the same elements before and after a reshape."""

    old: Shape  # of the input, as exported
    new: Shape  # of the input, at the new size
    old_output: Shape
    target: list[int]  # as the file writes it
    is_first: bool


def reshape_target(change: Change, planes: Planes) -> dict[str, Any] | None:
    """Each run of axes is resized by itself, so that an open side cannot silently absorb another's change."""
    if len(change.old) != len(change.new) or 0 in change.old or not change.is_baked:
        return None
    sides: list[int] = []
    for group in _groups(change):
        regrouped = _regrouped(group, planes)
        if regrouped is None:
            return None
        sides += regrouped
    sides += [1] * (len(change.old_output) - len(sides))
    if change.old == change.new and tuple(sides) == change.old_output:
        return None
    return {"shape": sides}


def _groups(change: Change) -> Iterator[Group]:
    source = change.old
    result = change.old_output
    target = change.now.required_ints("shape", 1)
    source_start = 0
    result_start = 0
    while source_start < len(source) and result_start < len(result):
        inputs = slice(source_start, source_start + 1)
        outputs = slice(result_start, result_start + 1)
        while prod(source[inputs]) != prod(result[outputs]):
            if prod(source[inputs]) < prod(result[outputs]):
                inputs = slice(source_start, inputs.stop + 1)
            else:
                outputs = slice(result_start, outputs.stop + 1)
        yield Group(source[inputs], change.new[inputs], result[outputs], target[outputs], is_first=source_start == 0)
        source_start = inputs.stop
        result_start = outputs.stop


def _regrouped(group: Group, planes: Planes) -> list[int] | None:
    sides = list(group.old_output)
    # Tokens that fold back into a plane come first: they are as many as before if height and width changed places.
    for axis in range(len(sides) - 1):
        plane = planes.sides.get(group.old_output[axis : axis + 2])
        if plane and prod(sides[:axis]) * prod(plane) * prod(sides[axis + 2 :]) == prod(group.new):
            return [*sides[:axis], *plane, *sides[axis + 2 :]]
    if group.old == group.new:
        return sides
    axis = _absorbing_axis(group)
    sides[axis], remainder = divmod(sides[axis] * prod(group.new), prod(group.old))
    return None if remainder else sides


def _absorbing_axis(group: Group) -> int:
    """The side that takes up the change: the open one, or the outermost that is not made of unchanged axes."""
    if -1 in group.target:
        return group.target.index(-1)
    unchanged = 1
    for old, new in zip(group.old, group.new, strict=True):
        if old != new:
            break
        unchanged *= old
    last = len(group.old_output) - 1
    if group.is_first and len(group.old) == 2 and group.old[0] == group.new[0] and last == 1:
        return last  # area attention deals the tokens out to a fixed number of areas, along the batch
    for axis in range(last):
        if unchanged % prod(group.old_output[: axis + 1]):
            return axis
    return last
