"""Translate the TFLite operators that name axes, or rearrange elements.

A translator adds no node if its axes or bounds are not constant. The operator is then kept as an unknown one.
"""

from msgspec import Struct

from c7xsim.graph.shapes.layout import TO_THE_END
from c7xsim.readers.tflite.file import FileOperator
from c7xsim.readers.tflite.layout import TO_PLANAR, LayoutDraft, Translator, held_axis

_REDUCTIONS = {
    "MEAN": "ReduceMean", "SUM": "ReduceSum", "REDUCE_MAX": "ReduceMax", "REDUCE_MIN": "ReduceMin",
    "REDUCE_PROD": "ReduceProd", "REDUCE_ANY": "ReduceMax", "REDUCE_ALL": "ReduceMin",
}  # fmt: skip
_SAME_OPERANDS = {
    "TRANSPOSE": "Transpose", "TILE": "Tile", "BROADCAST_TO": "Expand", "EXPAND_DIMS": "Unsqueeze", "SHAPE": "Shape",
    "GATHER_ND": "GatherND", "TOPK_V2": "TopK", "RANGE": "Range", "CUMSUM": "CumSum", "REVERSE_V2": "Reverse",
    "REVERSE_SEQUENCE": "ReverseSequence", "FILL": "ConstantOfShape",
}  # fmt: skip
_EXTREMES = {"ARG_MAX": "ArgMax", "ARG_MIN": "ArgMin"}
_BATCH_MOVES = {"SPACE_TO_BATCH_ND": "SpaceToBatch", "BATCH_TO_SPACE_ND": "BatchToSpace"}
_PADS = {"PAD": "constant", "PADV2": "constant", "MIRROR_PAD": "reflect"}
_HEIGHT, _WIDTH, _CHANNELS = 1, 2, 3  # axes, in the file's order


class _Index(Struct, frozen=True):
    """A NumPy-style index such as `x[..., None, 2, ::2]`, as the axes that it slices, drops and inserts."""

    taken: dict[int, slice]  # by the input's axis
    dropped: list[int]
    inserted: list[int]  # axes of the output


def _plain_slice(draft: LayoutDraft, operator: FileOperator) -> None:
    """Translate SLICE, which has a start and a length for each axis. A length of -1 takes the rest."""
    data = operator.inputs[:1]
    starts = draft.values(operator.inputs[1])
    lengths = draft.values(operator.inputs[2])
    if not starts or not lengths:
        return
    planar = draft.is_planar(data)
    ends = [TO_THE_END if length < 0 else start + length for start, length in zip(starts, lengths, strict=True)]
    axes = [held_axis(axis, planar) for axis in range(len(ends))]
    draft.emit("Slice", data, operator.outputs, planar, starts=starts, ends=ends, axes=axes)


def _strided_slice(draft: LayoutDraft, operator: FileOperator) -> None:
    """Translate STRIDED_SLICE to a Slice, then a Squeeze and an Unsqueeze if the index drops or inserts axes."""
    data = operator.inputs[0]
    starts, ends, steps = (draft.values(index) for index in operator.inputs[1:4])
    if not starts or not ends or not steps:
        return
    parts = [slice(*bounds) for bounds in zip(starts, ends, steps, strict=True)]
    index = _index(operator, parts, rank=len(draft.shape(data)))
    planar = draft.is_planar([data]) and not index.dropped and not index.inserted
    taken = index.taken or {0: slice(0, TO_THE_END, 1)}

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


def _index(operator: FileOperator, parts: list[slice], rank: int) -> _Index:
    """Decode a STRIDED_SLICE's masks, each of which has one bit for each part of the index."""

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
            index.taken[axis] = slice(part.start, part.start + 1 or TO_THE_END, 1)
            index.dropped.append(axis)
            axis += 1
        else:
            far = TO_THE_END if part.step > 0 else -TO_THE_END
            stated_end = part.start + part.stop if operator.option("Offset") else part.stop
            start = -far if masked("Begin", position) else part.start
            end = far if masked("End", position) else stated_end
            index.taken[axis] = slice(start, end, part.step)
            axis += 1
    return index


def _same_operands(draft: LayoutDraft, operator: FileOperator) -> None:
    draft.emit(_SAME_OPERANDS[operator.kind], operator.inputs, operator.outputs)


def _reshape(draft: LayoutDraft, operator: FileOperator) -> None:
    inputs = operator.inputs
    target = operator.option_list("NewShape") if len(inputs) < 2 or inputs[1] < 0 else draft.values(inputs[1])
    if target is None:
        draft.emit("Reshape", inputs, operator.outputs)
    else:
        draft.emit("Reshape", inputs[:1], operator.outputs, shape=target)


def _squeeze(draft: LayoutDraft, operator: FileOperator) -> None:
    draft.emit("Squeeze", operator.inputs, operator.outputs, axes=operator.option_list("SqueezeDims"))


def _gather(draft: LayoutDraft, operator: FileOperator) -> None:
    axis = operator.option("Axis")
    draft.emit("Gather", operator.inputs, operator.outputs, axis=axis, batch_dims=operator.option("BatchDims"))


