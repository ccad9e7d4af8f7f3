"""TFLite operators that name axes, or rearrange elements."""

from collections.abc import Sequence

from c7xsim.readers.tflite_file import Operator
from c7xsim.readers.tflite_layout import TO_FILE_ORDER, TO_PLANAR, LayoutDraft

_REDUCTIONS = {
    "MEAN": "ReduceMean", "SUM": "ReduceSum", "REDUCE_MAX": "ReduceMax", "REDUCE_MIN": "ReduceMin",
    "REDUCE_PROD": "ReduceProd", "REDUCE_ANY": "ReduceMax", "REDUCE_ALL": "ReduceMin",
}  # fmt: skip
_SAME_OPERANDS = {
    "TRANSPOSE": "Transpose", "TILE": "Tile", "BROADCAST_TO": "Expand", "EXPAND_DIMS": "Unsqueeze", "SHAPE": "Shape",
    "GATHER_ND": "GatherND", "TOPK_V2": "TopK", "RANGE": "Range", "CUMSUM": "CumSum", "REVERSE_V2": "Reverse",
    "REVERSE_SEQUENCE": "ReverseSequence", "FILL": "ConstantOfShape",
}  # fmt: skip
_FAR = 2**62


def translate_move(draft: LayoutDraft, operator: Operator) -> bool:
    """False if the operator is none of these, or its axes are not constant."""
    return _in_file_order(draft, operator) or _along_axes(draft, operator) or _by_bounds(draft, operator)


def _in_file_order(draft: LayoutDraft, operator: Operator) -> bool:
    kind, inputs, outputs = operator.kind, operator.inputs, operator.outputs
    if kind in _SAME_OPERANDS:
        draft.emit(_SAME_OPERANDS[kind], inputs, outputs)
    elif kind == "RESHAPE":
        target = {} if len(inputs) > 1 and inputs[1] >= 0 else {"shape": operator.option_list("NewShape")}
        draft.emit("Reshape", inputs, outputs, False, **target)
    elif kind == "SQUEEZE":
        draft.emit("Squeeze", inputs, outputs, axes=operator.option_list("SqueezeDims"))
    elif kind == "GATHER":
        draft.emit("Gather", inputs, outputs, axis=operator.option("Axis"), batch_dims=operator.option("BatchDims"))
    elif kind == "EMBEDDING_LOOKUP":
        draft.emit("Gather", inputs[::-1], outputs)
    elif kind == "ONE_HOT":
        draft.emit("OneHot", inputs[:3], outputs, axis=operator.option("Axis"))
    elif kind == "PACK":
        axis = operator.option("Axis")
        parts = [draft.add("Unsqueeze", [draft.read(index)], axes=[axis]) for index in inputs]
        draft.add("Concat", parts, [draft.write(outputs[0])], axis=axis)
    elif kind == "UNPACK":
        axis, results = operator.option("Axis"), [draft.write(index) for index in outputs]
        draft.add("Split", [draft.read(inputs[0])], [f"{name}:part" for name in results], axis=axis)
        for name in results:
            draft.add("Squeeze", [f"{name}:part"], [name], axes=[axis])
    else:
        return False
    return True


def _axis(axis: int, planar: bool) -> int:
    return TO_FILE_ORDER[axis] if planar else axis


def _along_axes(draft: LayoutDraft, operator: Operator) -> bool:
    kind, inputs, outputs = operator.kind, operator.inputs, operator.outputs
    if kind == "CONCATENATION":
        planar = draft.is_planar(inputs)
        draft.emit("Concat", inputs, outputs, planar, axis=_axis(operator.option("Axis"), planar))
        return True
    if kind not in (*_REDUCTIONS, "ARG_MAX", "ARG_MIN", "SPLIT", "SPLIT_V"):
        return False
    data, named = (inputs[1], draft.values(inputs[0])) if kind == "SPLIT" else (inputs[0], draft.values(inputs[-1]))
    if not named:
        return False
    planar = draft.is_planar([data])
    if kind in _REDUCTIONS:
        keep = operator.option("KeepDims")
        # Dropping axes leaves the same order in both layouts only if the channels or the whole plane go.
        planar = planar and (keep or 3 in (axes := {axis % 4 for axis in named}) or {1, 2} <= axes)
        draft.emit(_REDUCTIONS[kind], [data], outputs, planar, axes=[_axis(a, planar) for a in named], keepdims=keep)
    elif kind.startswith("ARG"):
        planar = planar and named[0] % 4 == 3
        op = "ArgMax" if kind == "ARG_MAX" else "ArgMin"
        draft.emit(op, [data], outputs, planar, axis=_axis(named[0], planar), keepdims=0, to=draft.dtype(outputs[0]))
    else:
        lengths = {"split": draft.values(inputs[1]) or []} if kind == "SPLIT_V" else {}
        draft.emit("Split", [data], outputs, planar, axis=_axis(named[0], planar), **lengths)
    return True


