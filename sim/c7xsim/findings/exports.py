"""Findings about how a model was exported: a file that TIDL may not load, or a size that the model cannot take."""

from c7xsim.findings.finding import Kind

_RETRONET = "github.com/ceptontech/edgeai-tidl-tools, retronet"

FLOAT16_WEIGHTS = Kind(
    id="export-float16",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX file has half-precision weights.",
    message="The file has float16 weights ({names}). One user's float16 model did not import on release 11.1, and no "
    "release is known to accept such weights.",
    fix="Export in float32. TIDL quantises the weights itself, so nothing gets larger or slower.",
    source=_RETRONET,
    risk=True,
)
IR_VERSION = Kind(
    id="export-ir-version",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX file's format version is newer than the release loads.",
    message="The file has ONNX IR version {version}, and release {release} is expected to load {newest} at most. One "
    "user's file of version 10 did not import on release 11.1.",
    fix="Set the model's ir_version to {newest}, and save it again.",
    source=_RETRONET,
    risk=True,
)
OPSET_TOO_NEW = Kind(
    id="export-opset",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX opset is so much newer than those that the release lists that it is not expected to load.",
    message="The model has opset {opset}, and release {release} lists opsets up to {newest}, so it is not expected to "
    "load. One user's model of opset 14 did not load on 8.5 and 8.6, which list opsets up to 11.",
    fix="Export at opset {newest}.",
    source="github.com/Arrowes/Blog",
    risk=True,
)
OPSET_NEWER = Kind(
    id="opset-newer",
    severity="note",
    evidence="documented",
    meaning="The ONNX opset is a little newer than the release lists.",
    message="The model has opset {opset}, and release {release} lists opsets up to {newest}. It may not load.",
    fix="Export at opset {newest}.",
    source="TIDL release notes",
)
UNSORTED_NODES = Kind(
    id="export-unsorted",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX file lists a node before one whose result it reads.",
    message="The file lists {nodes} before the node that computes one of the inputs. ONNX forbids that, and one "
    "user's unsorted file did not import on release 11.1.",
    fix="Sort the nodes topologically, and save the model again.",
    source=_RETRONET,
    risk=True,
)
NO_INNER_SHAPES = Kind(
    id="export-inner-shapes",
    severity="note",
    evidence="field_report",
    meaning="The ONNX file states no shapes for its intermediate tensors.",
    message="The file states no shapes for its intermediate tensors. Unless your scripts infer them first, as many "
    "do, TIDL refuses layers because a dimension is unknown. Two users saw that on release 11.0.",
    fix="Run onnx.shape_inference on the file before compiling.",
    source="github.com/Mohamed-Khalid1/beaglebone-ai64-adas; github.com/saeedahmadicp/ti-edgeai-skills",
)
SIZE_IMPOSSIBLE = Kind(
    id="size-impossible",
    severity="error",
    evidence="computed",
    meaning="A node cannot take the shapes that this input size gives it.",
    message="The network cannot take an input of {size}. It fails at {place}.",
    fix="If that node holds a constant made for one size, export the model again at this size.",
)
