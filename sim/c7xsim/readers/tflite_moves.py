"""TFLite operators that name axes, or rearrange elements. One whose axes or bounds are not constant adds no node."""

from c7xsim.readers.tflite_file import Operator
from c7xsim.readers.tflite_layout import TO_PLANAR, LayoutDraft, Translator, held_axis
from c7xsim.readers.tflite_slices import plain_slice, strided_slice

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


def _same_operands(draft: LayoutDraft, operator: Operator) -> None:
    draft.emit(_SAME_OPERANDS[operator.kind], operator.inputs, operator.outputs)


def _reshape(draft: LayoutDraft, operator: Operator) -> None:
    inputs = operator.inputs
    target = operator.option_list("NewShape") if len(inputs) < 2 or inputs[1] < 0 else draft.values(inputs[1])
    if target is None:
        draft.emit("Reshape", inputs, operator.outputs)
    else:
        draft.emit("Reshape", inputs[:1], operator.outputs, shape=target)


def _squeeze(draft: LayoutDraft, operator: Operator) -> None:
    draft.emit("Squeeze", operator.inputs, operator.outputs, axes=operator.option_list("SqueezeDims"))


def _gather(draft: LayoutDraft, operator: Operator) -> None:
    axis = operator.option("Axis")
    draft.emit("Gather", operator.inputs, operator.outputs, axis=axis, batch_dims=operator.option("BatchDims"))


def _embedding_lookup(draft: LayoutDraft, operator: Operator) -> None:
    indices, table = operator.inputs
    draft.emit("Gather", [table, indices], operator.outputs)


def _one_hot(draft: LayoutDraft, operator: Operator) -> None:
    draft.emit("OneHot", operator.inputs[:3], operator.outputs, axis=operator.option("Axis"))


def _pack(draft: LayoutDraft, operator: Operator) -> None:
    axis = operator.option("Axis")
    parts = [draft.add("Unsqueeze", [draft.read(index)], axes=[axis]) for index in operator.inputs]
    draft.add("Concat", parts, [draft.write(operator.outputs[0])], axis=axis)


def _unpack(draft: LayoutDraft, operator: Operator) -> None:
    axis = operator.option("Axis")
    results = [draft.write(index) for index in operator.outputs]
    draft.add("Split", [draft.read(operator.inputs[0])], [f"{name}:part" for name in results], axis=axis)
    for name in results:
        draft.add("Squeeze", [f"{name}:part"], [name], axes=[axis])


def _concatenation(draft: LayoutDraft, operator: Operator) -> None:
    planar = draft.is_planar(operator.inputs)
    draft.emit("Concat", operator.inputs, operator.outputs, planar, axis=held_axis(operator.option("Axis"), planar))


def _reduction(draft: LayoutDraft, operator: Operator) -> None:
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


def _arg_extreme(draft: LayoutDraft, operator: Operator) -> None:
    data = operator.inputs[:1]
    named = draft.values(operator.inputs[-1])
    if not named:
        return
    planar = draft.is_planar(data) and named[0] % 4 == _CHANNELS
    axis = held_axis(named[0], planar)
    dtype = draft.dtype(operator.outputs[0])
    draft.emit(_EXTREMES[operator.kind], data, operator.outputs, planar, axis=axis, keepdims=0, to=dtype)


def _even_split(draft: LayoutDraft, operator: Operator) -> None:
    axis, data = operator.inputs
    if named := draft.values(axis):
        planar = draft.is_planar([data])
        draft.emit("Split", [data], operator.outputs, planar, axis=held_axis(named[0], planar))


def _split_by_lengths(draft: LayoutDraft, operator: Operator) -> None:
    data, lengths, axis = operator.inputs
    if named := draft.values(axis):
        planar = draft.is_planar([data])
        split = draft.values(lengths) or []
        draft.emit("Split", [data], operator.outputs, planar, axis=held_axis(named[0], planar), split=split)


def _pad(draft: LayoutDraft, operator: Operator) -> None:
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


def _batch_move(draft: LayoutDraft, operator: Operator) -> None:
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
    "SLICE": plain_slice,
    "STRIDED_SLICE": strided_slice,
}
