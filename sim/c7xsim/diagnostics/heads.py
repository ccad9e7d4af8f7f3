"""Does the detection file fit the network?"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from c7xsim.base.errors import nearest
from c7xsim.base.units import listed, shape_text
from c7xsim.findings.finding import Evidence, Finding, Severity
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph
from c7xsim.graph.topology import descendants, tensor_named
from c7xsim.readers.heads import Head, Heads
from c7xsim.request import Request
from c7xsim.results.build import Build

_SOURCE = "edgeai-tidl-tools, tidl_fsg_od_meta_arch.md and its sample files"
# By metaArchType: the networks, their blocks, and the code types in TI's own files.
_ARCHITECTURES = {
    1: ("TFLite SSD", ("pipeline", "tf_od_api_ssd"), ()),
    3: ("ONNX SSD", ("caffe_ssd", "tidl_ssd"), ("CENTER_SIZE",)),
    4: ("YOLOv3", ("tidl_yolo",), ("CENTER_SIZE_EXP",)),
    5: ("RetinaNet and EfficientDet", ("tidl_retinanet",), ("CENTER_SIZE",)),
    6: ("YOLOv5, YOLOv7 and YOLOX", ("tidl_yolo",), ("CODE_TYPE_YOLO_V5", "CODE_TYPE_YOLO_X")),
    7: ("PointPillars", ("tidl_3dod",), ("CODE_TYPE_3DOD",)),
    8: ("YOLOv8", ("caffe_ssd",), ("CODE_TYPE_DIST2BBOX",)),
}


def head_findings(build: Build) -> Iterator[Finding]:
    request = build.request
    heads, architecture = request.network.source.heads, request.options.meta_arch_type
    has_own_layer = any(node.op == "Detection" for node in build.graph.nodes)
    if heads is None:
        if architecture in _ARCHITECTURES and not has_own_layer:
            message = f"metaArchType is {architecture}, but no detection file is named, so no detection layer is added."
            yield _finding("heads-file-absent", "warning", message, "Name the prototxt in metaLayersNamesList.")
        return
    if not heads.heads and not has_own_layer:
        message = f"{Path(heads.origin).name} names no head tensors, so no detection layer is added."
        yield _finding(
            "heads-unnamed", "warning", message, "Add box_input and class_input lines, or yolo_param blocks."
        )
    yield from _tensor_findings(request, build.graph, heads)
    yield from _setting_findings(request, heads)


def _finding(
    rule: str, severity: Severity, message: str, fix: str, evidence: Evidence = "computed", nodes: tuple[str, ...] = ()
) -> Finding:
    return Finding(rule, severity, evidence, message, fix, _SOURCE, nodes)


def _tensor_findings(request: Request, graph: Graph, heads: Heads) -> Iterator[Finding]:
    known, file = tensor_named(request.network.source.model), Path(heads.origin).name
    whole_graph = cache(lambda: _whole_graph(request))
    absent = [head for head in heads.heads if head.tensor not in known]
    if absent:
        whole = whole_graph()
        fitting = [
            name for channels in dict.fromkeys(head.channels for head in absent) for name in _having(whole, channels)
        ]
        alike = [match for head in absent[:8] if not head.tensor.isdigit() and (match := nearest(head.tensor, known))]
        fix = f"The model ends in {listed(whole.outputs, 8)}."
        if fitting or alike:
            fix = (
                f"These have the right channels: {listed(fitting, 12)}."
                if fitting
                else f"Did you mean {listed(alike)}?"
            )
        message = (
            f"{file} names the heads {listed([head.tensor or '(none)' for head in absent], 16)}, which the model lacks."
        )
        yield _finding(
            "head-not-in-model",
            "error",
            message,
            f"Name each head's last convolution (YOLOX: the Concat after it). {fix}",
        )
    for head in heads.heads:
        tensor = graph.tensors.get(known.get(head.tensor, ""))
        if (
            tensor
            and head.channels
            and len(tensor.shape) == 4
            and head.channels not in (tensor.shape[1], tensor.shape[3])
        ):
            yield _wrong_channels(graph, whole_graph(), head, known[head.tensor], file)


def _wrong_channels(graph: Graph, whole: Graph, head: Head, name: str, file: str) -> Finding:
    shape = graph.tensors[name].shape
    after = descendants(whole.nodes, [name])
    fitting = [other for other in _having(whole, head.channels) if whole.tensors[other].shape[2:] == shape[2:]]
    fitting = [other for other in fitting if other in after] or fitting
    fix = "No tensor of this height and width has that many; check num_classes and the anchors."
    if fitting:
        fix = f"Name {listed(fitting)} instead, which has {head.channels} channels, here and in any outDataNamesList."
    message = (
        f"{file} names {head.tensor} as a head. "
        f"It has {shape[1]} channels, where a head needs {head.formula} = {head.channels}."
    )
    producer = graph.producers.get(name)
    return _finding("head-channels", "error", message, fix, "inferred", producer.sources if producer else ())


def _whole_graph(request: Request) -> Graph:
    """The right tensors may lie past the config's cut."""
    model = request.network.source.model
    shapes = {
        entry.name: request.shapes.get(entry.name) or tuple(side or 1 for side in entry.shape) for entry in model.inputs
    }
    return infer(model, shapes, request.network.exported, partial=True)


