"""What the search of `fix` keeps, and what it leaves alone."""

import numpy as np
import onnx
import pytest
from onnx.external_data_helper import set_external_data

import c7xsim
import rewriting
from c7xsim import pipeline
from c7xsim.fixing.search import candidate
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.speeding import with_best_sites
from c7xsim.fixing.search.violations import violations_of
from c7xsim.results.fix import Change, ChangeKind
from c7xsim.transforms.catalogue import REWRITES, rewrite_named
from c7xsim.uncertainty.change import TimeChange
from detectors import Net, yolov8
from helpers import EXAMPLES, finding, ids
from values import assert_same_values, with_seeded_weights


def changes(fix):
    return [change.id for change in fix.changes]


def stem_and_pool(silu=False):
    """An even kernel and a 5x5 pool, both of which TDA4VM refuses on 9.2."""
    net = Net((1, 3, 128, 128))
    x = net.conv("x", 3, 32, 6, 2, pad=2)
    x = net.op("Mul", x, net.op("Sigmoid", x)) if silu else net.op("Relu", x)
    x = net.op("MaxPool", net.conv(x, 32, 32), kernel_shape=[5, 5], pads=[2] * 4)
    return net.model(net.conv(x, 32, 8))


def test_every_refusal_is_cured_and_the_values_stay():
    model = stem_and_pool()
    fix = c7xsim.fix(model, sdk="9.2")
    assert (fix.before.verdict, fix.after.verdict) == ("runs_partly_on_arm", "runs")
    assert {change.id: change.nodes for change in fix.changes} == {"odd-kernel": ("n0",), "max-pool-chain": ("n3",)}
    assert_same_values(onnx.load_from_string(fix.package["model.onnx"]), model)


def test_cures_that_help_only_together_are_found():
    """The import tool refuses the network until both are made, so neither alone even has a time."""
    alone = c7xsim.fix(stem_and_pool(), sdk="9.2", flow="tidlrt", only="odd-kernel")
    assert alone.after.verdict == "fails"
    assert c7xsim.fix(stem_and_pool(), sdk="9.2", flow="tidlrt").after.verdict == "runs"


def test_a_rewrite_is_not_made_where_the_release_needs_none():
    assert "odd-kernel" not in changes(c7xsim.fix(stem_and_pool(), device="am68a"))


def test_a_cure_that_leads_nowhere_is_dropped():
    """Between two layers that stay on the Arm, offloading the pool would only add a hand-over."""
    net = Net((1, 3, 128, 128))
    x = net.op("Softsign", net.conv(net.conv("x", 3, 32, 6, 2, pad=2), 32, 1, 3, 2))
    x = net.op("Softsign", net.op("MaxPool", x, kernel_shape=[5, 5], pads=[2] * 4))
    fix = c7xsim.fix(net.model(x), sdk="9.2", only="odd-kernel,max-pool-chain")
    assert "pool-kernel" in ids(fix.after) and changes(fix) == ["odd-kernel"]


def test_a_cure_that_needs_a_cure_of_its_own_is_found():
    """The depthwise convolution is refused as 1-D, and then as oblong."""
    net = Net((1, 32, 256))
    model = net.model(net.op("Conv", "x", net.random.standard_normal((32, 1, 5)), group=32, pads=[2, 2]))
    fix = c7xsim.fix(model)
    assert fix.after.verdict == "runs" and changes(fix)[:2] == ["two-dimensions", "square-depthwise"]


def test_a_rewrite_is_made_only_at_the_sites_where_it_gains():
    """Narrow convolutions fill a panel better together. Wide ones gain nothing, and pay for a Split."""
    net = Net((1, 64, 128, 128))
    wide = [net.op("Relu", net.conv("x", 64, 64)) for _ in range(2)]
    x = net.conv(net.op("Concat", *wide, axis=2), 64, 256, 3, 2)
    narrow = [net.op("Relu", net.conv(x, 256, 8, 3)) for _ in range(2)]
    (change,) = c7xsim.fix(net.model(net.op("Add", *narrow)), only="sibling-convs").changes
    assert {"n6", "n8"} <= set(change.nodes) and "n0" not in change.nodes


def test_a_network_that_needs_nothing_is_told_so_and_gets_its_config():
    net = Net()
    fix = c7xsim.fix(net.model(net.conv("x", 3, 16, 3)))
    assert fix.changes == () and "needs nothing" in fix.notes[0]
    assert fix.after.latency_ms == fix.before.latency_ms
    assert {"model.onnx", "config.yaml", "import.txt"} <= set(fix.package)


