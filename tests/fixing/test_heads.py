"""What `fix` does with a detector's head: by default, with --detect and with --cut."""

import numpy as np
import onnx
import onnxruntime
import pytest

import c7xsim
from c7xsim.fixing.heads.decoder import decoder_bytes
from c7xsim.readers.prototxt import parse_prototxt
from detectors import ANCHORS, HEIGHT, STRIDES, WIDTH, Net, without_suppression, yolov5, yolov8, yolox
from helpers import command, ids, saved
from values import assert_same_values, run

STOCK = {
    "v5": yolov5,
    "x": yolox,
    "v8": yolov8,
    "segment": lambda: yolov8(task="segment"),
    "pose": lambda: yolov8(task="pose"),
    "obb": lambda: yolov8(task="obb"),
    "26": without_suppression,
    "v10": lambda: without_suppression(bins=16),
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
        (without_suppression(), {"sdk": "10.0"}, "10.1 or later"),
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


@pytest.mark.parametrize("kind", STOCK)
def test_the_cut_model_and_its_decoding_together_equal_the_original(kind):
    model = STOCK[kind]()
    fix = c7xsim.fix(model, cut=True, sdk="8.6")
    heads = run(written(fix))
    decoding = onnxruntime.InferenceSession(fix.package["decode.onnx"])
    (decoded,) = decoding.run(None, {entry.name: heads[entry.name] for entry in decoding.get_inputs()})
    np.testing.assert_allclose(decoded, run(model)[model.graph.output[0].name], rtol=1e-4, atol=1e-4)
    assert fix.proof_headline.startswith("Proved") and "decode.onnx" in fix.proof_headline


def test_a_decoding_that_is_written_wrongly_is_caught(monkeypatch):
    def with_a_wrong_operator(*arguments):
        return decoder_bytes(*arguments).replace(b"Add", b"Sub")

    monkeypatch.setattr("c7xsim.fixing.driver.decoder_bytes", with_a_wrong_operator)
    with pytest.raises(c7xsim.InputError, match="its decoding"):
        c7xsim.fix(yolov8(), cut=True)


def test_the_decodings_time_counts_against_the_wanted_rate(tmp_path):
    fix = c7xsim.fix(yolov8(), cut=True)
    assert fix.invoke_ms == pytest.approx(fix.after.latency_ms.invoke + fix.decoding_ms) and fix.decoding_ms > 0.05
    between = (fix.fps + fix.after.fps) / 2
    arguments = ("fix", saved(tmp_path, yolov8()), "--cut", "--strict", "--fps")
    assert [command(*arguments, fps).returncode for fps in (0.99 * fix.fps, between)] == [0, 1]


@pytest.mark.parametrize("model", [yolov8(), without_suppression()])
def test_the_repair_passes_the_gate_that_allows_the_arm(tmp_path, model):
    arguments = ("fix", saved(tmp_path, model), "--device", "am68a", "--strict")
    assert [command(*arguments, *more).returncode for more in ((), ("--allow-arm",))] == [1, 0]


@pytest.mark.parametrize("model", [without_suppression(), without_suppression(4), without_suppression(bins=16)])
def test_a_head_that_needs_no_suppression_gives_its_own_boxes_from_the_detection_layer(model):
    fix = c7xsim.fix(model, detect=True, device="am68a")
    ((wanted,),) = run(model).values()
    (found,) = run(written(fix))["detections"]
    assert fix.after.verdict == "runs" and fix.max_error is not None
    assert (
        block(fix, fix.after.detail.request.network.source.heads.block)
        .child("detection_output_param")
        .child("nms_param")
        .number("nms_threshold")
        == 1
    )
    np.testing.assert_allclose(found, wanted, rtol=1e-3, atol=1e-3)


def test_scores_never_join_boxes_and_the_arm_only_picks_the_best():
    fix = c7xsim.fix(without_suppression(80), device="am68a", size=320)
    on_arm = [layer for layer in fix.after.layers if layer.unit == "arm"]
    assert fix.after.subgraphs == 1 and "split-of-concat" in [change.id for change in fix.changes]
    assert max(np.prod(layer.output_shape) for layer in on_arm) < 80 * 2100 / 10


def test_the_imports_16_bit_list_ends_where_the_import_does():
    fix = c7xsim.fix(
        yolov8(task="pose"), device="am68a", size=320, runtime_options={"output_feature_16bit_names_list": "t1"}
    )
    assert len(fix.after.detail.request.options.features_16bit) > 1
    assert 'outputFeature16bitNamesList = "t1"' in fix.package["import.txt"].splitlines()


def test_the_detection_layer_does_not_keep_the_opset_from_being_lowered():
    model = yolov5()
    model.opset_import[0].version = 17
    fix = c7xsim.fix(model, detect=True, sdk="8.6")
    assert fix.after.verdict == "runs" and written(fix).opset_import[0].version == 11
    assert run(written(fix))["detections"].shape == (1, 200, 6)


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
