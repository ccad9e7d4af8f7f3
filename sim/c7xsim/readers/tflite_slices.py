"""TFLite's two slices. One whose bounds are not constant adds no node."""

from msgspec import Struct

from c7xsim.readers.tflite_file import Operator
from c7xsim.readers.tflite_layout import LayoutDraft, held_axis

_FAR = 2**62


class _Index(Struct, frozen=True):
    """What a NumPy-style index such as `x[..., None, 2, ::2]` does."""

    taken: dict[int, slice]  # by the input's axis
    dropped: list[int]
    inserted: list[int]  # axes of the output


def plain_slice(draft: LayoutDraft, operator: Operator) -> None:
    """By a start and a length on each axis; a length of -1 takes the rest."""
    data = operator.inputs[:1]
    starts = draft.values(operator.inputs[1])
    lengths = draft.values(operator.inputs[2])
    if not starts or not lengths:
        return
    planar = draft.is_planar(data)
    ends = [_FAR if length < 0 else start + length for start, length in zip(starts, lengths, strict=True)]
    axes = [held_axis(axis, planar) for axis in range(len(ends))]
    draft.emit("Slice", data, operator.outputs, planar, starts=starts, ends=ends, axes=axes)


def strided_slice(draft: LayoutDraft, operator: Operator) -> None:
    """A Slice, then a Squeeze and an Unsqueeze if the index drops or inserts axes."""
    data = operator.inputs[0]
    starts, ends, steps = (draft.values(index) for index in operator.inputs[1:4])
    if not starts or not ends or not steps:
        return
    parts = [slice(*bounds) for bounds in zip(starts, ends, steps, strict=True)]
    index = _index(operator, parts, rank=len(draft.shape(data)))
    planar = draft.is_planar([data]) and not index.dropped and not index.inserted
    taken = index.taken or {0: slice(0, _FAR, 1)}

    bounds = {
        "starts": [part.start for part in taken.values()],
        "ends": [part.stop for part in taken.values()],
        "axes": [held_axis(axis, planar) for axis in taken],
        "steps": [part.step for part in taken.values()],
    }
    nodes = [("Slice", bounds)]
    if index.dropped:
        nodes.append(("Squeeze", {"axes": index.dropped}))
    if index.inserted:
        nodes.append(("Unsqueeze", {"axes": index.inserted}))

    name = draft.read(data, planar)
    for op, attrs in nodes[:-1]:
        name = draft.add(op, [name], (), **attrs)
    op, attrs = nodes[-1]
    draft.add(op, [name], [draft.write(operator.outputs[0], planar)], **attrs)


def _index(operator: Operator, parts: list[slice], rank: int) -> _Index:
    """Each mask has one bit for each part of the index."""

    def masked(mask: str, position: int) -> bool:
        return bool(operator.option(f"{mask}Mask") >> position & 1)

    index = _Index({}, [], [])
    axis = 0
    for position, part in enumerate(parts):
        if masked("Ellipsis", position):
            later_axes = [later for later in range(position + 1, len(parts)) if not masked("NewAxis", later)]
            axis = rank - len(later_axes)
        elif masked("NewAxis", position):
            index.inserted.append(axis - len(index.dropped) + len(index.inserted))
        elif masked("ShrinkAxis", position):
            index.taken[axis] = slice(part.start, part.start + 1 or _FAR, 1)
            index.dropped.append(axis)
            axis += 1
        else:
            far = _FAR if part.step > 0 else -_FAR
            stated_end = part.start + part.stop if operator.option("Offset") else part.stop
            start = -far if masked("Begin", position) else part.start
            end = far if masked("End", position) else stated_end
            index.taken[axis] = slice(start, end, part.step)
            axis += 1
    return index
