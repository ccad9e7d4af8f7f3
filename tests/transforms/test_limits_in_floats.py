"""A rewrite that is exact on paper leaves alone the places where it is not exact in floats."""

import numpy as np
import onnx
import pytest

from c7xsim.fixing.proving.comparison import Runner
from c7xsim.writers.onnx_model import to_onnx
from rewrite_networks import END, guarded, resize
from rewriting import Net, network, operators, rewritten, sites_in

SHAPE = (1, 4, 8, 8)
LOWEST = np.finfo(np.float32).min
CAUSAL = np.tril(np.ones((8, 8), bool))


def mask_of(hidden, shown=CAUSAL):
    return np.where(shown, 0, hidden).astype(np.float32)


def masked(hidden):
    return lambda net, x: net.Add(x, mask_of(hidden))


def matches(rewrite_id, *stages, opset=13):
    def build(net, x):
        for stage in stages:
            x = stage(net, x)
        return x

    return bool(sites_in(network(build, *SHAPE, opset=opset), rewrite_id))


def halved_rows(net, x):
    return net.MaxPool(x, kernel_shape=[2, 1], strides=[2, 1])


BY_DIFFERENCE = [
    ("channel-extreme-by-halves", lambda net, x: net.ReduceMax(x, axes=[1])),
    ("corners-by-relu", lambda net, x: net.Max(x, net.Sigmoid(x))),
    ("row-pairs-as-channels", halved_rows),
]
BY_ZERO_WEIGHTS = [
    ("channel-pick-as-conv", lambda net, x: net.Slice(x, [0], [2], [1])),
    ("slice-as-conv", lambda net, x: net.Slice(x, [1], [END], [2])),
    ("max-pool-chain", lambda net, x: net.MaxPool(x, kernel_shape=[3, 3], strides=[3, 3])),
    ("channel-pick-into-conv", lambda net, x: net.conv(net.Slice(x, [0], [2], [1]), 2, 4)),
]
ROUNDING_OTHERWISE = [
    *BY_DIFFERENCE,
    ("division-as-product", lambda net, x: net.Div(x, 3)),
    ("channel-sum-as-conv", lambda net, x: net.ReduceMean(x, axes=[1])),
    ("average-pool-as-conv", lambda net, x: net.AveragePool(x, kernel_shape=[5, 5])),
    ("clip-from-zero", lambda net, x: net.Clip(x, 0.1, 5)),
    ("scale-before-offset", lambda net, x: net.Mul(net.Add(x, 0.1), 10)),
]


@pytest.mark.parametrize(("rewrite_id", "build"), BY_DIFFERENCE)
def test_a_maximum_is_not_made_of_differences_after_a_mask(rewrite_id, build):
    assert matches(rewrite_id, masked(-100), build)
    assert not matches(rewrite_id, masked(-1e4), build)
    assert not matches(rewrite_id, lambda net, x: net.Mul(x, -1e9), build)
    assert matches(rewrite_id, masked(-1e4), lambda net, x: net.Softmax(x), build)


@pytest.mark.parametrize(("rewrite_id", "build"), BY_ZERO_WEIGHTS)
def test_an_infinity_is_not_multiplied_by_a_weight_of_zero(rewrite_id, build):
    assert matches(rewrite_id, masked(-1e9), build)
    assert not matches(rewrite_id, masked(-np.inf), build)
    assert not matches(rewrite_id, lambda net, x: net.Log(x), build)
    assert not matches(rewrite_id, lambda net, x: net.Div(x, net.Relu(x)), build)
    assert matches(rewrite_id, lambda net, x: net.Div(x, net.Add(net.Relu(x), 1e-6)), build)


@pytest.mark.parametrize(("rewrite_id", "build"), ROUNDING_OTHERWISE)
def test_the_last_bit_is_kept_where_it_decides_a_step(rewrite_id, build):
    assert matches(rewrite_id, build, lambda net, x: net.Greater(x, 0.5))
    assert not matches(rewrite_id, build, lambda net, x: net.Floor(x))
    assert not matches(rewrite_id, build, lambda net, x: net.Equal(x, net.Relu(x)))
    assert not matches(rewrite_id, build, lambda net, x: net.Cast(x, to=onnx.TensorProto.INT64))


