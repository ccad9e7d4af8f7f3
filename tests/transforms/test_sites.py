"""What holds for every rewrite: how sites are found and combined, and what they leave alone."""

import pickle

import numpy as np
import onnx
import pytest

from c7xsim.compiler.rules import RULES
from c7xsim.diagnostics.field_reports import REPORTS
from c7xsim.findings.finding import catalogue
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Tensor
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.catalogue import REWRITES, rewrite_named
from c7xsim.transforms.magnitudes import WEIGHTED_OPS
from c7xsim.writers.onnx_model import to_onnx
from rewrite_cases import CASES
from rewrite_networks import END, NEAREST, c2f, conv, focus, pool, pyramid, resize
from rewriting import context_of, network, operators, read, rewritten, sites_in
from values import assert_same_values

SHAPE = (1, 4, 8, 8)
OF_THE_FILE = {"float32-weights", "ir-version", "opset", "node-order", "inner-shapes"}


def test_every_rewrite_that_keeps_the_result_has_a_case():
    exact = {rewrite.id for rewrite in REWRITES if rewrite.keeps_result}
    assert {case.rewrite for case in CASES} == exact - OF_THE_FILE


def test_every_cure_names_a_finding():
    known = {entry.id for entry in (*RULES, *REPORTS, *catalogue())}
    assert {name for rewrite in REWRITES for name in rewrite.cures} <= known


def test_rewriting_loads_no_weights_and_the_result_can_be_sent_to_a_worker(monkeypatch):
    loaded = []
    load = Tensor.load
    monkeypatch.setattr(Tensor, "load", lambda tensor: loaded.append(tensor) or load(tensor))
    for case in CASES:
        context = context_of(read(case.proto))
        model = apply_sites(context, rewrite_named(case.rewrite).sites(context)).model
        for version in (context.model, model):
            names = [name for node in version.nodes if node.op in WEIGHTED_OPS for name in node.inputs]
            assert not any(version.constants.get(name) in loaded for name in names), case
        assert operators(pickle.loads(pickle.dumps(model))) == operators(model)


def test_a_site_says_when_its_weights_are_missing():
    proto = network(focus, *SHAPE)
    for tensor in proto.graph.initializer:
        if len(tensor.dims) == 4:
            onnx.external_data_helper.set_external_data(tensor, "absent.bin")
            tensor.ClearField("raw_data")
    assert [site.lacks_weights for site in sites_in(proto, "focus-into-conv")] == [True]
    assert [site.lacks_weights for site in sites_in(proto, "space-to-depth-as-conv")] == [False]


def test_only_the_chosen_sites_change_and_they_keep_their_names():
    proto = network(pyramid, *SHAPE)
    context = context_of(read(proto))
    result = apply_sites(context, rewrite_named("max-pool-chain").sites(context)[1:2])
    assert result.nodes == ("maxpool1",)
    new = [node for node in result.model.nodes if node.sources == ("maxpool1",)]
    assert len({node.name for node in new}) == 4
    assert (new[-1].name, new[-1].outputs) == ("maxpool1", ("maxpool1_out0",))
    assert len(result.model.nodes) == len(proto.graph.node) + 3


@pytest.mark.parametrize("build", [c2f, focus, pyramid])
@pytest.mark.parametrize("order", [1, -1])
def test_the_sites_of_all_rewrites_can_be_applied_at_once(build, order):
    proto = network(build, *SHAPE)
    context = context_of(read(proto))
    sites = [site for rewrite in REWRITES[::order] if rewrite.keeps_result for site in rewrite.sites(context)]
    assert_same_values(to_onnx(apply_sites(context, sites).model), proto)


def test_of_two_sites_at_one_node_the_first_is_applied():
    context = context_of(read(network(pool("AveragePool", [4, 4], [4, 4]), *SHAPE)))
    (chain,) = rewrite_named("average-pool-chain").sites(context)
    (convolution,) = rewrite_named("average-pool-as-conv").sites(context)
    result = apply_sites(context, [chain, convolution])
    assert result.sites == (chain,)
    assert operators(result.model) == ["AveragePool", "AveragePool"]


def test_parallel_pool_chains_share_their_pools():
    model = rewritten(network(pyramid, *SHAPE), "max-pool-chain", "twin-nodes")
    assert operators(model).count("MaxPool") == 6