def _embedding_lookup(draft: LayoutDraft, operator: FileOperator) -> None:
    indices, table = operator.inputs
    draft.emit("Gather", [table, indices], operator.outputs)


def _one_hot(draft: LayoutDraft, operator: FileOperator) -> None:
    draft.emit("OneHot", operator.inputs[:3], operator.outputs, axis=operator.option("Axis"))


def _pack(draft: LayoutDraft, operator: FileOperator) -> None:
    axis = operator.option("Axis")
    parts = [draft.add("Unsqueeze", [draft.read(index)], axes=[axis]) for index in operator.inputs]
    draft.add("Concat", parts, [draft.write(operator.outputs[0])], axis=axis)


def _unpack(draft: LayoutDraft, operator: FileOperator) -> None:
    axis = operator.option("Axis")
    results = [draft.write(index) for index in operator.outputs]
    draft.add("Split", [draft.read(operator.inputs[0])], [f"{name}:part" for name in results], axis=axis)
    for name in results:
        draft.add("Squeeze", [f"{name}:part"], [name], axes=[axis])


def _concatenation(draft: LayoutDraft, operator: FileOperator) -> None:
    planar = draft.is_planar(operator.inputs)
    draft.emit("Concat", operator.inputs, operator.outputs, planar, axis=held_axis(operator.option("Axis"), planar))


def _reduction(draft: LayoutDraft, operator: FileOperator) -> None:
    data = operator.inputs[:1]
    named = draft.values(operator.inputs[-1])
    if not named:
        return
    keeps_axes = operator.option("KeepDims")
    dropped = {axis % 4 for axis in named}
    # Dropping axes leaves the same order in both layouts only if the channels or the whole plane go.
    same_order = bool(keeps_axes) or _CHANNELS in dropped or {_HEIGHT, _WIDTH} <= dropped
    planar = same_order and draft.is_planar(data)
    axes = [held_axis(axis, planar) for axis in named]
    draft.emit(_REDUCTIONS[operator.kind], data, operator.outputs, planar, axes=axes, keepdims=keeps_axes)


def _arg_extreme(draft: LayoutDraft, operator: FileOperator) -> None:
    data = operator.inputs[:1]
    named = draft.values(operator.inputs[-1])
    if not named:
        return
    planar = draft.is_planar(data) and named[0] % 4 == _CHANNELS
    axis = held_axis(named[0], planar)
    dtype = draft.dtype(operator.outputs[0])
    draft.emit(_EXTREMES[operator.kind], data, operator.outputs, planar, axis=axis, keepdims=0, to=dtype)


def _even_split(draft: LayoutDraft, operator: FileOperator) -> None:
    axis, data = operator.inputs
    if named := draft.values(axis):
        planar = draft.is_planar([data])
        draft.emit("Split", [data], operator.outputs, planar, axis=held_axis(named[0], planar))


def _split_by_lengths(draft: LayoutDraft, operator: FileOperator) -> None:
    data, lengths, axis = operator.inputs
    if named := draft.values(axis):
        planar = draft.is_planar([data])
        split = draft.values(lengths) or []
        draft.emit("Split", [data], operator.outputs, planar, axis=held_axis(named[0], planar), split=split)


def _pad(draft: LayoutDraft, operator: FileOperator) -> None:
    data = operator.inputs[:1]
    pairs = draft.values(operator.inputs[1])
    if not pairs:
        return
    planar = draft.is_planar(data)
    order = TO_PLANAR if planar else range(len(pairs) // 2)
    before = [pairs[2 * axis] for axis in order]
    after = [pairs[2 * axis + 1] for axis in order]
    value = draft.real_scalar(operator.inputs[2]) if len(operator.inputs) > 2 else None
    draft.emit("Pad", data, operator.outputs, planar, pads=before + after, mode=_PADS[operator.kind], value=value)


def _batch_move(draft: LayoutDraft, operator: FileOperator) -> None:
    data = operator.inputs[:1]
    blocks = draft.values(operator.inputs[1])
    pairs = draft.values(operator.inputs[2])
    if not blocks or not pairs:
        return
    margins = [before + after for before, after in zip(pairs[::2], pairs[1::2], strict=True)]
    planar = draft.is_planar(data)
    op = _BATCH_MOVES[operator.kind]
    draft.emit(
        op, data, operator.outputs, planar, blocks=blocks, margins=margins, first_axis=held_axis(_HEIGHT, planar)
    )


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(_SAME_OPERANDS, _same_operands),
    **dict.fromkeys(_REDUCTIONS, _reduction),
    **dict.fromkeys(_EXTREMES, _arg_extreme),
    **dict.fromkeys(_BATCH_MOVES, _batch_move),
    **dict.fromkeys(_PADS, _pad),
    "RESHAPE": _reshape,
    "SQUEEZE": _squeeze,
    "GATHER": _gather,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    "ONE_HOT": _one_hot,
    "PACK": _pack,
    "UNPACK": _unpack,
    "CONCATENATION": _concatenation,
    "SPLIT": _even_split,
    "SPLIT_V": _split_by_lengths,
    "SLICE": _plain_slice,
    "STRIDED_SLICE": _strided_slice,
}
