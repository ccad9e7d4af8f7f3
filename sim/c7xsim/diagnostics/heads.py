"""Does the detection file fit the network, and the detection type?"""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from c7xsim.diagnostics.head_tensors import tensor_findings
from c7xsim.findings import heads as kinds
from c7xsim.findings.finding import Finding
from c7xsim.readers.heads import Heads
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.targets import behaviour
from c7xsim.targets.trait import Trait

_NO_BACKGROUND = -1


class _Architecture(Struct, frozen=True):
    networks: str
    blocks: tuple[str, ...]
    code_types: tuple[str, ...] = ()  # those in TI's own files
    decoded: Trait[bool] | None = None  # where not every release decodes it


# By metaArchType.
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
    """Faults of the detection file, or the lack of one."""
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
    yield from tensor_findings(request, build.graph, heads, file)
    yield from _size_findings(request, heads, file)
    yield from _own_faults(heads, file)
    if number in _ARCHITECTURES:
        yield from _architecture_findings(request, heads, file, number)


def _size_findings(request: Request, heads: Heads, file: str) -> Iterator[Finding]:
    if request.options.size or not (request.size and heads.height and heads.width):
        return  # --size overrides the file's
    if (heads.height, heads.width) != request.size:
        height, width = request.size
        stated = f"{heads.height}x{heads.width}"
        yield kinds.HEAD_INPUT_SIZE.raised(file=file, stated=stated, height=height, width=width)


def _own_faults(heads: Heads, file: str) -> Iterator[Finding]:
    """What is wrong with the file, whatever the network."""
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
        numbers = " or ".join(map(str, fitting)) or "another"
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
