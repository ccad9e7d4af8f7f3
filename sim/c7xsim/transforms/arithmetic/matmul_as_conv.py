"""A product with a constant matrix is a 1x1 convolution, with each row as a pixel."""

from math import prod

import numpy as np

from c7xsim.graph.ir import Array, Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_CHANNELS_FIRST = (0, 3, 1, 2)
_CHANNELS_LAST = (0, 2, 3, 1)


@at_each("MatMul", "Gemm")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    matrix = operation.tensor(1)
    if patch.graph.variable_inputs(patch.node) != [patch.source] or len(matrix.shape) > 2 or operation.attr("transA"):
        return None
    *rows, inner = patch.in_shape
    outputs = matrix.elements // inner
    settings = {"is_by_rows": bool(operation.attr("transB")), "factor": operation.attr("alpha", 1)}
    weights = derived((outputs, inner, 1, 1), "float32", _by_output, matrix, **settings)
    convolution = Convolution(weights, _bias(patch, outputs))

    frames = patch.graph.tensors[patch.graph.inputs[0]].shape[0]
    if prod(rows) == frames:
        pixels = patch.reshape(patch.source, (frames, inner, 1, 1))
        return patch.site(patch.reshape(convolution.add_to(patch, pixels), patch.out_shape))
    planar = patch.in_shape if len(rows) == 3 else (1, 1, prod(rows), inner)
    pixels = patch.transpose(patch.reshape(patch.source, planar), _CHANNELS_FIRST)
    result = patch.transpose(convolution.add_to(patch, pixels), _CHANNELS_LAST)
    return patch.site(patch.reshape(result, patch.out_shape))


def _bias(patch: Patch, outputs: int) -> Tensor | None:
    if not patch.operation.has(2):
        return None
    bias = patch.operation.tensor(2)
    if prod(bias.shape[:-1]) > 1:  # it differs between the rows
        raise NoMatchError
    return derived(
        (outputs,), "float32", _for_each_output, bias, outputs=outputs, factor=patch.operation.attr("beta", 1)
    )


def _by_output(matrix: Array, is_by_rows: bool, factor: float) -> Array:
    return (matrix if is_by_rows else matrix.T) * factor


def _for_each_output(bias: Array, outputs: int, factor: float) -> Array:
    return np.broadcast_to(bias.reshape(-1) * factor, outputs)


REWRITE = Rewrite(
    id="matmul-as-conv",
    description="Replace each MatMul or Gemm with constant weights by a 1x1 convolution",
    matches="A MatMul or Gemm of a variable with a constant matrix or vector.",
    ensures="A 1x1 convolution between Reshapes, and Transposes if a frame has several rows.",
    keeps_result=True,
    cures=("operator-too-new", "fc-input", "fc-size", "gemm-options", "matmul-rank"),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(TiRule("convert_matmul_to_conv_1x1s1", on_by_default=False, takes=is_a("MatMul")),),
)
