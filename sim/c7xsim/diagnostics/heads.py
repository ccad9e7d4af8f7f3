"""Check that a detection file fits its network, and that box decoding is not left to fixed-point arithmetic."""

import dataclasses
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import Struct

from c7xsim.base.errors import nearest
from c7xsim.base.units import listed
from c7xsim.compiler.extraction import least_shapes
from c7xsim.findings import heads as kinds
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Tensor
from c7xsim.graph.tails import box_decoding
from c7xsim.graph.topology import descendants, tensor_named
from c7xsim.readers.heads import Head, Heads
from c7xsim.request import Request
from c7xsim.results.simulation import Build
from c7xsim.targets import behaviour
from c7xsim.targets.releases import Trait

_NO_BACKGROUND = -1
_MOST_HINTS = 8  # each searches all of the model's names
_ENDS_A_HEAD = ("Conv", "Concat")
_CONTINUES_A_HEAD = ("Conv", "Relu", "Clip", "BatchNormalization")


class _Architecture(Struct, frozen=True):
    networks: str
    blocks: tuple[str, ...]
    code_types: tuple[str, ...] = ()  # those in TI's own files
    decoded: Trait[bool] | None = None  # where not every release decodes it


# The keys are the values of metaArchType.
_ARCHITECTURES = {
    1: _Architecture("TFLite SSD", ("pipeline", "tf_od_api_ssd")),
    3: _Architecture("ONNX SSD", ("caffe_ssd", "tidl_ssd"), ("CENTER_SIZE",)),
    4: _Architecture("YOLOv3", ("tidl_yolo",), ("CENTER_SIZE_EXP",)),
    5: _Architecture("RetinaNet and EfficientDet", ("tidl_retinanet",), ("CENTER_SIZE",)),
    6: _Architecture("YOLOv5, YOLOv7 and YOLOX", ("tidl_yolo",), ("CODE_TYPE_YOLO_V5", "CODE_TYPE_YOLO_X")),
    7: _Architecture("PointPillars", ("tidl_3dod",), ("CODE_TYPE_3DOD",)),
    8: _Architecture("YOLOv8", ("caffe_ssd",), ("CODE_TYPE_DIST2BBOX",), behaviour.HAS_YOLOV8_HEADS),
}


def head_findings(build: Build) -> Iterator[Finding]:
    """Check the detection file against the network and metaArchType, or report that the file is missing."""
    request = build.request
    heads = request.network.source.heads
    number = request.options.meta_arch_type
    has_detection = any(node.op == "Detection" for node in build.graph.nodes)
    if heads is None:
        if number in _ARCHITECTURES and not has_detection:
            yield kinds.HEADS_FILE_ABSENT.raised(architecture=number)
        return

    file = Path(heads.origin).name
    if not heads.heads and not has_detection:
        yield kinds.HEADS_UNNAMED.raised(file=file)
    yield from _tensor_findings(request, build.graph, heads, file)
    yield from _size_findings(request, heads, file)
    yield from _inconsistencies(heads, file)
    if number in _ARCHITECTURES:
        yield from _architecture_findings(request, heads, file, number)


def _size_findings(request: Request, heads: Heads, file: str) -> Iterator[Finding]:
    if request.options.size or not (request.size and heads.height and heads.width):
        return  # a size given as an option overrides the file's
    if (heads.height, heads.width) != request.size:
        height, width = request.size
        stated = f"{heads.height}x{heads.width}"
        yield kinds.HEAD_INPUT_SIZE.raised(file=file, stated=stated, height=height, width=width)


def _inconsistencies(heads: Heads, file: str) -> Iterator[Finding]:
    """Check the detection file for faults that do not depend on the network."""
    if not heads.anchors_pair_up:
        yield kinds.HEAD_ANCHORS.raised(file=file)
    roles = [head.role for head in heads.heads]
    if roles.count("box") != roles.count("class"):
        yield kinds.HEAD_PAIRS.raised(file=file, boxes=roles.count("box"), classes=roles.count("class"))
    if heads.block == "tidl_yolo" and heads.background_label != _NO_BACKGROUND:
        yield kinds.HEAD_BACKGROUND.raised(file=file, label=heads.background_label)


def _architecture_findings(request: Request, heads: Heads, file: str, number: int) -> Iterator[Finding]:
    asked = _ARCHITECTURES[number]
    fitting = {other: known for other, known in _ARCHITECTURES.items() if heads.block in known.blocks}
    if number not in fitting:
        numbers = " or ".join(map(str, fitting)) or "another value"
        yield kinds.HEAD_ARCHITECTURE.raised(
            number=number, networks=asked.networks, file=file, block=heads.block, fitting=numbers
        )
    elif asked.code_types and heads.code_type not in asked.code_types:
        owners = [known.networks for known in fitting.values() if heads.code_type in known.code_types]
        whose = f", which is {owners[0]}'s" if owners else ""
        usual = " or ".join(asked.code_types)
        yield kinds.HEAD_CODE_TYPE.raised(
            file=file, code_type=heads.code_type, whose=whose, networks=asked.networks, usual=usual
        )
    if asked.decoded and not asked.decoded.on(request.target.rules):
        yield kinds.HEAD_RELEASE.raised(networks=asked.networks, first=asked.decoded.first_with(True))


