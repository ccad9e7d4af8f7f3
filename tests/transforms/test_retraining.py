"""Rewrites that change the values give the network that they describe, and it can be written and run."""

import numpy as np
import onnx
import pytest

from c7xsim.writers.onnx_model import to_onnx
from helpers import ids
from rewrite_networks import deconv, hard_swish_by_clip, resize
from rewriting import context_of, network, operators, read, rewritten, simulated, sites_in
from values import assert_same_values, run

SHAPE = (1, 4, 8, 8)


def gelu_by_tanh(net, x):
    cubic = net.Add(x, net.Mul(net.Pow(x, 3), 0.044715))
    return net.Mul(net.Mul(x, 0.5), net.Add(net.Tanh(net.Mul(cubic, 0.7978846)), 1))


def gelu_by_erf(net, x):
    return net.Mul(net.Mul(x, net.Add(net.Erf(net.Div(x, 2**0.5)), 1)), 0.5)


def squeeze_excite(net, x):
    return net.Mul(x, net.Sigmoid(net.conv(net.silu(net.conv(net.GlobalAveragePool(x), 4, 2)), 2, 4)))


def assert_becomes(proto, rewrite_id, wanted):
    assert_same_values(to_onnx(rewritten(proto, rewrite_id)), wanted)


def only_output(proto):
    (values,) = run(proto).values()
    return values


def ending_in(build, opset=20):
    """So that networks with other nodes have the same output name."""
    proto = network(build, *SHAPE, opset=opset)
    proto.graph.node[-1].output[0] = proto.graph.output[0].name = "output"
    return proto


@pytest.mark.parametrize(
    "activation",
    [
        lambda net, x: net.silu(x),
        lambda net, x: net.Mul(net.HardSigmoid(x), x),
        lambda net, x: net.Mul(x, net.Tanh(net.Softplus(x))),
        lambda net, x: net.LeakyRelu(x),
        lambda net, x: net.HardSwish(x),
        lambda net, x: net.Gelu(x),
        hard_swish_by_clip,
        gelu_by_tanh,
        gelu_by_erf,
    ],
)
def test_each_activation_becomes_one_relu(activation):
    proto = ending_in(lambda net, x: activation(net, net.Add(x, 0.5)))
    assert_becomes(proto, "relu-activations", ending_in(lambda net, x: net.Relu(net.Add(x, 0.5))))


@pytest.mark.parametrize(
    "build",
    [
        lambda net, x: net.Mul(x, net.Sigmoid(net.conv(x, 4, 4))),  # a gate with weights of its own
        lambda net, x: net.Pow(net.Mul(net.Sigmoid(x), 2), 2),  # YOLOv5's box sizes
        lambda net, x: (lambda doubled: net.Mul(doubled, doubled))(net.Mul(net.Sigmoid(x), 2)),
    ],
)
def test_other_products_are_no_activations(build):
    assert not sites_in(network(build, *SHAPE), "relu-activations")


@pytest.mark.parametrize("build", [gelu_by_tanh, lambda net, x: net.Gelu(x, approximate="tanh")])
def test_gelu_by_tanh_becomes_the_one_by_erf(build):
    proto = ending_in(build)
    assert_becomes(proto, "gelu-by-erf", ending_in(gelu_by_erf))
    assert np.abs(only_output(proto) - only_output(ending_in(gelu_by_erf))).max() < 0.001
    assert not sites_in(ending_in(gelu_by_erf), "gelu-by-erf")


@pytest.mark.parametrize(("side", "pad", "group"), [(2, 0, 1), (4, 1, 2)])
def test_a_deconvolution_becomes_a_resize_that_is_as_bright(side, pad, group):
    proto = network(lambda net, x: deconv(side, 2, pad, group)(net, net.Add(net.Mul(x, 0), 1)), *SHAPE)
    proto.graph.node[-1].op_type = "Identity"
    model = rewritten(proto, "deconv-as-resize")
    assert operators(model)[2:4] == ["Resize", "Conv"]
    before, after = (only_output(each)[..., 2:-2, 2:-2].mean(axis=(2, 3)) for each in (proto, to_onnx(model)))
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_align_corners_becomes_half_pixel():
    def sampled(coordinates):
        return ending_in(
            lambda net, x: resize(net, x, (4, 4), mode="linear", coordinate_transformation_mode=coordinates)
        )

    assert_becomes(sampled("align_corners"), "listed-sampling", sampled("half_pixel"))
    assert "resize-sampling" in ids(simulated(read(sampled("align_corners"))))
    assert "resize-sampling" not in ids(simulated(rewritten(sampled("align_corners"), "listed-sampling")))


def test_squeeze_and_excite_goes():
    proto = ending_in(lambda net, x: net.Relu(squeeze_excite(net, x)))
    assert_becomes(proto, "no-squeeze-excite", ending_in(lambda net, x: net.Relu(x)))


def test_a_gate_from_another_tensor_is_no_squeeze_and_excite():
    proto = network(lambda net, x: net.Mul(x, net.Sigmoid(net.GlobalAveragePool(net.input(*SHAPE)))), *SHAPE)
    assert not sites_in(proto, "no-squeeze-excite")


def test_channels_just_over_a_panel_are_cut_with_all_their_parameters():
    """With a panel of 8: 10 becomes 8, 14 stays, and so does the output's 11."""

    def build(net, x):
        def silenced(*shape):
            values = net.weights(*shape)
            values[8:] = 0
            return values

        narrow = net.Conv(x, net.weights(10, 4, 1, 1), net.weights(10))
        normed = net.BatchNormalization(narrow, *(abs(net.weights(10)) for _ in range(4)))
        mixed = net.Add(net.conv(normed, 10, 10, (3, 3), group=10, pads=[1] * 4), narrow)
        enlarged = resize(net, net.Mul(mixed, silenced(10, 1, 1)), sizes=[1, 10, 8, 8])
        return net.conv(net.Concat(enlarged, net.conv(x, 4, 14), axis=1), 24, 11)

    proto = network(build, *SHAPE)
    model = rewritten(proto, "panel-channels")
    graph = context_of(model).graph
    assert [graph.out_shape(node)[1] for node in graph.nodes if node.op == "Conv"] == [8, 8, 14, 11]
    written = to_onnx(model)
    onnx.checker.check_model(written, full_check=True)
    assert_same_values(written, proto)  # since the channels that went were multiplied by 0
