"""Rewrites of how a network is stored: each makes a file that the release loads."""

import numpy as np
import onnx
import pytest

from c7xsim.transforms.catalogue import rewrite_named
from c7xsim.writers.onnx_model import to_onnx
from helpers import ids
from rewrite_networks import NEAREST, resize
from rewriting import context_of, network, read, rewritten, simulated, sites_in
from values import assert_same_values, run


def plain(opset=11):
    return network(lambda net, x: resize(net, net.Relu(net.conv(x, 4, 4)), (2, 2), **NEAREST), 1, 4, 8, 8, opset=opset)


def too_new():
    proto = plain()
    proto.ir_version = 10
    return proto


def unsorted():
    proto = plain()
    proto.graph.node.reverse()
    return proto


def without_shapes():
    proto = plain()
    del proto.graph.value_info[:]
    return proto


@pytest.mark.parametrize(
    ("rewrite_id", "proto", "sdk", "finding"),
    [
        ("ir-version", too_new(), "11.1", "export-ir-version"),
        ("opset", plain(13), "8.6", "resize-opset"),
        ("opset", plain(14), "8.6", "export-opset"),
        ("opset", plain(21), "10.1", "opset-newer"),
        ("node-order", unsorted(), "11.1", "export-unsorted"),
        ("inner-shapes", without_shapes(), "11.0", "export-inner-shapes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_written_file_no_longer_has_the_fault(rewrite_id, proto, sdk, finding):
    assert finding in rewrite_named(rewrite_id).cures
    assert finding in ids(simulated(read(proto), sdk=sdk))
    model = rewritten(proto, rewrite_id, sdk=sdk)
    written = to_onnx(model)
    assert_same_values(written, proto)
    assert finding not in ids(simulated(model, sdk=sdk))
    assert finding not in ids(simulated(read(written), sdk=sdk))
    assert not rewrite_named(rewrite_id).sites(context_of(read(written), sdk))


def in_float16():
    """With a float16 output, as `half=True` exports it, and a Cast after its input."""

    def build(net, x):
        weights = net.weights(4, 4, 3, 3).astype(np.float16)
        features = net.Conv(net.Cast(x, to=onnx.TensorProto.FLOAT16), weights)
        return net.Clip(features, np.array(0, np.float16), np.array(1, np.float16))

    return network(build, 1, 4, 8, 8)


def test_float16_becomes_float32_inside_and_stays_at_the_edges():
    proto = in_float16()
    assert "export-float16" in ids(simulated(read(proto), sdk="11.1"))
    written = to_onnx(rewritten(proto, "float32-weights"))
    onnx.checker.check_model(written, full_check=True)
    assert {tensor.data_type for tensor in written.graph.initializer} == {onnx.TensorProto.FLOAT}
    assert simulated(read(written), sdk="11.1").verdict == "runs"
    for name, values in run(proto).items():
        np.testing.assert_allclose(run(written)[name], values, atol=3e-3, strict=True)


def test_a_float16_input_keeps_its_type():
    proto = in_float16()
    proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT16
    written = to_onnx(rewritten(proto, "float32-weights"))
    onnx.checker.check_model(written, full_check=True)
    assert written.graph.input[0] == proto.graph.input[0]


@pytest.mark.parametrize(
    "build",
    [
        lambda net, x: net.Pad(x, [0, 0, 1, 1, 0, 0, 1, 1], mode="wrap"),
        lambda net, x: net.Einsum(x, x, equation="bchw,bchw->bc"),
    ],
)
def test_an_opset_that_cannot_hold_the_network_is_not_offered(build):
    assert not rewrite_named("opset").sites(context_of(read(network(build, 1, 4, 8, 8, opset=19)), "8.6"))


def test_a_rewrite_that_needs_a_newer_opset_is_not_offered_if_that_lacks_a_node():
    def mish_after(coordinates):
        def build(net, x):
            x = resize(net, x, (2, 2), coordinate_transformation_mode=coordinates)
            return net.Mul(x, net.Tanh(net.Softplus(x)))

        return network(build, 1, 4, 8, 8)

    assert rewritten(mish_after("half_pixel"), "activation-operators").opset == 18
    assert not sites_in(mish_after("tf_half_pixel_for_nn"), "activation-operators")


@pytest.mark.parametrize("rewrite_id", ["float32-weights", "ir-version", "opset", "node-order", "inner-shapes"])
def test_a_clean_file_needs_none(rewrite_id):
    assert not sites_in(plain(), rewrite_id)