def _tensor_findings(request: Request, graph: Graph, heads: Heads, file: str) -> Iterator[Finding]:
    """Report heads that the model lacks, and heads with the wrong number of channels."""
    known = tensor_named(request.network.source.model)
    absent = [head for head in heads.heads if head.tensor not in known]
    mismatched = [
        head for head in heads.heads if _has_other_channels(graph.tensors.get(known.get(head.tensor, "")), head)
    ]
    if not absent and not mismatched:
        return
    whole = _whole_graph(request)
    if absent:
        names = listed([head.tensor or "(none)" for head in absent], 16)
        yield kinds.HEAD_NOT_IN_MODEL.raised(file=file, names=names, hint=_hint(absent, whole, known))
    for head in mismatched:
        yield _wrong_channels(graph, whole, head, known[head.tensor], file)


def _has_other_channels(tensor: Tensor | None, head: Head) -> bool:
    if tensor is None or head.channels is None or len(tensor.shape) != 4:
        return False
    return head.channels not in (tensor.shape[1], tensor.shape[3])  # channels first, or last


def _whole_graph(request: Request) -> Graph:
    """Return the graph without the config's cut, since the real heads may lie beyond it."""
    model = request.network.source.model
    shapes = {name: request.shapes.get(name, least) for name, least in least_shapes(model).items()}
    return infer(model, shapes, request.network.exported, partial=True)


def _hint(absent: list[Head], whole: Graph, known: Collection[str]) -> str:
    fitting = []
    for channels in dict.fromkeys(head.channels for head in absent):
        fitting += _possible_heads(whole, channels)
    if fitting:
        return f"These have the right channels: {listed(fitting, 12)}."
    alike = []
    for head in absent[:_MOST_HINTS]:
        match = nearest(head.tensor, known)
        if match and not head.tensor.isdigit():  # numbers that look alike are no nearer in the graph
            alike.append(match)
    if alike:
        return f"Did you mean {listed(alike)}?"
    return f"The model ends in {listed(whole.outputs, 8)}."


def _wrong_channels(graph: Graph, whole: Graph, head: Head, name: str, file: str) -> Finding:
    shape = graph.tensors[name].shape
    same_plane = [
        other for other in _possible_heads(whole, head.channels) if whole.tensors[other].shape[2:] == shape[2:]
    ]
    after = descendants(whole.nodes, [name])
    fitting = [other for other in same_plane if other in after] or same_plane
    if fitting:
        fix = f"Name {listed(fitting)} instead, which has {head.channels} channels, here and in any outDataNamesList."
    else:
        fix = "No tensor of this height and width has that many channels; check num_classes and the anchors."
    producer = graph.producers.get(name)
    nodes = producer.sources if producer else ()
    return kinds.HEAD_CHANNELS.raised(
        nodes, file=file, name=head.tensor, channels=shape[1], formula=head.formula, needed=head.channels, fix=fix
    )


def _possible_heads(graph: Graph, channels: int | None) -> list[str]:
    """Return the results of a Conv or Concat that have this many channels and could end a head."""
    names = []
    for node in graph.nodes:
        if node.op not in _ENDS_A_HEAD:
            continue
        name = node.outputs[0]
        shape = graph.tensors[name].shape
        is_inner = any(reader.op in _CONTINUES_A_HEAD for reader in graph.consumers.get(name, ()))
        if len(shape) == 4 and shape[1] == channels and not is_inner:
            names.append(name)
    return names


def decoding_findings(build: Build) -> Iterator[Finding]:
    """Warn if the C7x runs the last node of the box decoding, where coordinates and scores come to share a scale."""
    size, bits, compiled = build.request.size, build.target.bits, build.compiled
    if size is None or bits > 16 or all(node.op != "Sigmoid" for node in build.graph.nodes):
        return
    decoding = box_decoding(build.graph)
    if decoding is None:
        return
    output = decoding.nodes[-1].outputs[0]
    producer = compiled.graph.producers.get(output)
    if producer is None or not compiled.partition.is_offloaded(producer):
        return
    if output in (build.target.options.features_16bit or ()):
        bits = 16
    finding = kinds.BOX_DECODING_QUANTISED.raised(
        producer.sources,
        output=output,
        pixels=max(size),
        bits=bits,
        step=max(size) / 2**bits,
        outcome="lost" if bits == 8 else "coarse",
    )
    yield dataclasses.replace(finding, risk=bits == 8)