def test_values_change_only_with_retrain():
    exact = c7xsim.fix(stem_and_pool(silu=True), device="am62a", sdk="11.1")
    lossy = c7xsim.fix(stem_and_pool(silu=True), device="am62a", sdk="11.1", retrain=True)
    assert all(change.keeps_result for change in exact.changes) and exact.max_error < 1e-4
    assert [change.id for change in lossy.changes if not change.keeps_result] == ["relu-activations"]
    assert lossy.max_error > 1e-2 and "RETRAIN" in str(lossy)
    assert lossy.after.latency_ms.invoke < exact.after.latency_ms.invoke


def test_an_option_is_tried_unless_the_user_gave_it():
    on = {"device": "am62a", "size": (512, 1024), "only": "high-res"}
    assert "high-res" in changes(c7xsim.fix("mobilenet_v2", **on))
    assert "high-res" not in changes(c7xsim.fix("mobilenet_v2", high_res=False, **on))


def test_bits_and_batch_stay_as_asked():
    after = c7xsim.fix(stem_and_pool(), bits=16, batch=2).after
    assert (after.bits, after.batch, after.size) == (16, 2, (128, 128))


def test_denied_nodes_stay_as_they_are():
    fix = c7xsim.fix(stem_and_pool(), sdk="9.2", deny="n3")
    assert "max-pool-chain" not in changes(fix) and "n3" in finding(fix.after, "denied").nodes


def test_a_risk_with_no_rewrite_goes_to_the_arm():
    net = Net((1, 16, 16, 16))
    fix = c7xsim.fix(net.model(net.op("Softmax", net.conv("x", 16, 16), axis=3)), sdk="10.0")
    assert (fix.before.verdict, fix.after.verdict) == ("at_risk", "runs_partly_on_arm")
    assert changes(fix) == ["risk-on-arm"]


def test_both_layers_of_the_high_resolution_report_are_replaced():
    model = with_seeded_weights(EXAMPLES / "high_resolution/shuffle_attention.onnx")
    fix = c7xsim.fix(model, sdk="8.2", size=(384, 768), high_res=False)
    replaced = {name for change in fix.changes for name in change.nodes}
    assert fix.after.verdict == "runs"
    assert replaced.issuperset(finding(fix.before, "field-high-resolution").nodes)


def test_without_weights_only_the_rewrites_that_need_them_are_skipped():
    model = stem_and_pool()
    set_external_data(model.graph.initializer[0], "absent")
    model.graph.initializer[0].ClearField("raw_data")
    fix = c7xsim.fix(model, sdk="9.2")
    assert "max-pool-chain" in changes(fix) and "odd-kernel" not in changes(fix)
    assert fix.max_error is None and "not compared" in fix.proof
    assert any("skipped" in note and "odd-kernel" in note for note in fix.notes)


def test_an_opset_that_cannot_hold_the_model_is_left_as_it_is():
    net = Net((1, 16, 8, 8))
    index = net.op("ArgMax", net.conv("x", 16, 16), axis=1, select_last_index=1)
    model = net.model(net.op("Cast", index, to=1))
    model.opset_import[0].version = 17
    fix = c7xsim.fix(model, sdk="8.2")
    assert "export-opset" in ids(fix.after) and "opset" not in changes(fix)


def test_a_finding_says_that_fix_cures_it():
    result = c7xsim.simulate(stem_and_pool(), sdk="9.2")
    assert "` can cure this" in finding(result, "pool-kernel").fix


