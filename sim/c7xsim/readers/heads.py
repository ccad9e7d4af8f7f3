"""Detection files: the prototxts and pipeline configs that tell TIDL where a detector's heads are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from c7xsim.base.errors import InputError
from c7xsim.base.files import read_text
from c7xsim.readers.prototxt import Message, parse_prototxt
from c7xsim.readers.sniff import refuse_mistaken_file

_DEFAULT_KEPT = 200  # assumed, where the file sets no bound


@dataclass(frozen=True)
class Head:
    tensor: str
    role: Literal["yolo", "box", "class", "direction"]
    channels: int | None  # what the file implies, if it says enough
    formula: str = ""


@dataclass(frozen=True)
class Heads:
    origin: str
    block: str
    heads: tuple[Head, ...]
    height: int = 0
    width: int = 0
    code_type: str = ""
    background_label: int = -1
    kept: int = _DEFAULT_KEPT
    outputs: tuple[str, ...] = ()
    anchor_counts: tuple[tuple[int, int], ...] = ()  # widths and heights given, for each YOLO head


def read_heads(path: Path) -> Heads:
    refuse_mistaken_file(path)
    root = parse_prototxt(read_text(path), str(path))
    if "ssd" in root.child("model").blocks:
        return _pipeline(root)
    kinds = ("tidl_yolo", "caffe_ssd", "tidl_ssd", "tidl_retinanet", "tidl_3dod", "tf_od_api_ssd", "tidl_faster_rcnn")
    kind = next((kind for kind in kinds if kind in root.blocks), None)
    if kind is None:
        raise InputError(f"{path}: no detection block. Expected one of {', '.join(kinds)}, or `model {{ ssd {{`.")
    block = root.child(kind)
    detection = block.child("detection_output_param")
    classes = detection.integer("num_classes", 0, 0)
    levels = block.children("yolo_param")
    return Heads(
        origin=str(path),
        block=kind,
        heads=_yolo_heads(levels, classes) if kind == "tidl_yolo" else _ssd_heads(block, classes),
        height=block.integer("in_height", 0, 0),
        width=block.integer("in_width", 0, 0),
        code_type=detection.text("code_type", "CORNER"),
        background_label=detection.integer("background_label_id", 0),
        kept=max(0, detection.integer("keep_top_k", -1)) or _DEFAULT_KEPT,
        outputs=tuple(dict.fromkeys(block.texts("output"))),
        anchor_counts=tuple((len(x.numbers("anchor_width")), len(x.numbers("anchor_height"))) for x in levels),
    )


def priors_per_cell(prior: Message) -> int:
    """As Caffe's PriorBox counts them."""
    ratios = {1.0}
    for ratio in prior.numbers("aspect_ratio"):
        ratios |= {round(ratio, 4), round(1 / ratio, 4)} if ratio and prior.flag("flip", True) else {round(ratio, 4)}
    return len(ratios) * max(1, len(prior.numbers("min_size"))) + len(prior.numbers("max_size"))


def _yolo_heads(levels: list[Message], classes: int) -> tuple[Head, ...]:
    heads = []
    for level in levels:
        anchors = len(level.numbers("anchor_width"))
        channels = anchors * (5 + classes) if anchors and classes else None
        heads.append(Head(level.text("input"), "yolo", channels, f"{anchors} x (5 + {classes})"))
    return tuple(heads)


def _ssd_heads(block: Message, classes: int) -> tuple[Head, ...]:
    anchors = [priors_per_cell(prior) for prior in block.children("prior_box_param")]
    if "anchor_param" in block.blocks:
        shared = block.child("anchor_param")
        anchors = [len(shared.numbers("aspect_ratio")) * shared.integer("scales_per_octave", 1, 1)]
        anchors *= len(block.texts("box_input"))
    anchor_free = "head_param" in block.blocks
    heads = []
    for level, name in enumerate(block.texts("box_input")):
        count = anchors[level] if level < len(anchors) else 0
        heads.append(Head(name, "box", 4 * count or None, f"{count} x 4"))
    for level, name in enumerate(block.texts("class_input")):
        count = anchors[level] if level < len(anchors) else int(anchor_free)
        heads.append(Head(name, "class", count * classes or None, f"{count} x {classes}"))
    return (*heads, *(Head(name, "direction", None) for name in block.texts("dir_input")))


def _pipeline(root: Message) -> Heads:
    """TensorFlow's Object Detection API. TI adds the head names to it, at any of these levels."""
    ssd = root.child("model").child("ssd")
    resizer = ssd.child("image_resizer").child("fixed_shape_resizer")
    suppression = ssd.child("post_processing").child("batch_non_max_suppression")
    return Heads(
        origin=root.origin,
        block="pipeline",
        heads=tuple(head for block in (root, root.child("model"), ssd) for head in _ssd_heads(block, 0)),
        height=resizer.integer("height", 0, 0),
        width=resizer.integer("width", 0, 0),
        kept=suppression.integer("max_total_detections", _DEFAULT_KEPT, 1),
    )
