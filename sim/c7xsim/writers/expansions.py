"""Build the operators that newer opsets added out of older ones, as ONNX's specification defines them."""

from collections.abc import Callable
from math import pi, sqrt

import numpy as np

from c7xsim.graph.ir import Array, Tensor, constant_of
from c7xsim.graph.shapes.arithmetic import DEFAULT_EPSILON
from c7xsim.graph.weights import derived
from c7xsim.writers.spelling import Spelling

Expansion = Callable[[Spelling], None]
EXPANSIONS: dict[str, Expansion] = {}
GELU_CUBIC_TERM = 0.044715  # only GELU by tanh has this coefficient


def _before(opset: int, *ops: str) -> Callable[[Expansion], Expansion]:
    """Register an expansion for the opsets before the one that brought the operator."""

    def register(expand: Expansion) -> Expansion:
        def if_lacking(spelling: Spelling) -> None:
            if spelling.opset < opset:
                expand(spelling)

        EXPANSIONS.update(dict.fromkeys(ops, if_lacking))
        return expand

    return register


@_before(12, "GreaterOrEqual", "LessOrEqual")
def _or_equal(spelling: Spelling) -> None:
    strictly = spelling.step(spelling.node.op.removesuffix("OrEqual"), *spelling.node.inputs)
    spelling.finish("Or", strictly, spelling.step("Equal", *spelling.node.inputs))


@_before(14, "HardSwish")
def _hard_swish(spelling: Spelling) -> None:
    gate = spelling.step("HardSigmoid", spelling.source, alpha=1 / 6, beta=0.5)
    spelling.finish("Mul", spelling.source, gate)


@_before(15, "CastLike")
def _cast_like(spelling: Spelling) -> None:
    spelling.finish("Cast", spelling.source, to=spelling.operation.tensor(1).dtype)


@_before(17, "LayerNormalization")
def _layer_norm(spelling: Spelling) -> None:
    mean = spelling.step("ReduceMean", spelling.source, axes=_normalised_axes(spelling))
    normalised = _over_root_mean_square(spelling, spelling.step("Sub", spelling.source, mean))
    if not spelling.operation.has(2):
        spelling.finish("Mul", normalised, spelling.node.inputs[1])
        return
    scaled = spelling.step("Mul", normalised, spelling.node.inputs[1])
    spelling.finish("Add", scaled, spelling.node.inputs[2])


@_before(23, "RMSNormalization")
def _rms_norm(spelling: Spelling) -> None:
    spelling.finish("Mul", _over_root_mean_square(spelling, spelling.source), spelling.node.inputs[1])


def _normalised_axes(spelling: Spelling) -> list[int]:
    rank = len(spelling.operation.shape())
    return list(range(spelling.operation.axis(-1) - rank, 0))


def _over_root_mean_square(spelling: Spelling, name: str) -> str:
    """Divide a tensor by its root mean square, in the form that PyTorch exports and TIDL recognises."""
    squared = spelling.step("Pow", name, spelling.scalar(2))
    mean_square = spelling.step("ReduceMean", squared, axes=_normalised_axes(spelling))
    epsilon = spelling.scalar(spelling.operation.attr("epsilon", DEFAULT_EPSILON))
    root = spelling.step("Sqrt", spelling.step("Add", mean_square, epsilon))
    return spelling.step("Div", name, root)


@_before(18, "Mish")
def _mish(spelling: Spelling) -> None:
    gate = spelling.step("Tanh", spelling.step("Softplus", spelling.source))
    spelling.finish("Mul", spelling.source, gate)


@_before(20, "Gelu")
def _gelu(spelling: Spelling) -> None:
    x = spelling.source
    if spelling.operation.attr("approximate") == "tanh":
        cube = spelling.step("Pow", x, spelling.scalar(3))
        cubic = spelling.step("Add", x, spelling.step("Mul", cube, spelling.scalar(GELU_CUBIC_TERM)))
        curve = spelling.step("Tanh", spelling.step("Mul", cubic, spelling.scalar(sqrt(2 / pi))))
    else:
        curve = spelling.step("Erf", spelling.step("Div", x, spelling.scalar(sqrt(2))))
    gate = spelling.step("Add", curve, spelling.scalar(1))
    spelling.finish("Mul", spelling.step("Mul", x, gate), spelling.scalar(0.5))


@_before(24, "Swish")
def _swish(spelling: Spelling) -> None:
    scaled = spelling.source
    alpha = spelling.operation.attr("alpha", 1.0)
    if alpha != 1:
        scaled = spelling.step("Mul", scaled, spelling.scalar(alpha))
    spelling.finish("Mul", spelling.source, spelling.step("Sigmoid", scaled))


def _group_norm(spelling: Spelling) -> None:
    """Expand GroupNormalization, which scales each group in opset 18 (now withdrawn) and each channel from 21."""
    if min(spelling.opset, spelling.file_opset) >= 21:
        return
    operation = spelling.operation
    shape = spelling.fixed_shape(spelling.source)
    groups = operation.attr("num_groups")
    dtype = operation.tensor().dtype
    ones = spelling.constant(constant_of(np.ones(groups, dtype)))
    zeros = spelling.constant(constant_of(np.zeros(groups, dtype)))
    epsilon = operation.attr("epsilon", DEFAULT_EPSILON)

    grouped = spelling.step("Reshape", spelling.source, shape=[shape[0], groups, -1])
    normalised = spelling.step("InstanceNormalization", grouped, ones, zeros, epsilon=epsilon)
    restored = spelling.step("Reshape", normalised, shape=list(shape))
    scaled = spelling.step("Mul", restored, spelling.constant(_for_each_channel(operation.tensor(1), shape)))
    spelling.finish("Add", scaled, spelling.constant(_for_each_channel(operation.tensor(2), shape)))


def _for_each_channel(vector: Tensor, shape: tuple[int, ...]) -> Tensor:
    channels = shape[1]
    column = (channels,) + (1,) * len(shape[2:])
    return derived(column, vector.dtype, _repeated, vector, times=channels // vector.elements)


def _repeated(values: Array, times: int) -> Array:
    return values.repeat(times)


EXPANSIONS["GroupNormalization"] = _group_norm
