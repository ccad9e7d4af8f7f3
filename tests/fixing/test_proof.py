"""The proof catches a rewrite that changes the values, and says when it proves nothing."""

import numpy as np
import onnx
import pytest
from msgspec.structs import replace

import c7xsim
import rewriting
from c7xsim.fixing import fixed_model
from c7xsim.fixing.heads import arm_tail
from c7xsim.fixing.proving import comparison
from c7xsim.fixing.proving import driver as proof
from c7xsim.fixing.proving.errors import FLOAT32
from c7xsim.fixing.proving.inputs import network_trials
from c7xsim.fixing.search import budget
from c7xsim.graph import weights
from c7xsim.readers import onnx_graph
from c7xsim.transforms.catalogue import REWRITES, rewrite_named
from c7xsim.transforms.patch import Patch
from c7xsim.writers.onnx_model import to_onnx
from detectors import Net, yolov8
from helpers import saved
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


def ids(fix):
    return [change.id for change in fix.changes]


def test_the_rewrite_at_fault_is_left_out_and_the_others_stay(broken_pools):
    model = pooling()
    model.ir_version = 10
    fix = c7xsim.fix(model, sdk="9.2")
    (sentence,) = fix.left_out
    assert sentence.startswith("max-pool-chain was left out, because it failed its proof")
    assert "ir-version" in ids(fix) and "max-pool-chain" not in ids(fix)
    assert_same_values(onnx.load_from_string(fix.package["model.onnx"]), model)


def test_a_fault_that_the_outputs_hide_is_caught_in_an_inner_tensor(broken_pools, monkeypatch):
    monkeypatch.setattr(proof, "compare_site", lambda *_: None)
    saturated = pooling(lambda net, x: net.op("Relu", net.op("Add", x, np.full((1, 16, 1, 1), -1e9))))
    assert "max-pool-chain" in c7xsim.fix(saturated, sdk="9.2").left_out[0]


def test_a_fault_that_no_seeded_input_reaches_is_caught_at_its_site(broken_pools):
    assert "max-pool-chain" in c7xsim.fix(pooling(scale=0.0), sdk="9.2").left_out[0]


@pytest.mark.parametrize("size", [None, 320])
def test_a_rewrite_that_shortens_the_tail_is_proved_like_any_other(monkeypatch, size):
    sound = rewrite_named("boxes-from-offsets")

    def with_a_wrong_sign(site):
        return replace(site, added=tuple(replace(node, op="Sub") if node.op == "Add" else node for node in site.added))

    options = {"device": "am68a", "size": size, "overrides": {"arm.tensor_gb_s": 0.05}}
    assert sound.id in ids(c7xsim.fix(yolov8(), **options))
    broken = replace(sound, sites=lambda context: list(map(with_a_wrong_sign, sound.sites(context))))
    monkeypatch.setattr(budget, "REWRITES", tuple(broken if each is sound else each for each in REWRITES))
    monkeypatch.setattr(arm_tail, "_GRID_ADDED_LATER", (broken,))
    fix = c7xsim.fix(yolov8(), **options)
    assert sound.id not in ids(fix) and fix.left_out[0].startswith(f"{sound.id} was left out")


def masked_maximum(is_additive):
    net = rewriting.Net(13)
    x, mask = net.input(1, 8, 32, 32), net.input(1, 8, 1, 1)
    if not is_additive:
        mask = net.Mul(net.Sub(1.0, mask), -1e9)
    return net.model(net.ReduceMax(net.Add(net.conv(x, 8, 8), mask), axes=[1]))


@pytest.mark.parametrize("is_additive", [False, True])
@pytest.mark.parametrize("blinded", ["compare_site", "network_trials"])
def test_either_proof_catches_a_maximum_that_a_mask_rounds_away(monkeypatch, is_additive, blinded):
    fix = c7xsim.fix(masked_maximum(is_additive), sdk="9.2")
    assert "channel-extreme-by-halves" not in ids(fix) and not fix.left_out

    monkeypatch.setattr(Patch, "require_ordinary", lambda *_: None)
    if blinded == "compare_site":
        monkeypatch.setattr(proof, "compare_site", lambda *_: None)
    else:
        monkeypatch.setattr(comparison, "network_trials", lambda graph: network_trials(graph)[2:3])
    fix = c7xsim.fix(masked_maximum(is_additive), sdk="9.2")
    assert "channel-extreme-by-halves" in fix.left_out[0]


def test_huge_values_do_not_hide_errors_in_small_ones():
    wanted = np.where(np.arange(1000) < 900, -1e9, 0.5).astype(np.float32)
    assert FLOAT32.judge(wanted, wanted * np.float32(1 + 1e-6), lambda: wanted).fault == ""
    assert FLOAT32.judge(wanted, np.minimum(wanted, 0), lambda: wanted).fault == "is wrong in 10.0% of its values"


def test_an_input_that_nothing_reads_is_kept_and_the_reference_is_still_the_users_file():
    model = pooling()
    model.graph.input.insert(0, onnx.helper.make_tensor_value_info("unread", onnx.TensorProto.INT64, ["n", "m"]))
    fix = c7xsim.fix(model, sdk="9.2")
    assert list(onnx.load_from_string(fix.package["model.onnx"]).graph.input) == list(model.graph.input)
    assert fix.proof.startswith("Your file and the result agree")


def test_the_reference_is_the_users_file_where_a_config_starts_inside_it(tmp_path):
    model = pooling()
    saved(tmp_path, model, "net.onnx")
    config = tmp_path / "import.txt"
    inner = model.graph.node[0].output[0]
    config.write_text(f'modelType = 2\ninputNetFile = "net.onnx"\ninDataNamesList = "{inner}"\n')
    fix = c7xsim.fix(config, sdk="9.2")
    assert "max-pool-chain" in ids(fix) and fix.proof.startswith("Your file and the result agree")


def test_a_detector_that_starts_inside_its_file_can_be_cut(tmp_path):
    model = yolov8()
    saved(tmp_path, model, "net.onnx")
    config = tmp_path / "import.txt"
    inner = model.graph.node[0].output[0]
    config.write_text(f'modelType = 2\ninputNetFile = "net.onnx"\ninDataNamesList = "{inner}"\n')
    fix = c7xsim.fix(config, cut=True)
    assert fix.proof.startswith("Your file and the result agree")
    assert [info.name for info in onnx.load_from_string(fix.package["model.onnx"]).graph.input] == [inner]


def test_at_another_size_the_users_file_still_tests_the_reader(monkeypatch):
    assert "Your file runs only at its own size" in c7xsim.fix(pooling(), size="64x64").proof
    modernised = onnx_graph._modernised
    monkeypatch.setattr(
        onnx_graph,
        "_modernised",
        lambda node, opset: replace(node, op="Abs") if node.op == "Relu" else modernised(node, opset),
    )
    with pytest.raises(c7xsim.InputError, match="cannot write this model back"):
        c7xsim.fix(pooling(lambda net, x: net.op("Relu", x)), size="64x64")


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

    monkeypatch.setattr(fixed_model, "to_onnx", unloadable)
    with pytest.raises(c7xsim.InputError, match="cannot write this model back"):
        c7xsim.fix(pooling(), sdk="9.2")
