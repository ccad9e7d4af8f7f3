"""Evening out channels brings signal back, and changes no float result."""

import numpy as np
import pytest

from c7xsim import pipeline
from c7xsim.quantisation.equalising import equalise
from c7xsim.quantisation.study import signal_db
from c7xsim.writers.onnx_model import to_onnx
from helpers import node, onnx_model
from planted import (
    SHAPE,
    arrays,
    chain,
    chain_weights,
    conv,
    filters,
    frames_of,
    outputs_of,
    request_for,
    with_loud_channel,
    with_loud_weights,
)

LOUD = np.array([200.0, *[1] * 15])
BY_FILTER = LOUD[:, None, None, None]
BY_INPUT = LOUD[:, None, None]


def matrix(rows, columns, seed=0):
    return np.random.default_rng(seed).standard_normal((rows, columns)) / rows**0.5


def residual():
    weights = {"w0": filters(16, 3) * BY_FILTER, "w1": filters(16, 16, seed=1) / BY_INPUT, "b2": LOUD / 4}
    weights |= {"w2": filters(16, 16, seed=2) * BY_FILTER, "fc": matrix(16, 10).T / LOUD}
    nodes = [
        conv("stem", "x", "w0"),
        node("MaxPool", "stem", "pooled", kernel_shape=[2, 2], strides=[2, 2]),
        conv("inner", "pooled", "w1"),
        conv("branch", "inner", "w2 b2"),
        node("Add", "pooled branch", "sum"),
        node("Relu", "sum", "active"),
        node("GlobalAveragePool", "active", "mean"),
        node("Flatten", "mean", "flat"),
        node("Gemm", "flat fc", "out", transB=1),
    ]
    return onnx_model(nodes, {"x": SHAPE}, ["out"], weights)


def normalised_and_grouped():
    weights = {"w0": filters(16, 3), "gamma": LOUD, "zero": np.zeros(16) + 0.1, "one": np.ones(16)}
    weights["w1"] = filters(8, 4, seed=1)
    weights["w1"][:2, 0] /= 200
    weights["pads"] = np.array([0, 0, 1, 1, 0, 0, 1, 1])
    nodes = [
        conv("stem", "x", "w0"),
        node("BatchNormalization", "stem gamma zero zero one", "norm"),
        node("LeakyRelu", "norm", "active"),
        node("Pad", "active pads", "padded"),
        conv("out", "padded", "w1", group=4, pads=[0] * 4),
    ]
    return onnx_model(nodes, {"x": SHAPE}, ["out"], weights)


def deconvolutions():
    weights = {"w0": filters(3, 16, 2) * BY_INPUT, "w1": filters(16, 4, 2, seed=1) / BY_FILTER}
    weights["w2"] = filters(8, 8, seed=2)
    weights["w1"][:8, 1] *= 200  # the first group's second channel
    weights["w2"][:, 1] /= 200
    nodes = [
        node("ConvTranspose", "x w0", "grown", strides=[2, 2]),
        node("Relu", "grown", "active"),
        node("ConvTranspose", "active w1", "larger", strides=[2, 2], group=2),
        conv("out", "larger", "w2"),
    ]
    return onnx_model(nodes, {"x": SHAPE}, ["out"], weights)


def layer_norm_before_two_products():
    weights = {"gamma": LOUD, "beta": LOUD / 8, "shift": LOUD / 4, "q": matrix(16, 16) / LOUD[:, None]}
    nodes = [
        node("LayerNormalization", "x gamma beta", "unshifted"),
        node("Add", "unshifted shift", "norm"),
        node("MatMul", "norm q", "first"),
        node("MatMul", "norm q", "second"),
        node("Add", "first second", "out"),
    ]
    return onnx_model(nodes, {"x": SHAPE}, ["out"], weights, opset=17)


@pytest.mark.parametrize(
    ("build", "device"),
    [
        (lambda: chain(with_loud_channel(chain_weights(), 1)), "am68a"),
        (lambda: chain(with_loud_weights(chain_weights(), 2)), "tda4vm"),
        (residual, "am68a"),
        (normalised_and_grouped, "tda4vm"),
        (deconvolutions, "am68a"),
        (layer_norm_before_two_products, "am68a"),
    ],
)
def test_it_brings_the_signal_back_at_no_cost(build, device):
    model = build()
    before = request_for(model, device=device)
    equalised = equalise(before, frames_of())
    after = before.with_model(equalised.model)
    assert np.array_equal(outputs_of(to_onnx(equalised.model)), outputs_of(model))
    assert signal_db(after, frames_of()) > signal_db(before, frames_of()) + 10
    assert pipeline.simulate(after).cycles == pipeline.simulate(before).cycles


def test_it_names_the_nodes_that_it_changed():
    request = request_for(chain(with_loud_channel(chain_weights(), 1)))
    assert equalise(request, frames_of()).nodes == ("conv1", "conv2")


@pytest.mark.parametrize("activation", ["Sigmoid", "Tanh", "Elu"])
def test_it_stops_at_an_activation_that_does_not_allow_it(activation):
    assert equalise(request_for(chain(with_loud_channel(chain_weights(), 1), activation)), frames_of()) is None


def test_it_leaves_an_output_and_a_sound_network_alone():
    model = chain(with_loud_channel(chain_weights(), 1))
    model.graph.output.add().name = "act1"
    assert equalise(request_for(model), frames_of()) is None
    assert equalise(request_for(chain()), frames_of()) is None


@pytest.mark.parametrize(("loud_turn", "is_equalised"), [(0, True), (1, False)])
def test_it_learns_nothing_from_the_frames_that_measure(loud_turn, is_equalised):
    weights = {"w0": np.eye(3)[:, :, None, None] * np.ones((3, 3)), "w1": filters(16, 3)}
    values = arrays(12)
    for frame in values[loud_turn::2]:
        frame[:, 0] *= 1000
    weights["w1"][:, 0] /= 4
    assert bool(equalise(request_for(chain(weights)), frames_of(values))) == is_equalised