def test_a_finding_with_no_cure_promises_none():
    net = Net((1, 16, 16, 16))
    result = c7xsim.simulate(net.model(net.op("Softsign", net.conv("x", 16, 16))))
    assert result.verdict != "runs" and not any("can cure" in each.fix for each in result.findings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"skip": "odd-kernal"}, "Did you mean odd-kernel"),
        ({"only": "relu-activations"}, "needs `retrain`"),
        ({"detect": True, "cut": True}, "Give one"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(c7xsim.InputError, match=message):
        c7xsim.fix("resnet18", **options)


def test_a_slower_result_says_that_the_original_is_faster():
    net = Net((1, 4, 8, 8))
    fix = c7xsim.fix(net.model(net.op("MaxPool", "x", kernel_shape=[5, 5], pads=[2] * 4)))
    assert fix.after.verdict == "runs" and fix.after.latency_ms.invoke > fix.before.latency_ms.invoke
    assert "the original is the faster" in fix.why_slower
    percent = 100 * (fix.after.latency_ms.invoke / fix.before.latency_ms.invoke - 1)
    assert f"{percent:.0f}% longer than before" in " ".join(str(fix).split())


def with_two_narrow_convs():
    net = Net((1, 256, 64, 64))
    x = "x"
    for _ in range(4):
        x = net.op("Relu", net.conv(x, 256, 256, 3))
    narrow = [net.op("Relu", net.conv(x, 256, 8)) for _ in range(2)]
    return net.model(net.op("Add", *narrow))


def with_every_range(monkeypatch, low, high):
    monkeypatch.setattr(candidate, "change_between", lambda before, after: TimeChange(0, (low, high)))


def test_a_rewrite_that_gains_too_little_in_the_end_is_pruned(monkeypatch):
    """The speed stage takes a gain of 0.05%, and the final pruning asks for 0.5%."""
    with_every_range(monkeypatch, -0.2, -0.1)
    fix = c7xsim.fix(with_two_narrow_convs(), only="sibling-convs")

    start = SearchCandidate(fix.before.detail.request)
    merged = with_best_sites(start, SearchBudget(), rewrite_named("sibling-convs"), set())
    assert 0.0005 < 1 - merged.time_ms / start.time_ms < 0.005
    assert changes(fix) == []


def test_a_change_for_speed_needs_a_sure_gain_and_a_cure_does_not(monkeypatch):
    net = Net((1, 16, 64, 64))
    model = net.model(net.conv(net.op("Mul", net.op("MaxPool", "x", kernel_shape=[1, 1]), np.float32(1)), 16, 16))
    assert changes(c7xsim.fix(model, only="no-ops")) == ["no-ops"]
    with_every_range(monkeypatch, -0.2, 0.01)
    assert changes(c7xsim.fix(model, only="no-ops")) == []
    assert c7xsim.fix(stem_and_pool(), sdk="9.2").after.verdict == "runs"


def test_a_warning_about_nodes_that_tidl_takes_is_no_refusal():
    net = Net((1, 4, 16, 16))
    result = c7xsim.simulate(net.model(net.op("MatMul", "x", net.conv("x", 4, 4))), device="am68a", sdk="9.1")
    assert finding(result, "field-matmul-of-variables").nodes
    assert violations_of(result) == []


def test_a_time_that_depends_on_the_image_is_no_refusal(tmp_path):
    """The warning comes when the rest of the network gets faster, so a faster network would rank as a worse one."""
    c7xsim.fix(yolov8(), detect=True, device="am68a", size=320).save(tmp_path)
    result = c7xsim.simulate(tmp_path, runtime_options={"object_detection:confidence_threshold": 0.1})
    assert finding(result, "time-depends-on-image").nodes
    assert violations_of(result) == []


def with_expanded_rows():
    net = rewriting.Net(13)
    x = net.Relu(net.conv(net.input(1, 6, 512, 8), 6, 16))
    rows = net.Expand(net.ReduceMax(x, axes=[3]), [1, 16, 512, 8])
    return net.model(net.conv(net.Concat(x, rows, axis=1), 32, 16))


def test_a_tensor_is_joined_to_itself_only_with_a_note():
    options = {"device": "am67a", "sdk": "11.0"}
    free = c7xsim.fix(with_expanded_rows(), **options)
    assert free.after.verdict == "runs" and "expand-as-concat" not in changes(free)
    assert not any("to itself" in note for note in free.notes)
    joined = c7xsim.fix(with_expanded_rows(), skip=["expand-as-sum", "expand-as-matmul"], **options)
    assert any("to itself" in note for note in joined.notes)


def test_the_hint_costs_no_second_plan_or_simulation(monkeypatch):
    plans = []
    compile_and_plan = pipeline.compile_and_plan
    monkeypatch.setattr(
        pipeline, "compile_and_plan", lambda request: plans.append(request) or compile_and_plan(request)
    )
    result = c7xsim.simulate(stem_and_pool(), sdk="9.2")
    assert "can cure this" in finding(result, "pool-kernel").fix
    assert len(plans) == 1


def test_the_hint_follows_a_cure_that_needs_a_cure_of_its_own():
    net = Net((1, 32, 256))
    result = c7xsim.simulate(
        net.model(net.op("Conv", "x", net.random.standard_normal((32, 1, 5)), group=32, pads=[2, 2]))
    )
    assert ["can cure this" in each.fix for each in result.findings if each.severity == "warning"] == [True]


def test_no_rewrite_has_the_id_of_another_kind_of_change():
    assert {Change(rewrite.id, (), "", True).kind for rewrite in REWRITES} == {ChangeKind.REWRITE}