def _by_bounds(draft: LayoutDraft, operator: Operator) -> bool:
    kind, inputs, outputs = operator.kind, operator.inputs, operator.outputs
    moves = ("PAD", "PADV2", "MIRROR_PAD", "SLICE", "STRIDED_SLICE", "SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")
    if kind not in moves:
        return False
    bounds = [draft.values(index) or [] for index in inputs[1 : 2 if "PAD" in kind else 4]]
    if not all(bounds):
        return False
    planar = draft.is_planar(inputs[:1])
    if "PAD" in kind:
        order = TO_PLANAR if planar else range(len(bounds[0]) // 2)
        pads = [bounds[0][2 * axis + end] for end in (0, 1) for axis in order]
        draft.emit(
            "Pad", inputs[:1], outputs, planar, pads=pads, mode="reflect" if kind == "MIRROR_PAD" else "constant"
        )
    elif kind == "SLICE":
        ends = [_FAR if length < 0 else start + length for start, length in zip(*bounds, strict=True)]
        axes = [_axis(axis, planar) for axis in range(len(ends))]
        draft.emit("Slice", inputs[:1], outputs, planar, starts=bounds[0], ends=ends, axes=axes)
    elif kind == "STRIDED_SLICE":
        _strided_slice(draft, operator, bounds, planar)
    else:
        margins = [before + after for before, after in zip(bounds[1][::2], bounds[1][1::2], strict=True)]
        op = "SpaceToBatch" if kind == "SPACE_TO_BATCH_ND" else "BatchToSpace"
        draft.emit(op, inputs[:1], outputs, planar, blocks=bounds[0], margins=margins, first_axis=2 if planar else 1)
    return True


def _strided_slice(draft: LayoutDraft, operator: Operator, bounds: Sequence[list[int]], planar: bool) -> None:
    def masked(mask: str, position: int) -> bool:
        return bool(operator.option(f"{mask}Mask") >> position & 1)

    count, rank = len(bounds[0]), len(draft.shape(operator.inputs[0]))
    taken = []
    dropped: list[int] = []
    inserted: list[int] = []
    axis = 0
    for position, (start, end, step) in enumerate(zip(*bounds, strict=True)):
        if masked("Ellipsis", position):
            axis = rank - sum(not masked("NewAxis", later) for later in range(position + 1, count))
            continue
        if masked("NewAxis", position):
            inserted.append(axis - len(dropped) + len(inserted))
            continue
        far = _FAR if step > 0 else -_FAR
        if masked("ShrinkAxis", position):
            taken.append((start, start + 1 or _FAR, axis, 1))
            dropped.append(axis)
        else:
            end += start if operator.option("Offset") else 0
            taken.append(
                (-far if masked("Begin", position) else start, far if masked("End", position) else end, axis, step)
            )
        axis += 1
    planar = planar and not dropped and not inserted
    starts, ends, axes, steps = (list(column) for column in zip(*taken or [(0, _FAR, 0, 1)], strict=True))
    reshapes = [(op, named) for op, named in (("Squeeze", dropped), ("Unsqueeze", inserted)) if named]
    source, result = draft.read(operator.inputs[0], planar), [draft.write(operator.outputs[0], planar)]
    axes = [_axis(axis, planar) for axis in axes]
    name = draft.add("Slice", [source], [] if reshapes else result, starts=starts, ends=ends, axes=axes, steps=steps)
    for left, (op, named) in enumerate(reshapes, 1 - len(reshapes)):
        name = draft.add(op, [name], [] if left else result, axes=named)
