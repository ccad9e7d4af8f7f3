"""The proof catches a rewrite that changes the values, and says when it proves nothing."""

import numpy as np
import onnx
import pytest
from msgspec.structs import replace

import c7xsim
from c7xsim.fixing import comparison, proof
from c7xsim.fixing.search import budget
from c7xsim.graph import weights
from c7xsim.transforms.catalogue import REWRITES, rewrite_named
from c7xsim.writers.onnx_model import to_onnx
from detectors import Net
from values import assert_same_values


def pooling(after=lambda net, x: x, scale=1.0):
    net = Net((1, 16, 32, 32))
    x = net.op("Conv", "x", scale * net.random.standard_normal((16, 16, 6, 6)), strides=[2, 2], pads=[2] * 4)
    x = net.op("MaxPool", x, kernel_shape=[7, 7], pads=[3] * 4)
    return net.model(after(net, net.conv(x, 16, 16)))


@pytest.fixture
def broken_pools(monkeypatch):
    """The last pool of each chain averages."""
    sound = rewrite_named("max-pool-chain")

    def sites(context):
        found = sound.sites(context)
        return [replace(site, added=(*site.added[:-1], replace(site.added[-1], op="AveragePool"))) for site in found]

    others = [rewrite for rewrite in REWRITES if "pool" not in rewrite.id]
    monkeypatch.setattr(budget, "REWRITES", (*others, replace(sound, sites=sites)))


def test_the_rewrite_at_fault_is_named(broken_pools):
    with pytest.raises(c7xsim.InputError, match="the rewrite max-pool-chain changes what the model computes"):
        c7xsim.fix(pooling(), sdk="9.2")
    assert c7xsim.fix(pooling(), sdk="9.2", skip="max-pool-chain").max_error < 1e-4


def test_a_fault_that_the_outputs_hide_is_caught(broken_pools):
    saturated = pooling(lambda net, x: net.op("Relu", net.op("Add", x, np.full((1, 16, 1, 1), -1e9))))
    with pytest.raises(c7xsim.InputError, match="max-pool-chain"):
        c7xsim.fix(saturated, sdk="9.2")


def test_weights_of_zero_prove_nothing():
    fix = c7xsim.fix(pooling(scale=0.0), sdk="9.2")
    assert fix.max_error is None and "ignores its input" in fix.proof


def test_without_onnx_runtime_the_model_is_still_written(monkeypatch):
    monkeypatch.setattr(proof, "find_spec", lambda name: None)
    fix = c7xsim.fix(pooling(), sdk="9.2")
    assert fix.max_error is None and "needs ONNX Runtime" in fix.proof
    assert fix.after.verdict == "runs"


def with_computed_positions():
    """A position embedding as exporters leave it: constant, but through an operator that c7xsim does not evaluate."""

    def add_positions(net, x):
        waves = net.op("Sin", np.arange(16 * 16 * 16.0).reshape(1, 16, 16, 16))
        return net.op("Add", x, net.op("Transpose", waves, perm=[0, 3, 1, 2]))

    return pooling(add_positions)


def test_a_constant_that_is_not_evaluated_keeps_the_nodes_that_compute_it():
    model = with_computed_positions()
    fix = c7xsim.fix(model, sdk="9.2")
    assert fix.max_error < 1e-4
    assert_same_values(onnx.load_from_string(fix.package["model.onnx"]), model)


def test_a_model_that_would_lose_a_constant_is_not_written_even_without_onnx_runtime(monkeypatch):
    monkeypatch.setattr(weights, "_reads_unevaluated", lambda operation: False)
    monkeypatch.setattr(proof, "find_spec", lambda name: None)
    with pytest.raises(c7xsim.InputError, match="a constant would lose its values"):
        c7xsim.fix(with_computed_positions(), sdk="9.2")


def test_a_fault_of_the_writer_is_not_taken_for_an_original_that_cannot_run(monkeypatch):
    def unloadable(model):
        proto = to_onnx(model)
        proto.graph.node[0].op_type = "NoSuchOperator"
        return proto

    monkeypatch.setattr(comparison, "to_onnx", unloadable)
    with pytest.raises(c7xsim.InputError, match="cannot write this model back"):
        c7xsim.fix(pooling(), sdk="9.2")
