"""The file that tells TIDL's detection layer about a head, as in edgeai-tidl-tools' tidl_fsg_od_meta_arch.md."""

import json
import re

from c7xsim.base.values import Size
from c7xsim.fixing.heads.detectors import Detector, Family

OUTPUT = "detections"
# A network says nothing of these. They are the usual ones for deployment, and the user's to edit.
CONFIDENCE_THRESHOLD = 0.25
_NMS_THRESHOLD = 0.45
_MOST_BOXES = 200
_NO_SUPPRESSION = 1.0  # no two boxes overlap by more

META_ARCH_TYPES: dict[Family, int] = {"YOLOv5": 6, "YOLOX": 6, "YOLO26": 6, "YOLOv8": 8}
_CODE_TYPES: dict[Family, str] = {
    "YOLOv5": "CODE_TYPE_YOLO_V5",
    "YOLOX": "CODE_TYPE_YOLO_X",
    "YOLO26": "CODE_TYPE_YOLO_X",
    "YOLOv8": "CODE_TYPE_DIST2BBOX",
}


def nms_threshold(detector: Detector) -> float:
    """Return the overlap above which the lesser of two boxes is dropped."""
    return _NO_SUPPRESSION if detector.picked_boxes else _NMS_THRESHOLD


def most_boxes(detector: Detector) -> int:
    """Return the number of rows in the output."""
    return detector.picked_boxes or _MOST_BOXES


def prototxt_of(detector: Detector) -> str:
    """Return the text of the prototxt that describes this head."""
    name = f"name: {_quoted(detector.family.lower())}"
    height, width = detector.size
    if detector.family == "YOLOv8":
        block, heads = "caffe_ssd", _anchor_free_heads(detector)
    else:
        block, heads = "tidl_yolo", _anchored_heads(detector)
    suppression = _block("nms_param", [f"nms_threshold: {nms_threshold(detector)}", f"top_k: {most_boxes(detector)}"])
    detection = [
        f"num_classes: {detector.classes}",
        "share_location: true",
        "background_label_id: -1",
        *suppression,
        f"code_type: {_CODE_TYPES[detector.family]}",
        f"keep_top_k: {most_boxes(detector)}",
        f"confidence_threshold: {CONFIDENCE_THRESHOLD}",
    ]
    body = [
        name,
        f"in_width: {width}",
        f"in_height: {height}",
        *heads,
        *_block("detection_output_param", detection),
        f"output: {_quoted(OUTPUT)}",
    ]
    return "\n".join([name, *_block(block, body)]) + "\n"


def at_size(prototxt: str, size: Size) -> str:
    """Return a user's own prototxt for another input size. Comments and all else stay."""
    height, width = size
    prototxt = re.sub(r"\b((?:in_)?height\s*:\s*)\d+", rf"\g<1>{height}", prototxt)
    return re.sub(r"\b((?:in_)?width\s*:\s*)\d+", rf"\g<1>{width}", prototxt)


def _anchored_heads(detector: Detector) -> list[str]:
    lines = []
    for level in detector.levels:
        widths = [f"anchor_width: {width:g}" for width, _ in level.anchors]
        heights = [f"anchor_height: {height:g}" for _, height in level.anchors]
        lines += _block("yolo_param", [f"input: {_quoted(level.joined or level.tensors[0])}", *widths, *heights])
    return lines


def _anchor_free_heads(detector: Detector) -> list[str]:
    boxes = [_quoted(level.tensors[0]) for level in detector.levels]
    classes = [_quoted(level.tensors[1]) for level in detector.levels]
    lines = [f"class_input: {name}" for name in classes]
    lines += [f"box_input: {name}" for name in boxes]
    for name in (*classes, *boxes):
        lines += _block("head_param", [f"input: {name}"])
    return [*lines, "score_converter: SIGMOID"]


def _block(name: str, lines: list[str]) -> list[str]:
    return [f"{name} {{", *(f"  {line}" for line in lines), "}"]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