def test_a_divisor_needs_a_reciprocal_that_float32_holds():
    assert matches("division-as-product", lambda net, x: net.Floor(net.Div(x, 8)))
    assert not matches("division-as-product", lambda net, x: net.Div(x, 1e-40))
    assert not matches("division-as-product", lambda net, x: net.Div(x, mask_of(1)))


def test_a_clip_keeps_a_bound_just_below_zero():
    model = rewritten(network(lambda net, x: net.Clip(x, "", -1e-9), *SHAPE), "clip-from-zero")
    (got,) = Runner(to_onnx(model), model.outputs).run({"input0": np.ones(SHAPE)}).values()
    np.testing.assert_allclose(got, -1e-9, rtol=1e-5)


@pytest.mark.parametrize(("opset", "is_dropped"), [(11, False), (13, True)])
def test_a_softmax_over_several_axes_stays_before_an_argmax(opset, is_dropped):
    def build(net, x):
        return net.ArgMax(net.Softmax(x, axis=1), axis=1)

    assert matches("argmax-without-softmax", build, opset=opset) == is_dropped


@pytest.mark.parametrize("counts_padding", [0, 1])
def test_a_pool_wider_than_its_input_is_rewritten_only_if_its_divisor_is_defined(counts_padding):
    def build(net, x):
        return net.AveragePool(x, kernel_shape=[9, 4], strides=[6, 4], count_include_pad=counts_padding)

    assert matches("average-pool-as-conv", build) != counts_padding


@pytest.mark.parametrize(("stride", "is_defined"), [(3, True), (4, False)])
def test_a_pool_whose_same_padding_is_negative_is_left_alone(stride, is_defined):
    def build(net, x):
        return net.AveragePool(x, kernel_shape=[2, 2], strides=[stride] * 2, auto_pad="SAME_UPPER")

    assert matches("average-pool-as-conv", build) == is_defined


def test_a_cubic_resize_of_a_mask_is_left_alone():
    def build(net, x):
        return resize(net, x, (2, 2), mode="cubic")

    assert matches("resize-as-matmul", build) and not matches("resize-as-matmul", masked(-1e9), build)


def attention(net, x):
    return guarded(net, net.Softmax(x, axis=-1))


@pytest.mark.parametrize(
    ("masking", "is_exact"),
    [
        (masked(LOWEST), True),
        (masked(-np.inf), True),
        (lambda net, x: net.Where(CAUSAL, x, -np.inf), True),
        (lambda net, x: net.Where(net.Greater(x, 0), x, LOWEST), True),
        (lambda net, x: attention(net, net.Where(net.Greater(x, 0), x, -np.inf)), True),
        (lambda net, x: net.Add(x, mask_of(-np.inf, np.tril(CAUSAL, -1))), False),
        (lambda net, x: net.Where(net.Greater(x, 0), x, -np.inf), False),
        (lambda net, x: net.Add(net.Add(x, mask_of(LOWEST, ~CAUSAL)), mask_of(LOWEST, ~CAUSAL)), False),
        (lambda net, x: net.Div(x, net.ReduceL2(x, axes=[3])), False),
    ],
)
def test_the_guard_against_nan_goes_only_if_no_row_can_be_wholly_masked(masking, is_exact):
    assert matches("nan-guard", masking, attention) == is_exact


def test_the_guard_stays_if_the_application_gives_the_mask():
    net = Net(13)
    query, key, mask = (net.input(*SHAPE) for _ in range(3))
    scores = net.MatMul(query, key)
    assert len(sites_in(net.model(attention(net, scores), mask), "nan-guard")) == 1
    assert not sites_in(net.model(attention(net, net.Add(scores, mask))), "nan-guard")


def test_a_mask_that_hides_nothing_is_removed():
    proto = network(lambda net, x: net.Relu(net.Add(x, net.Where(np.ones((8, 8), bool), 0.0, LOWEST))), *SHAPE)
    assert operators(rewritten(proto, "no-ops")) == ["Relu"]
