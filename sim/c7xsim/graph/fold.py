"""Values of small constant expressions: the shape arithmetic that exporters leave in a graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c7xsim.base.units import ELEMENT_BITS
from c7xsim.graph.ir import Tensor, constant_of
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.layout import permutation, slices

Array = NDArray[Any]
LARGEST_FOLDED = 4096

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
_FOLDABLE = {*_ELEMENTWISE, *_UNARY, *_REDUCTIONS, *_SAME_VALUES, *_OTHERS}


@dataclass(frozen=True)
class Folded:
    """One output of a node whose inputs are all constant, worked out when it is asked for."""

    operation: Operation
    outputs: list[Tensor]
    index: int

    def exist(self) -> bool:
        return all(tensor.has_values for tensor in self.operation.inputs if tensor)

    def load(self) -> Array:
        loaded = [tensor and constant_of(tensor.load()) for tensor in self.operation.inputs]
        results = _evaluate(Operation(self.operation.node, loaded), self.outputs)
        assert results is not None
        return np.asarray(results[self.index])


def folded(operation: Operation, outputs: list[Tensor]) -> list[Tensor]:
    """The outputs as constants, with their values where those are small and can be worked out."""
    values = None
    if all(out.elements <= LARGEST_FOLDED and out.dtype in ELEMENT_BITS and out.dtype != "bfloat16" for out in outputs):
        with np.errstate(all="ignore"):
            results = _evaluate(operation, outputs)
            if results is not None:
                pairs = zip(results, outputs, strict=False)
                values = [np.asarray(result).astype(out.dtype).reshape(out.shape) for result, out in pairs]
    constants = []
    for index, out in enumerate(outputs):
        if values:
            constants.append(Tensor(out.shape, out.dtype, True, values[index]))
        elif operation.node.op in _FOLDABLE:
            constants.append(Tensor(out.shape, out.dtype, True, weights=Folded(operation, outputs, index)))
        else:
            constants.append(Tensor(out.shape, out.dtype, True))
    return constants


def _evaluate(operation: Operation, outputs: list[Tensor]) -> list[Any] | None:
    op = operation.node.op
    if op == "Shape":
        return [operation.shape()[operation.attr("start", 0) : operation.attr("end")]]
    if op == "Size":
        return [operation.tensor().elements]
    given = [tensor for tensor in operation.inputs if tensor]
    values = [tensor.value for tensor in given if tensor.value is not None]
    if not values or len(values) < len(given):
        return None
    if op == "Split":
        axis = operation.axis(0)
        return list(np.split(values[0], np.cumsum([out.shape[axis] for out in outputs[:-1]]), axis))
    result = _single_result(operation, values, outputs[0])
    return None if result is None else [result]


def _single_result(operation: Operation, values: list[Array], output: Tensor) -> Any:
    op, first = operation.node.op, values[0]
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
            return np.concatenate([value for value in values if value.size] or values, operation.attr("axis", 1))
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
            return (np.fmod if operation.attr("fmod") else np.mod)(first, values[1])
        case "Clip":
            return np.clip(
                first, (operation.numbers("min", 1) or [-np.inf])[0], (operation.numbers("max", 2) or [np.inf])[0]
            )
        case "Expand":
            return np.broadcast_to(first, output.shape)
        case "Tile":
            return np.tile(first, operation.required_ints("repeats", 1))
        case "Range":
            return first + np.arange(output.elements) * values[2]
        case "ConstantOfShape":
            fill = operation.attr("value")
            return np.full(output.shape, 0 if fill is None else fill.value.reshape(()))
    return None
