"""Compute the values of the operators that exporters apply to shapes and weights."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from c7xsim.graph.ir import Array, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.layout import permutation, slices

_ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "Add": np.add, "Sum": np.add, "Sub": np.subtract, "Mul": np.multiply, "Pow": np.float_power,
    "Div": np.true_divide, "FloorDiv": np.floor_divide, "Max": np.maximum, "Min": np.minimum,
    "And": np.logical_and, "Or": np.logical_or, "Xor": np.logical_xor, "Equal": np.equal, "NotEqual": np.not_equal,
    "Greater": np.greater, "GreaterOrEqual": np.greater_equal, "Less": np.less, "LessOrEqual": np.less_equal,
}  # fmt: skip
_UNARY: dict[str, Callable[..., Any]] = {
    "Neg": np.negative, "Abs": np.abs, "Floor": np.floor, "Ceil": np.ceil, "Round": np.round, "Sqrt": np.sqrt,
    "Not": np.logical_not, "Reciprocal": np.reciprocal, "Sign": np.sign, "Exp": np.exp, "Log": np.log,
}  # fmt: skip
_REDUCTIONS: dict[str, Callable[..., Any]] = {
    "ReduceProd": np.prod, "ReduceSum": np.sum, "ReduceMax": np.max, "ReduceMin": np.min, "ReduceMean": np.mean,
}  # fmt: skip
_SAME_VALUES = ("Identity", "Cast", "CastLike", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
_OTHERS = (
    "Shape", "Size", "Split", "Concat", "Gather", "Slice", "Transpose", "Where", "Mod", "Clip", "Expand", "Tile",
    "Range", "ConstantOfShape",
)  # fmt: skip
EVALUATED = frozenset({*_ELEMENTWISE, *_UNARY, *_REDUCTIONS, *_SAME_VALUES, *_OTHERS})


def evaluate(operation: Operation, outputs: list[Tensor]) -> list[Array]:
    """Compute the outputs of an operator in EVALUATED, whose inputs all have values."""
    with np.errstate(all="ignore"):
        arrays = []
        for result, output in zip(_results(operation, outputs), outputs, strict=True):
            arrays.append(np.asarray(result).astype(output.dtype).reshape(output.shape))
        return arrays


def _results(operation: Operation, outputs: list[Tensor]) -> list[Any]:
    op = operation.node.op
    if op == "Shape":
        return [operation.shape()[operation.attr("start", 0) : operation.attr("end")]]
    if op == "Size":
        return [operation.tensor().elements]
    values = [tensor.load() for tensor in operation.inputs if tensor]
    if op == "Split":
        axis = operation.axis(0)
        ends = np.cumsum([output.shape[axis] for output in outputs])
        return list(np.split(values[0], ends[:-1], axis))
    return [_single_result(operation, values, outputs[0])]


def _single_result(operation: Operation, values: list[Array], output: Tensor) -> Any:
    op = operation.node.op
    first = values[0]
    if op in _SAME_VALUES:
        return first
    if op in _ELEMENTWISE:
        return reduce(_ELEMENTWISE[op], values)
    if op in _UNARY:
        return _UNARY[op](first)
    if op in _REDUCTIONS:
        return _REDUCTIONS[op](first, axis=tuple(reduced_axes(operation)))
    match op:
        case "Concat":
            filled = [value for value in values if value.size]
            return np.concatenate(filled or values, operation.attr("axis", 1))
        case "Gather":
            return np.take(first, values[1], operation.axis(0))
        case "Slice":
            taken = slices(operation)
            return first[tuple(taken.get(axis, slice(None)) for axis in range(first.ndim))]
        case "Transpose":
            return first.transpose(permutation(operation))
        case "Where":
            return np.where(first, values[1], values[2])
        case "Mod":
            remainder = np.fmod if operation.attr("fmod") else np.mod
            return remainder(first, values[1])
        case "Clip":
            lowest = operation.numbers("min", 1) or [-np.inf]
            highest = operation.numbers("max", 2) or [np.inf]
            return np.clip(first, lowest[0], highest[0])
        case "Expand":
            return np.broadcast_to(first, output.shape)
        case "Tile":
            return np.tile(first, operation.required_ints("repeats", 1))
        case "Range":
            return first + np.arange(output.elements) * values[2]
        case "ConstantOfShape":
            fill = operation.attr("value")
            return np.full(output.shape, fill.load().reshape(()) if fill else 0)
    raise LookupError(op)
