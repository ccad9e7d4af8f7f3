"""What `fix` does with a detector's head: by default, with --detect and with --cut."""

import numpy as np
import onnx
import pytest

import c7xsim
from c7xsim.readers.prototxt import parse_prototxt
from detectors import ANCHORS, HEIGHT, STRIDES, WIDTH, Net, yolov5, yolov8, yolox
from helpers import ids, saved
from values import assert_same_values, run

STOCK = {
    "v5": yolov5,
    "x": yolox,
    "v8": yolov8,
    "segment": lambda: yolov8(task="segment"),
    "pose": lambda: yolov8(task="pose"),
    "obb": lambda: yolov8(task="obb"),
}


def written(fix):
    return onnx.load_from_string(fix.package["model.onnx"])


def block(fix, name):
    return parse_prototxt(fix.package["heads.prototxt"], "heads").child(name)


@pytest.mark.parametrize("kind", STOCK)
def test_box_decoding_stays_on_the_arm_as_one_tail(kind):
    model = STOCK[kind]()
    fix = c7xsim.fix(model, device="am68a")
    units = [layer.unit for layer in fix.after.layers]
    on_arm = {name for layer in fix.after.layers if layer.unit == "arm" for name in layer.nodes}
    (last,) = (node.name for node in model.graph.node if model.graph.output[0].name in node.output)
    assert fix.after.subgraphs == 1
    assert set(units[units.index("arm") :]) == {"arm"} and last in on_arm
    assert "box-decoding-quantised" not in ids(fix.after)
    assert_same_values(written(fix), model)


def test_the_tail_is_shortened_only_where_the_arm_would_slow_the_network():
    def softmax_is_on_arm(**options):
        layers = c7xsim.fix(yolov8(), size=320, **options).after.layers
        return any(layer.type == "softmax" and layer.unit == "arm" for layer in layers)

    assert softmax_is_on_arm(device="am68a", overrides={"arm.tensor_gb_s": 8}, sdk="10.1")
    assert not softmax_is_on_arm(device="am68a")


def test_a_package_that_is_fixed_again_needs_nothing(tmp_path):
    c7xsim.fix(yolov8()).save(tmp_path)
    assert c7xsim.fix(tmp_path / "config.yaml").changes == ()


def test_masks_stay_on_the_c7x():
    model = yolov8(task="segment")
    (masks,) = (node.name for node in model.graph.node if model.graph.output[1].name in node.output)
    (change,) = (change for change in c7xsim.fix(model).changes if change.id == "decoding-on-arm")
    assert masks not in change.nodes


def test_run_warns_of_boxes_and_scores_on_one_scale():
    assert "box-decoding-quantised" in ids(c7xsim.simulate(yolov8(), device="am68a"))
    assert "box-decoding-quantised" not in ids(c7xsim.simulate(yolov5(decoded=False), device="am68a"))


def test_a_position_embedding_is_no_box_decoding():
    net = Net()
    tokens = net.op("Add", net.op("Reshape", net.conv("x", 3, 8, 3, 2), [1, 8, -1]), np.ones((1, 8, 32 * 48)))
    model = net.model(net.op("Sigmoid", net.op("MatMul", tokens, np.ones((32 * 48, 4)) / 1000)))
    assert "decoding-on-arm" not in [change.id for change in c7xsim.fix(model).changes]


def test_with_tidlrt_the_import_ends_at_the_heads_and_the_model_stays_whole(tmp_path):
    model = yolov8()
    fix = c7xsim.fix(model, flow="tidlrt")
    fix.save(tmp_path)
    assert fix.after.verdict == "runs"
    assert sorted(buffer.shape[1] for buffer in fix.after.outputs) == [3, 3, 3, 64, 64, 64]
    assert c7xsim.simulate(tmp_path / "import.txt").latency_ms == fix.after.latency_ms
    assert_same_values(written(fix), model)


def decoded_boxes(model, family):
    """As the original's own decoding gives it: x1, y1, x2, y2, score and class."""
    (rows,) = next(iter(run(model).values()))
    rows = rows.T if family == "v8" else rows
    scores = rows[:, 4:] if family == "v8" else rows[:, 4:5] * rows[:, 5:]
    corners = np.concatenate([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2], axis=1)
    boxes = [np.c_[corners, scores[:, label], np.full(len(rows), label)] for label in range(scores.shape[1])]
    return np.concatenate(boxes)


