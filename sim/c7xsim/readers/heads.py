"""Detection files: the prototxts and pipeline configs that tell TIDL where a detector's heads are."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.readers.prototxt import Message, parse_prototxt
from c7xsim.readers.sniff import refuse_mistaken_file

_BLOCKS = ("tidl_yolo", "caffe_ssd", "tidl_ssd", "tidl_retinanet", "tidl_3dod", "tf_od_api_ssd", "tidl_faster_rcnn")
_SOFTMAX_BLOCKS = ("caffe_ssd", "tidl_ssd")  # unless they state a score_converter; the others score by sigmoid
_DEFAULT_KEEP_TOP_K = 200  # assumed, where the file sets no bound
_BOX_VALUES = 4
_YOLO_VALUES = 5  # a box and its objectness
_KEYPOINT_VALUES = 3  # x, y and a confidence
_OBJECT_POSE_VALUES = 9  # six for the rotation and three for the translation
_OBJECT_POSE_CODE = "1"


class Head(Struct, frozen=True):
    """One tensor that the detection layer reads."""

    tensor: str
    role: Literal["yolo", "box", "class", "direction"]
    channels: int | None  # what the file implies, if it says enough
    formula: str = ""


class StatedScoring(Struct, frozen=True):
    """How the file says that candidate boxes are scored and filtered. A field is None if it is not stated."""

    score_converter: str  # softmax, sigmoid or identity
    confidence_threshold: float | None
    top_k: int | None  # candidates that go into suppression
    keep_top_k: int  # boxes in the result


class Heads(Struct, frozen=True):
    """The contents of a detection file."""

    origin: str
    block: str
    heads: tuple[Head, ...]
    scoring: StatedScoring
    height: int = 0
    width: int = 0
    code_type: str = ""
    background_label: int = -1
    outputs: tuple[str, ...] = ()
    pose_values: int = 0  # what each box carries besides its corners, score and label
    anchors_pair_up: bool = True
    nms_threshold: float | None = None  # the overlap at which a box is suppressed; it does not change the time


def read_heads(path: Path) -> Heads:
    """Read a detection file from disk."""
    refuse_mistaken_file(path)
    return parse_heads(read_text(path), str(path))


def parse_heads(text: str, origin: str) -> Heads:
    """Parse the text of a detection file. `origin` names it in messages."""
    root = parse_prototxt(text, origin)
    if "ssd" in root.child("model").blocks:
        return _tensorflow_pipeline(root)
    for name in _BLOCKS:
        if name in root.blocks:
            return _ti_block(name, root.child(name))
    blocks = ", ".join(_BLOCKS)
    raise InputError(f"{origin}: it has no detection block. Expected one of {blocks}, or `model {{ ssd {{`.")


def priors_per_cell(prior: Message) -> int:
    """Count the prior boxes of each cell as Caffe's PriorBox does, unless the anchors are listed one by one."""
    if prior.numbers("anchor_width"):
        return len(prior.numbers("anchor_width"))
    ratios = {1.0}
    for ratio in prior.numbers("aspect_ratio"):
        ratios.add(round(ratio, 4))
        if ratio and prior.flag("flip", True):
            ratios.add(round(1 / ratio, 4))
    return len(ratios) * max(1, len(prior.numbers("min_size"))) + len(prior.numbers("max_size"))


def _ti_block(name: str, block: Message) -> Heads:
    detection = block.child("detection_output_param")
    classes = detection.integer("num_classes", 0, low=0)
    pose_values = _pose_values(detection) or _pose_values(block)
    levels = block.children("yolo_param")
    if name == "tidl_yolo":
        heads = [_yolo_head(level, classes, pose_values) for level in levels]
    else:
        heads = _ssd_heads(block, classes)
    scoring = StatedScoring(
        score_converter=block.text("score_converter", "softmax" if name in _SOFTMAX_BLOCKS else "sigmoid").lower(),
        confidence_threshold=detection.number("confidence_threshold"),
        top_k=_box_limit(detection.child("nms_param"), "top_k"),
        keep_top_k=_box_limit(detection, "keep_top_k") or _DEFAULT_KEEP_TOP_K,
    )
    return Heads(
        origin=block.origin,
        block=name,
        heads=tuple(heads),
        scoring=scoring,
        height=block.integer("in_height", 0, low=0),
        width=block.integer("in_width", 0, low=0),
        code_type=detection.text("code_type", "CORNER"),
        background_label=detection.integer("background_label_id", 0),
        outputs=tuple(dict.fromkeys(block.texts("output"))),
        pose_values=pose_values,
        anchors_pair_up=all(_anchors_pair_up(level) for level in levels),
        nms_threshold=detection.child("nms_param").number("nms_threshold"),
    )


