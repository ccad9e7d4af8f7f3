"""Verdicts, gates and the answers of searches agree with each other."""

import pytest

import c7xsim
from c7xsim.results.gates import passes_strictly
from detectors import yolov8
from helpers import command, finding, node, onnx_model, saved

LOST_SCORES = "box-decoding-quantised"


@pytest.fixture
def with_erf(tmp_path):
    """TIDL refuses the Erf, and takes the rest."""
    nodes = [node("Conv", "x w", "conv"), node("Erf", "conv", "erf"), node("Relu", "erf", "relu")]
    return saved(tmp_path, onnx_model(nodes, {"x": [1, 8, 12, 16]}, ["relu"], {"w": (8, 8, 1, 1)}))


@pytest.mark.parametrize(
    ("deny", "allow_arm", "passes"),
    [("Erf", True, True), ("Erf,Relu", True, True), ("Erf", False, False), ("Relu", True, False), ((), True, False)],
)
def test_only_denied_nodes_pass_with_allow_arm(with_erf, deny, allow_arm, passes):
    result = c7xsim.simulate(with_erf, deny=deny)
    assert result.verdict == "runs_partly_on_arm"
    assert passes_strictly(result, None, allow_arm) is passes


@pytest.mark.parametrize(
    "question", [["run"], ["check"], ["sweep", "--sizes", "24x32"], ["whatif", "--vary", "bits=8"]]
)
def test_every_gate_takes_allow_arm(with_erf, question):
    strictly = [*question, with_erf, "--deny", "Erf", "--strict"]
    assert (command(*strictly).returncode, command(*strictly, "--allow-arm").returncode) == (1, 0)


def test_allow_arm_still_demands_the_rate(with_erf):
    assert not passes_strictly(c7xsim.simulate(with_erf, deny="Erf"), 1e6, allow_arm=True)


def test_diff_lets_a_deny_list_pass_only_when_asked():
    before = c7xsim.simulate("resnet18", size=32)
    after = c7xsim.simulate("resnet18", size=32, deny="MaxPool")
    assert not c7xsim.diff(before, after, max_slowdown=1000).passes
    assert c7xsim.diff(before, after, max_slowdown=1000, allow_arm=True).passes


@pytest.fixture(scope="module")
def stock_yolo():
    return yolov8()


def test_scores_are_a_risk_at_8_bits_and_only_coarse_at_16(stock_yolo):
    narrow = c7xsim.simulate(stock_yolo, device="am68a")
    assert narrow.verdict == "at_risk" and finding(narrow, LOST_SCORES).nodes
    wide = c7xsim.simulate(stock_yolo, device="am68a", bits=16)
    assert wide.verdict != "at_risk" and "coarse" in finding(wide, LOST_SCORES).message


def test_a_risk_at_every_size_does_not_hide_the_largest(stock_yolo):
    fps = c7xsim.simulate(stock_yolo, device="am68a").fps / 2
    sweep = c7xsim.sweep(stock_yolo, largest=True, fps=fps, device="am68a")
    assert sweep.largest_safe == sweep.largest is not None
    (risk,) = sweep.standing_risks
    assert risk.id == LOST_SCORES and f"up to {max(sweep.largest)}" in risk.message


def test_a_risk_at_every_point_does_not_hide_the_smallest_hardware(stock_yolo):
    study = c7xsim.whatif(stock_yolo, {"core.clock_mhz": [500, 1000]}, fps=1, device="am68a")
    assert study.minimal == (0,) and [risk.id for risk in study.standing_risks] == [LOST_SCORES]


def test_the_largest_at_worst_holds_at_the_slow_end_and_the_next_size_does_not():
    sweep = c7xsim.sweep("mobilenet_v1", largest=True, fps=200)
    side = sweep.largest_at_worst[0]
    slowest_ms = [c7xsim.simulate("mobilenet_v1", size=each).latency_range_ms[1] for each in (side, side + 32)]
    assert slowest_ms[0] <= 5 < slowest_ms[1]
    assert side < sweep.largest_safe[0] and not sweep.standing_risks
