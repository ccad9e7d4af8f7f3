"""What a low threshold adds, against TI's sweep on AM68A."""

import pytest

import c7xsim
from c7xsim.compiler.program import Scoring
from c7xsim.cost.detection import candidate_cycles, image_range_cycles
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from helpers import NETWORKS, ROOT, rows

DEVICE = build_device(built_in("am68a"))


def head_of(config):
    steps = c7xsim.simulate(config, device="am68a").detail.plan.steps
    (head,) = [step.layer.scoring.head for step in steps if step.layer.scoring]
    return head


@pytest.mark.parametrize(
    ("config", "head"),
    [("yolox_nano_lite", "objectness"), ("ssd_mobilenet_v2_300", "sigmoid"), ("ssd_regnetx_200mf_fpn", "softmax")],
)
def test_the_detection_file_gives_the_kind_of_head(config, head):
    assert head_of(NETWORKS / f"{config}.txt") == head


def test_boxes_coded_as_distances_are_yolov8_s(tmp_path):
    for path in NETWORKS.glob("ssd_mobilenet_v2_300.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes().replace(b"CENTER_SIZE", b"CODE_TYPE_DIST2BBOX"))
    assert head_of(tmp_path / "ssd_mobilenet_v2_300.txt") == "anchor-free"


def test_the_range_holds_what_thresholds_added_on_a_board():
    sweep = [row for row in rows(ROOT / "measurements/detection.csv") if row["head"] == "c7x"]
    usual_ms = {row["model"]: float(row["latency_ms"]) for row in sweep if row["threshold"] == "0.3"}
    inside = []
    for row in sweep:
        if row["model"] in usual_ms and row["threshold"] != "0.3":
            head = "softmax" if "ssd" in row["model"] else "objectness"
            scoring = Scoring(float(row["threshold"]), int(row["top_k"]), head)
            cycles = candidate_cycles(scoring, DEVICE)
            fewer, more = image_range_cycles(scoring, DEVICE)
            added_ms = float(row["latency_ms"]) - usual_ms[row["model"]]
            inside.append(DEVICE.to_ms(cycles - fewer) <= added_ms <= DEVICE.to_ms(cycles + more))
    assert (sum(inside), len(inside)) == (18, 21)


@pytest.mark.parametrize(
    ("head", "threshold", "top_k", "added_ms"),
    [
        ("sigmoid", 0.01, 200, 5.9),
        ("sigmoid", 0.01, 1000, 17.0),
        ("anchor-free", 0.05, 200, 1.8),
        ("anchor-free", 0.01, 200, 5.1),
        ("anchor-free", 0.01, 1000, 5.8),
        ("anchor-free", 0.4, 1000, 0),
    ],
)
def test_heads_that_were_read_from_ti_s_plot(head, threshold, top_k, added_ms):
    cycles = candidate_cycles(Scoring(threshold, top_k, head), DEVICE)
    assert DEVICE.to_ms(cycles) == pytest.approx(added_ms, rel=0.02)