def _box_limit(message: Message, name: str) -> int | None:
    """Return a limit on the number of boxes, or None where TI writes -1 for no limit."""
    bound = message.integer(name, -1)
    return bound if bound > 0 else None


def _pose_values(message: Message) -> int:
    values = _KEYPOINT_VALUES * message.integer("num_keypoint", 0, low=0)
    if message.text("sub_code_type") == _OBJECT_POSE_CODE:
        values += _OBJECT_POSE_VALUES
    return values


def _anchors_pair_up(level: Message) -> bool:
    widths = len(level.numbers("anchor_width"))
    return widths > 0 and widths == len(level.numbers("anchor_height"))


def _yolo_head(level: Message, classes: int, pose_values: int) -> Head:
    anchors = len(level.numbers("anchor_width"))
    if not anchors or not classes:
        return Head(level.text("input"), "yolo", None)
    terms = [term for term in (_YOLO_VALUES, classes, pose_values) if term]
    formula = f"{anchors} x ({' + '.join(map(str, terms))})"
    return Head(level.text("input"), "yolo", anchors * sum(terms), formula)


def _ssd_heads(block: Message, classes: int) -> list[Head]:
    """Return a box head and a class head for each feature map."""
    box_values = _BOX_VALUES
    if not block.child("detection_output_param").flag("share_location", True):
        box_values *= classes
    is_anchor_free = "head_param" in block.blocks
    heads = []
    for level, name in enumerate(block.texts("box_input")):
        anchors = _anchors_at(block, level)
        heads.append(Head(name, "box", anchors * box_values or None, f"{anchors} x {box_values}"))
    for level, name in enumerate(block.texts("class_input")):
        anchors = _anchors_at(block, level)
        if is_anchor_free and not anchors:
            anchors = 1
        heads.append(Head(name, "class", anchors * classes or None, f"{anchors} x {classes}"))
    for name in block.texts("dir_input"):
        heads.append(Head(name, "direction", None))
    return heads


def _anchors_at(block: Message, level: int) -> int:
    """Return the number of anchors in each cell of this feature map, or 0 if the file does not say."""
    if "anchor_param" in block.blocks:
        shared = block.child("anchor_param")
        return len(shared.texts("aspect_ratio")) * shared.integer("scales_per_octave", 1, low=1)
    priors = block.children("prior_box_param")
    return priors_per_cell(priors[level]) if level < len(priors) else 0


def _tensorflow_pipeline(root: Message) -> Heads:
    """Read a config of TensorFlow's Object Detection API. TI adds the heads' names at any of three depths."""
    ssd = root.child("model").child("ssd")
    heads = []
    for block in (root, root.child("model"), ssd):
        heads += _ssd_heads(block, classes=0)
    post_processing = ssd.child("post_processing")
    suppression = post_processing.child("batch_non_max_suppression")
    scoring = StatedScoring(
        score_converter=post_processing.text("score_converter", "identity").lower(),
        confidence_threshold=suppression.number("score_threshold"),
        top_k=_box_limit(suppression, "max_detections_per_class"),
        keep_top_k=_box_limit(suppression, "max_total_detections") or _DEFAULT_KEEP_TOP_K,
    )
    resizer = ssd.child("image_resizer").child("fixed_shape_resizer")
    return Heads(
        origin=root.origin,
        block="pipeline",
        heads=tuple(heads),
        scoring=scoring,
        height=resizer.integer("height", 0, low=0),
        width=resizer.integer("width", 0, low=0),
        nms_threshold=suppression.number("iou_threshold"),
    )
