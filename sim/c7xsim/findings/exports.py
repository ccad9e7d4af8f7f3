"""Findings about an ONNX file that TIDL may not load, whatever its layers."""

from c7xsim.findings.kind import Kind

_RETRONET = "github.com/ceptontech/edgeai-tidl-tools, retronet"

FLOAT16_WEIGHTS = Kind(
    id="export-float16",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX file has half-precision weights.",
    message="The file has float16 weights ({names}). A user's did not import on 11.1, and no release is known to "
    "take them.",
    fix="Export in float32. TIDL quantises the weights itself, so nothing gets larger or slower.",
    source=_RETRONET,
    risk=True,
)
IR_VERSION = Kind(
    id="export-ir-version",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX file's format version is newer than the release loads.",
    message="The file has ONNX IR version {version}, and release {release} is expected to load {newest} at most. "
    "A user's version 10 did not import on 11.1.",
    fix="Set the model's ir_version to {newest}, and save it again.",
    source=_RETRONET,
    risk=True,
)
OPSET_TOO_NEW = Kind(
    id="export-opset",
    severity="warning",
    evidence="field_report",
    meaning="The ONNX opset is too far past the release's list to load.",
    message="The model has opset {opset}, and release {release} lists opsets up to {newest}, so it is not expected "
    "to load. On 8.5 and 8.6, which list 11, a user's opset 14 did not.",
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
    message="The file lists {nodes} before a node whose result is needed there. ONNX forbids that, and a user's "
    "such file did not import on 11.1.",
    fix="Sort the nodes topologically, and save the model again.",
    source=_RETRONET,
    risk=True,
)
NO_INNER_SHAPES = Kind(
    id="export-inner-shapes",
    severity="note",
    evidence="field_report",
    meaning="The ONNX file states no shapes between its nodes.",
    message="The file states no shapes for its inner tensors. Unless your flow infers them first, as many do, "
    "TIDL refuses layers for an unknown dimension, as two users saw on 11.0.",
    fix="Run onnx.shape_inference on the file before compiling.",
    source="github.com/Mohamed-Khalid1/beaglebone-ai64-adas; github.com/saeedahmadicp/ti-edgeai-skills",
)