@pytest.mark.parametrize(
    ("family", "model"),
    [
        ("v5", yolov5()),
        ("v5", yolov5(1, folded=True)),
        ("x", yolox()),
        ("x", yolox(1)),
        ("v8", yolov8()),
        ("v8", yolov8(64)),
    ],
)
def test_detected_boxes_are_among_those_that_the_original_decodes(family, model):
    fix = c7xsim.fix(model, detect=True)
    onnx.checker.check_model(written(fix), full_check=True)
    (detections,) = run(written(fix))["detections"]
    found = detections[detections[:, 5] >= 0]
    decoded = decoded_boxes(model, family)
    assert fix.after.verdict == "runs" and fix.after.outputs[0].shape == (1, *detections.shape)
    assert len(found) > 3 and found[0, 4] == pytest.approx(decoded[:, 4].max(), rel=1e-4)
    for box in found:
        assert abs(decoded - box).max(axis=1).min() < 1e-2
    assert any("outputs change" in note for note in fix.notes)


def test_the_prototxt_has_the_graphs_own_anchors():
    yolo = block(c7xsim.fix(yolov5(7), detect=True), "tidl_yolo")
    levels = yolo.children("yolo_param")
    anchors = [tuple(zip(x.numbers("anchor_width"), x.numbers("anchor_height"), strict=True)) for x in levels]
    assert tuple(anchors) == ANCHORS
    assert (yolo.integer("in_height", 0), yolo.integer("in_width", 0)) == (HEIGHT, WIDTH)
    assert yolo.child("detection_output_param").integer("num_classes", 0) == 7


def test_a_yolox_head_has_its_strides_as_anchors():
    yolo = block(c7xsim.fix(yolox(), detect=True), "tidl_yolo")
    assert tuple(level.numbers("anchor_width")[0] for level in yolo.children("yolo_param")) == STRIDES
    assert yolo.child("detection_output_param").text("code_type") == "CODE_TYPE_YOLO_X"


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        (yolov8(task="segment"), {}, "segmentation masks"),
        (yolov8(task="pose"), {}, "keypoints"),
        (yolov8(task="obb"), {}, "angles"),
        (yolov8(), {"sdk": "9.1"}, "9.2 or later"),
        (yolov5(decoded=False), {}, "no anchors"),
        ("resnet18", {}, "no convolution over a feature map"),
    ],
)
def test_a_head_that_the_layer_cannot_take_is_refused(model, options, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.fix(model, detect=True, **options)


def test_cut_ends_the_model_at_its_head_convolutions():
    fix = c7xsim.fix(yolov5(), cut=True)
    assert [values.shape for values in run(written(fix)).values()] == [(1, 24, 8, 12), (1, 24, 4, 6), (1, 24, 2, 3)]


def test_the_users_own_prototxt_is_kept_and_resized(tmp_path):
    first = c7xsim.fix(saved(tmp_path, yolov5()), detect=True)
    config = tmp_path / "own.yaml"
    (tmp_path / "own.prototxt").write_text("# mine\n" + first.package["heads.prototxt"])
    config.write_text(
        "session:\n  model_path: net.onnx\n  runtime_options:\n    object_detection:meta_arch_type: 6\n"
        "    object_detection:meta_layers_names_list: own.prototxt\n"
    )
    fix = c7xsim.fix(config, size=(128, 128))
    assert fix.package["heads.prototxt"].startswith("# mine")
    assert block(fix, "tidl_yolo").integer("in_width", 0) == 128
    assert fix.after.verdict == "runs" and "detection" in [layer.type for layer in fix.after.layers]
    assert [values.shape for values in run(written(fix)).values()] == [(1, 3 * (256 + 64 + 16), 8)]


def test_the_shortest_tail_leaves_the_arm_one_sum_for_boxes_and_one_for_keypoints():
    fix = c7xsim.fix(yolov8(task="pose"), device="am68a", size=320)
    layers = fix.after.layers
    assert [layer.type for layer in layers if layer.unit == "arm"].count("eltwise") == 2
    assert fix.after.subgraphs == 1
    assert {layer.bits for layer in layers if layer.unit == "c7x" and layer.type == "concat"} == {8, 16}
    assert "--skip decoding-on-arm" in fix.why_slower
    assert fix.max_error < 1e-5


def test_advice_says_that_the_detection_layer_changes_the_outputs():
    advice = c7xsim.advise(yolov8(), sdk="9.2", jobs=1).advice
    (suggestion,) = (item for item in advice if item.effect == "changes the outputs")
    assert "detection layer" in suggestion.change
