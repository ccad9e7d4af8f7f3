"""What `advise` suggests, and whether its commands do what it says."""

import json
import shlex

import pytest
from click.testing import CliRunner

import c7xsim
from c7xsim.cli import commands
from c7xsim.uncertainty.change import TimeChange, change_between
from detectors import Net, yolov8
from helpers import EXAMPLES, saved


def test_each_command_gives_the_time_that_it_promises(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    net = Net((1, 3, 128, 128))
    x = net.conv("x", 3, 32, 6, 2, pad=2)
    x = net.op("MaxPool", net.op("Mul", x, net.op("Sigmoid", x)), kernel_shape=[5, 5], pads=[2] * 4)
    model = saved(tmp_path, net.model(net.conv(x, 32, 8)), "my net.onnx")
    advice = c7xsim.advise(model, sdk="9.2", bits=16, overrides={"ddr.mts": 3200}).advice
    assert {shlex.split(item.command)[1] for item in advice} == {"run", "fix"}
    for item in advice:
        document = json.loads(CliRunner().invoke(commands, [*shlex.split(item.command)[1:], "--json"]).stdout)
        assert document.get("after", document)["latency_ms"]["invoke"] == item.invoke_ms, item.command


def test_times_and_gains_are_both_for_a_frame():
    advice = c7xsim.advise("mobilenet_v2", device="am69a")
    assert any(item.frame_ms < item.invoke_ms / 2 for item in advice.advice)
    for item in advice.advice:
        assert item.gain == pytest.approx(1 - item.frame_ms / advice.frame_ms, abs=1e-4)


def test_a_release_mends_a_field_report_only_if_someone_saw_it_do_so():
    def releases(advice):
        return [item for item in advice.advice if item.options and "--sdk" in item.options]

    unknown = c7xsim.advise(EXAMPLES / "high_resolution/import.txt", sdk="8.2", size="384x768")
    assert unknown.baseline.verdict == "at_risk" and releases(unknown) == []

    net = Net((1, 16, 16, 16))
    model = net.model(net.op("Sigmoid", net.conv("x", 16, 16)))
    model.opset_import[0].version, model.ir_version = 11, 6
    (seen,) = releases(c7xsim.advise(model, sdk="8.2"))
    assert seen.verdict == "runs" and float(seen.options[1]) >= 10


def test_a_stock_detector_is_pointed_to_the_detection_layer(tmp_path):
    best = c7xsim.advise(saved(tmp_path, yolov8())).advice
    assert any("--detect" in item.command and item.verdict == "runs" for item in best)


def test_a_change_that_ranks_above_a_faster_one_says_why():
    net = Net((1, 4, 8, 8))
    advice = c7xsim.advise(net.model(net.op("MaxPool", "x", kernel_shape=[5, 5], pads=[2] * 4)))
    first, *others = advice.advice
    assert first.cures == ("pool-kernel",) and max(other.gain for other in others) > first.gain
    assert first.why_ranked.endswith("which gains more, because it cures pool-kernel.")
    assert others[-1].why_ranked == ""


def test_no_change_for_speed_is_advised_unless_its_whole_range_is_a_gain(monkeypatch):
    sure = c7xsim.advise("resnet18", bits=16).advice
    assert sure and all(0 < item.gain_range[0] <= item.gain <= item.gain_range[1] for item in sure)
    monkeypatch.setattr("c7xsim.fixing.heads.decoder.change_between", lambda before, after: TimeChange(0, (-0.5, 10)))
    assert c7xsim.advise("resnet18", bits=16).advice == ()


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_gain_has_the_range_that_diff_gives_the_same_change(jobs):
    """No board has timed several cores, and only a result's own record of what it leans on says so."""
    advice = c7xsim.advise("resnet18", device="am69a", jobs=jobs)
    (shared,) = [each for each in advice.advice if each.change.startswith("Share the work")]
    low, high = change_between(advice.baseline, c7xsim.simulate("resnet18", device="am69a", cores=4)).range
    assert shared.gain_range == pytest.approx((-high, -low), abs=1e-4)
