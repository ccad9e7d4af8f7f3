"""Formulas for the multiply-accumulates (MACs) of each operator that multiplies matrices."""

from collections.abc import Callable
from math import prod

from msgspec import Struct

from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.matrices import einsum_sides
from c7xsim.graph.shapes.windows import weights_shape


class MacFormula(Struct, frozen=True):
    """Says how to count one operator's MACs."""

    formula: Callable[[Operation, int], int]  # of the operation and its output's elements
    in_macs: bool  # published MAC counts include it


def _convolution(operation: Operation, output_elements: int) -> int:
    return output_elements * prod(weights_shape(operation)[1:])


def _deconvolution(operation: Operation, _: int) -> int:
    return operation.tensor().elements * prod(operation.shape(1)[1:])


def _gemm(operation: Operation, output_elements: int) -> int:
    inner_axis = 0 if operation.attr("transA") else -1
    return output_elements * operation.shape()[inner_axis]


def _matmul(operation: Operation, output_elements: int) -> int:
    return output_elements * operation.shape()[-1]


def _dense(operation: Operation, output_elements: int) -> int:
    return output_elements * operation.shape(1)[1]


def _einsum(operation: Operation, _: int) -> int:
    sides, _output = einsum_sides(operation)
    return prod(sides.values())


def _recurrent(operation: Operation, _: int) -> int:
    steps = prod(operation.shape()[:2])
    return steps * (operation.tensor(1).elements + operation.tensor(2).elements)


def _attention(operation: Operation, _: int) -> int:
    return 2 * operation.tensor().elements * operation.shape(1)[-2]


CONVOLUTION = MacFormula(_convolution, in_macs=True)
DECONVOLUTION = MacFormula(_deconvolution, in_macs=True)
GEMM = MacFormula(_gemm, in_macs=True)
MATMUL = MacFormula(_matmul, in_macs=True)
DENSE = MacFormula(_dense, in_macs=True)
EINSUM = MacFormula(_einsum, in_macs=False)
RECURRENT = MacFormula(_recurrent, in_macs=False)
ATTENTION = MacFormula(_attention, in_macs=False)
