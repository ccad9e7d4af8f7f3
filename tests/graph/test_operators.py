"""The table of operators: each one that has a kernel can be lowered, planned and timed."""

import pytest

from c7xsim.graph.operators import OPERATORS, by_name
from c7xsim.graph.shapes import arithmetic
from c7xsim.targets import kernels
from helpers import run_built

SHAPE = (1, 16, 8, 8)
WINDOW = {"kernel_shape": [3, 3], "pads": [1] * 4}
ALONG_HEIGHT = {"axes": [2], "keepdims": 1}
BLOCKS = {"blocks": [2, 2], "margins": [0, 0], "first_axis": 2}

# How to call an operator on `x`, where one input, or two like ones, will not do.
FORMS = {
    "Conv": lambda net, x: net.conv(x, 8, 3),
    "ConvTranspose": lambda net, x: net.op("ConvTranspose", x, net.weights(16, 8, 4, 4), strides=[2, 2], pads=[1] * 4),
    "Dense": lambda net, x: net.op("Dense", x, net.weights(10, 1024)),
    "Gemm": lambda net, x: net.classifier(x, 10),
    "MatMul": lambda net, x: net.op("MatMul", x, net.weights(8, 4)),
    "Clip": lambda net, x: net.op("Clip", x, min=0.0, max=6.0),
    "PRelu": lambda net, x: net.op("PRelu", x, net.weights(16, 1, 1)),
    "Pow": lambda net, x: net.op("Pow", x, net.scalar(2)),
    "Where": lambda net, x: net.op("Where", net.op("Less", x, x), x, x),
    "AveragePool": lambda net, x: net.op("AveragePool", x, **WINDOW),
    "MaxPool": lambda net, x: net.op("MaxPool", x, **WINDOW),
    "Resize": lambda net, x: net.upsample(x, 2),
    "Softmax": lambda net, x: net.op("Softmax", x, axis=-1),
    "ArgMax": lambda net, x: net.op("ArgMax", x, axis=1),
    "ArgMin": lambda net, x: net.op("ArgMin", x, axis=1),
    "Concat": lambda net, x: net.concat(x, x),
    "Crop": lambda net, x: net.op("Crop", x, net.max_pool(x, 3, 2)),
    "Gather": lambda net, x: net.op("Gather", x, net.weights(4), axis=1),
    "Slice": lambda net, x: net.op("Slice", x, starts=[0], ends=[8], axes=[1]),
    "Split": lambda net, x: net.op("Split", x, axis=1),
    "Pad": lambda net, x: net.op("Pad", x, pads=[0, 0, 1, 1] * 2),
    "Expand": lambda net, x: net.op("Expand", net.op("GlobalAveragePool", x), shape=list(SHAPE)),
    "Tile": lambda net, x: net.op("Tile", x, repeats=[1, 1, 2, 2]),
    "Reshape": lambda net, x: net.op("Reshape", x, shape=[1, 16, 64]),
    "Unsqueeze": lambda net, x: net.op("Unsqueeze", x, axes=[0]),
    "Transpose": lambda net, x: net.op("Transpose", x, perm=[0, 2, 3, 1]),
    "DepthToSpace": lambda net, x: net.op("DepthToSpace", net.conv(x, 16), blocksize=2, mode="CRD"),
    "SpaceToDepth": lambda net, x: net.op("SpaceToDepth", x, blocksize=2),
    "SpaceToBatch": lambda net, x: net.op("SpaceToBatch", x, **BLOCKS),
    "BatchToSpace": lambda net, x: net.op("BatchToSpace", net.op("SpaceToBatch", x, **BLOCKS), **BLOCKS),
    "Detection": lambda net, x: net.op("Detection", x, results=[((100, 6), "float32")]),
}


def applied(operator, net, x):
    if operator.name in FORMS:
        return FORMS[operator.name](net, x)
    if operator.shape_rule in (arithmetic.elementwise, arithmetic.comparison):
        return net.op(operator.name, x, net.op("Relu", x))
    if operator.shape_rule is arithmetic.reduce:
        return net.op(operator.name, x, **ALONG_HEIGHT)
    return net.op(operator.name, x)


def offloadable():
    """Patterns have no shape rule, since no file holds one; the compiler's tests make them."""
    for operator in OPERATORS.values():
        if operator.kernel is not kernels.ARM and operator.first_listed and operator.shape_rule:
            yield pytest.param(operator, id=operator.name)


@pytest.mark.parametrize("operator", list(offloadable()))
def test_operator_with_a_kernel_is_timed_on_the_c7x(operator):
    result = run_built(lambda net, x: applied(operator, net, net.conv(x, 16)), SHAPE, device="am68a", sdk="11.2.1")
    assert {layer.unit for layer in result.layers} <= {"mma", "c7x", "dma"}
    assert result.cycles > 0 and result.nodes.offloaded == result.nodes.total


def test_operators_of_the_mma_count_their_macs():
    for operator in OPERATORS.values():
        if operator.kernel in (kernels.DENSE, kernels.MATMUL):
            assert operator.mac_formula.in_macs, operator.name


def test_a_second_row_for_an_operator_raises():
    with pytest.raises(ValueError, match="LRN has two rows"):
        by_name([OPERATORS["LRN"], OPERATORS["Conv"], OPERATORS["LRN"]])