def _having(graph: Graph, channels: int | None) -> list[str]:
    """Tensors that could be a head: results of a convolution or a Concat that no convolution follows."""
    feeding = {
        name
        for node in graph.nodes
        if node.op in ("Conv", "Relu", "Clip", "BatchNormalization")
        for name in node.inputs
    }
    ends = (node.outputs[0] for node in graph.nodes if node.op in ("Conv", "Concat") and node.outputs[0] not in feeding)
    return [
        name for name in ends if graph.tensors[name].shape[1:2] == (channels,) and len(graph.tensors[name].shape) == 4
    ]


def _setting_findings(request: Request, heads: Heads) -> Iterator[Finding]:
    file, size = Path(heads.origin).name, request.size
    if size and heads.height and heads.width and (heads.height, heads.width) != size and not request.options.size:
        message = f"{file} is for an input of {heads.height}x{heads.width}, but the network's is {shape_text(size)}."
        yield _finding(
            "head-input-size", "error", message, f"Set in_height to {size[0]} and in_width to {size[1]}.", "inferred"
        )
    if any(widths != heights or not widths for widths, heights in heads.anchor_counts):
        message = f"In {file}, a head's anchor widths and heights do not pair up."
        yield _finding("head-anchors", "error", message, "Give one anchor_height for each anchor_width.", "inferred")
    boxes, classes = (sum(head.role == role for head in heads.heads) for role in ("box", "class"))
    if boxes != classes:
        yield _finding(
            "head-pairs",
            "error",
            f"{file} has {boxes} box inputs and {classes} class inputs.",
            "Give one of each for every level.",
        )
    if heads.block == "tidl_yolo" and heads.background_label != -1:
        message = f"{file} makes class {heads.background_label} the background; all TI's YOLO files have none."
        yield _finding("head-background", "warning", message, "Set background_label_id to -1.", "inferred")
    number = request.options.meta_arch_type
    if number not in _ARCHITECTURES:
        return
    networks, blocks, code_types = _ARCHITECTURES[number]
    if heads.block not in blocks:
        fitting = (
            " or ".join(str(other) for other, (_, own, _) in _ARCHITECTURES.items() if heads.block in own) or "another"
        )
        message = f"metaArchType {number} is for {networks}, but {file} has a {heads.block} block."
        yield _finding("head-architecture", "warning", message, f"Use type {fitting}, or the right file.", "documented")
    elif code_types and heads.code_type not in code_types:
        owner = next(
            (name for name, own, codes in _ARCHITECTURES.values() if heads.code_type in codes and heads.block in own),
            None,
        )
        whose = f", which is {owner}'s" if owner else ""
        message = (
            f"{file} has code_type {heads.code_type}{whose}. TI's files for {networks} have {' or '.join(code_types)}."
        )
        yield _finding(
            "head-code-type",
            "warning",
            message,
            f"Set code_type to {' or '.join(code_types)}, or boxes decode wrongly.",
            "documented",
        )
    if number == 8 and request.target.rules < (9, 2):
        yield _finding(
            "head-release", "error", "YOLOv8 heads need release 9.2 or later.", "Use 9.2 or later.", "documented"
        )