@pytest.mark.parametrize(
    ("build", "rewrite_id"),
    [
        (pyramid, "max-pool-chain"),
        (focus, "focus-into-conv"),
        (c2f, "rejoined-split"),
        (lambda net, x: net.Softmax(x, axis=1), "softmax-on-height"),
        (lambda net, x: net.Softmax(x, axis=1), "softmax-on-width"),
    ],
)
def test_a_rewritten_model_takes_another_size(build, rewrite_id):
    model = rewritten(network(build, *SHAPE, opset=13 if "softmax" in rewrite_id else 11), rewrite_id)
    resized = infer(model, {"input0": (1, 4, 12, 20)}, context_of(model).graph)
    assert_same_values(to_onnx(model, resized), network(build, 1, 4, 12, 20, opset=model.opset))


def test_a_tensor_that_only_a_shape_node_reads_may_go():
    def build(net, x):
        shuffled = net.shuffle(x, 2, 4, 8, 8)
        return net.Reshape(net.conv(shuffled, 4, 4), net.Shape(shuffled))

    proto = network(build, *SHAPE)
    model = rewritten(proto, "channel-pick-into-conv")
    assert operators(model) == ["Conv", "Reshape"]
    assert_same_values(to_onnx(model), proto)


def quantised_conv(net, x):
    return net.Conv(x, net.DequantizeLinear(np.ones((4, 4, 2, 2), np.int8), 0.1))


def after_non_zero(net, x):
    return net.Neg(net.Cast(net.NonZero(x), to=onnx.TensorProto.FLOAT))


def padded_pool_of_conv(net, x):
    return pool("AveragePool", [3, 3], [2, 2], 1, count_include_pad=1)(net, net.conv(x, 4, 4))


def split_of_an_output(net, x):
    """The whole convolution would have to stay, beside its pieces."""
    features = net.conv(x, 4, 4)
    return [features, *net.Split(net.Relu(features), axis=1, outputs=2)]


NEAR_MISSES = [
    ("split-into-convs", split_of_an_output),
    ("odd-kernel", quantised_conv),
    ("subtraction-as-sum", after_non_zero),
    ("division-as-product", lambda net, x: net.Div(net.Cast(x, to=onnx.TensorProto.INT64), [2])),
    ("max-pool-chain", lambda net, x: net.MaxPool(x, kernel_shape=[5, 5], outputs=2)),
    ("max-pool-chain", pool("MaxPool", [3, 3], [2, 2], 1)),
    ("average-pool-chain", pool("AveragePool", [4, 4], [4, 4], 1)),
    ("pool-before-conv", padded_pool_of_conv),
    ("trimmed-kernel", conv((3, 3), pad=7, dilations=[7, 7])),
    ("parallel-convs", lambda net, x: net.Add(x, net.conv(x, 4, 4, (8, 8)))),
    ("sibling-convs", lambda net, x: [net.Clip(net.conv(x, 4, 4), 0, high) for high in (1, 6)]),
    ("twin-nodes", lambda net, x: net.Sub(net.RandomNormalLike(x), net.RandomNormalLike(x))),
    ("no-ops", lambda net, x: net.Slice(x, [-1], [-END], [3], [-1])),
    ("plain-resize", lambda net, x: resize(net, x, (2, 2), **NEAREST)),
    ("plain-resize", lambda net, x: resize(net, x, (2, 2), mode="linear", coordinate_transformation_mode="asymmetric")),
    ("rejoined-split", lambda net, x: net.Concat(*net.Split(x, axis=1, outputs=2)[::-1], axis=1)),
    ("activation-operators", lambda net, x: net.Mul(x, net.HardSigmoid(x))),
    ("softmax-without-shift", lambda net, x: net.Softmax(net.Sub(x, net.ReduceMax(x, axes=[1])), axis=3)),
    ("argmax-without-softmax", lambda net, x: net.ArgMax(net.Softmax(x, axis=3), axis=1)),
    ("pad-with-zeros", lambda net, x: net.Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], -np.inf)),
]


@pytest.mark.parametrize(("rewrite_id", "build"), NEAR_MISSES, ids=[rewrite_id for rewrite_id, _ in NEAR_MISSES])
def test_what_only_looks_like_a_site_is_left_alone(rewrite_id, build):
    assert not sites_in(network(build, *SHAPE), rewrite_id)
