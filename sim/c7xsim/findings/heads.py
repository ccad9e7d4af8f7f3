"""Findings about a detector: its box decoding, and the prototxt that tells TIDL where its heads are."""

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Kind

_SOURCE = "edgeai-tidl-tools, tidl_fsg_od_meta_arch.md and its sample files"

HEADS_FILE_ABSENT = Kind(
    id="heads-file-absent",
    severity="warning",
    evidence="computed",
    meaning="`metaArchType` asks for a detection layer, but no detection file is named.",
    message="metaArchType is {architecture}, but no detection file is named, so no detection layer is added.",
    fix="Name the prototxt in metaLayersNamesList.",
    source=_SOURCE,
)
HEADS_UNNAMED = Kind(
    id="heads-unnamed",
    severity="warning",
    evidence="computed",
    meaning="The detection file names no head tensors.",
    message="{file} names no head tensors, so no detection layer is added.",
    fix="Add box_input and class_input lines, or yolo_param blocks.",
    source=_SOURCE,
)
HEAD_NOT_IN_MODEL = Kind(
    id="head-not-in-model",
    severity="error",
    evidence="computed",
    meaning="The detection file names a tensor that the model lacks.",
    message="{file} names the heads {names}, which the model lacks.",
    fix="Name each head's last convolution (YOLOX: the Concat after it). {hint}",
    source=_SOURCE,
)
HEAD_CHANNELS = Kind(
    id="head-channels",
    severity="error",
    evidence="inferred",
    meaning="A head's number of channels does not match its anchors, classes and keypoints.",
    message="{file} names {name} as a head. It has {channels} channels, where a head needs {formula} = {needed}.",
    fix="{fix}",
    source=_SOURCE,
)
HEAD_INPUT_SIZE = Kind(
    id="head-input-size",
    severity="error",
    evidence="inferred",
    meaning="The detection file states an input size that differs from the network's.",
    message="{file} is for an input of {stated}, but the network's is {height}x{width}.",
    fix="Set in_height to {height} and in_width to {width}.",
    source=_SOURCE,
)
HEAD_ANCHORS = Kind(
    id="head-anchors",
    severity="error",
    evidence="inferred",
    meaning="A YOLO head has different numbers of anchor widths and anchor heights.",
    message="In {file}, a head's anchor widths and heights do not pair up.",
    fix="Give one anchor_height for each anchor_width.",
    source=_SOURCE,
)
HEAD_PAIRS = Kind(
    id="head-pairs",
    severity="error",
    evidence="computed",
    meaning="The detection file has different numbers of box inputs and class inputs.",
    message="{file} has {boxes} box inputs and {classes} class inputs.",
    fix="Give one box_input and one class_input for each feature map.",
    source=_SOURCE,
)
HEAD_BACKGROUND = Kind(
    id="head-background",
    severity="warning",
    evidence="inferred",
    meaning="A YOLO detection file has a background class.",
    message="{file} makes class {label} the background, but none of TI's YOLO files has a background class.",
    fix="Set background_label_id to -1.",
    source=_SOURCE,
)
HEAD_ARCHITECTURE = Kind(
    id="head-architecture",
    severity="warning",
    evidence="documented",
    meaning="`metaArchType` does not match the kind of detection file.",
    message="metaArchType {number} is for {networks}, but {file} has a {block} block.",
    fix="Set metaArchType to {fitting}, or name the detection file that belongs to this network.",
    source=_SOURCE,
)
HEAD_CODE_TYPE = Kind(
    id="head-code-type",
    severity="warning",
    evidence="documented",
    meaning="The detection file's `code_type` belongs to another family of networks.",
    message="{file} has code_type {code_type}{whose}. TI's files for {networks} have {usual}.",
    fix="Set code_type to {usual}, or boxes decode wrongly.",
    source=_SOURCE,
)
HEAD_RELEASE = Kind(
    id="head-release",
    severity="error",
    evidence="documented",
    meaning="This release cannot decode this kind of head.",
    message="{networks} heads need release {first} or later.",
    fix="Use {first} or later.",
    source=_SOURCE,
)
BOX_DECODING_QUANTISED = Kind(
    id="box-decoding-quantised",
    severity="warning",
    evidence="inferred",
    meaning="The C7x computes an output that holds both box coordinates and scores, with one scale for both. "
    "At 8 bits that is a risk.",
    message="The C7x computes {output}, which holds box coordinates (up to {pixels}) and scores (up to 1) with one "
    "scale. At {bits} bits a quantisation step is then about {step:.2g}, so the scores are {outcome}.",
    fix="Decode the boxes on the Arm, as `c7xsim fix` arranges, or in TIDL's detection layer, with `c7xsim fix "
    f"{Option('detect')}`.",
    source="users whose stock YOLO exports ran on boards decoded them on the Arm",
    risk=True,
)
