"""Detection files: what they imply of the heads, and what they hand the detection layer."""

import shutil

import pytest

import c7xsim
from c7xsim.compiler.network import Network
from c7xsim.readers.heads import parse_heads
from c7xsim.readers.source import read_source
from helpers import NETWORKS, ids, node, onnx_model, saved

YOLO = """tidl_yolo {{
  yolo_param {{ input: "head" anchor_width: [4, 8] anchor_height: [4, 8] }}
  detection_output_param {{
    num_classes: 3 background_label_id: -1 keep_top_k: 20 confidence_threshold: 0.25 nms_param {{ top_k: 500 }} {more}
  }}
  output: "found"
}}"""


def detector(folder, channels, more=""):
    model = onnx_model([node("Conv", "x w", "head")], {"x": (1, 3, 8, 8)}, ["head"], {"w": (channels, 3, 1, 1)})
    saved(folder, model)
    (folder / "net.prototxt").write_text(YOLO.format(more=more))
    (folder / "net.txt").write_text("inputNetFile = net.onnx\nmetaLayersNamesList = net.prototxt\n")
    return folder / "net.txt"


@pytest.mark.parametrize(("more", "pose_values"), [("", 0), ("num_keypoint: 17", 51), ("sub_code_type: 1", 9)])
def test_a_pose_widens_the_head_and_the_result(tmp_path, more, pose_values):
    result = c7xsim.check(detector(tmp_path, 2 * (5 + 3 + pose_values), more))
    assert (result.verdict, result.outputs[0].shape) == ("runs", (1, 20, 6 + pose_values))
    assert "head-channels" in ids(c7xsim.check(detector(tmp_path, 2 * (5 + 3 + pose_values + 1), more)))


def test_runtime_options_override_the_files_scoring(tmp_path):
    source = read_source(detector(tmp_path, 16), runtime_options={"object_detection:confidence_threshold": 0.01})
    attrs = Network.of(source).model.nodes[-1].attrs
    scoring = [attrs[name] for name in ("confidence_threshold", "top_k", "keep_top_k", "score_converter")]
    assert scoring == [0.01, 500, 20, "sigmoid"]


@pytest.mark.parametrize(
    ("fields", "channels"),
    [
        ("prior_box_param { min_size: 20 max_size: 51 aspect_ratio: 2 }", [16, 20]),
        ("prior_box_param { min_size: 20 aspect_ratio: 2 flip: false }", [8, 10]),
        ("prior_box_param { anchor_width: [1, 2, 3] anchor_height: [3, 2, 1] }", [12, 15]),
        ("anchor_param { aspect_ratio: [0.5, 1, 2] scales_per_octave: 3 }", [36, 45]),
        ('head_param { input: "c" }', [None, 5]),
    ],
)
def test_channels_of_box_and_class_heads(fields, channels):
    text = f'caffe_ssd {{ box_input: "b" class_input: "c" {fields} detection_output_param {{ num_classes: 5 }} }}'
    heads = parse_heads(text, "test")
    assert [head.channels for head in heads.heads] == channels
    assert heads.scoring.score_converter == "softmax"


@pytest.mark.parametrize(
    ("network", "old", "new", "rule"),
    [
        ("yolox_s_lite", '"702"', '"7o2"', "head-not-in-model"),
        ("yolox_s_lite", "num_classes: 80", "num_classes: 3", "head-channels"),
        ("yolox_s_lite", "in_width: 640", "in_width: 512", "head-input-size"),
        ("yolox_s_lite", "anchor_height: 8", "", "head-anchors"),
        ("yolox_s_lite", "CODE_TYPE_YOLO_X", "CENTER_SIZE_EXP", "head-code-type"),
        ("ssdlite_mobilenet_v2", "aspect_ratio: 3", "", "head-channels"),
        ("ssdlite_mobilenet_v2", 'class_input: "1043"', "", "head-pairs"),
    ],
)
def test_heads_that_do_not_fit(tmp_path, network, old, new, rule):
    config = shutil.copy(NETWORKS / f"{network}.txt", tmp_path)
    (tmp_path / f"{network}.prototxt").write_text((NETWORKS / f"{network}.prototxt").read_text().replace(old, new))
    result = c7xsim.check(config, network=NETWORKS / f"{network}.onnx")
    assert {name for name in ids(result) if name.startswith("head")} == {rule}
