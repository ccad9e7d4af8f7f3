"""Failures that users have reported, each matched no more widely than its evidence.

A match is a resemblance. None of these has a confirmed cause.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from c7xsim.base.units import bytes_text
from c7xsim.compiler.program import Layer
from c7xsim.findings.finding import Finding, Severity
from c7xsim.graph.ir import Node, real_rank
from c7xsim.planner.plan import Plan
from c7xsim.results.build import Build

Matcher = Callable[[Build], list[str]]
_LARGEST_FC_SEEN_TO_FAIL = 2048 * 91224


@dataclass(frozen=True)
class FieldReport:
    id: str
    chip: str
    release: str
    nodes: Matcher
    what_happened: str
    fix: str
    source: str
    risk: bool = True


def _offloaded(build: Build, *ops: str) -> list[Node]:
    compiled = build.compiled
    return [node for node in compiled.graph.nodes if node.op in ops and compiled.partition.is_offloaded(node)]


def _after_conv(build: Build, *ops: str) -> list[str]:
    producers = build.compiled.graph.producers
    nodes = (
        node
        for node in _offloaded(build, *ops)
        if node.inputs[0] in producers and producers[node.inputs[0]].op == "Conv"
    )
    return [node.name for node in nodes]


def _softmax_of_planes(build: Build) -> list[str]:
    return [
        node.name for node in _offloaded(build, "Softmax") if real_rank(build.compiled.graph.in_shape(node)[1:]) > 1
    ]


def _conv_leaving_and_feeding(build: Build) -> list[str]:
    layers = [step.layer for step in build.plan.steps]
    leaving, feeding = ({name for x in layers if x.type == kind for name in x.inputs} for kind in ("convert", "conv"))
    both = leaving & feeding if build.target.flow == "osrt" and build.target.data_convert == 3 else set()
    return [layer.name for layer in layers if layer.type == "conv" and layer.outputs[0] in both]


def _huge_fc(build: Build) -> list[str]:
    layers = (step.layer for step in build.plan.steps if step.layer.type == "fc" and step.layer.unit != "arm")
    return [layer.name for layer in layers if layer.weight_bytes >= _LARGEST_FC_SEEN_TO_FAIL]


def _channel_attention(build: Build) -> list[str]:
    producers, found = build.compiled.graph.producers, []
    for softmax in (node for node in build.compiled.graph.nodes if node.op == "Softmax"):
        chain = [softmax]
        for op in ("Sub", "Expand", "ReduceMax", "MatMul"):
            chain += [producers[name] for name in chain[-1].inputs if name in producers and producers[name].op == op][
                :1
            ]
        found += [node.name for node in chain] if len(chain) == 5 else []
    return found


def _deconv_without_shapes(build: Build) -> list[str]:
    model = build.request.network.model
    plain = model.format == "onnx" and model.opset and build.target.flow == "osrt"
    nodes = _offloaded(build, "ConvTranspose") if plain else []
    return [
        node.name for node in nodes if node.inputs[0] not in model.stated and node.inputs[0] not in build.request.shapes
    ]


def _pool_and_shuffle(plan: Plan) -> list[Layer]:
    layers = [step.layer for step in plan.steps if step.layer.unit != "arm"]
    return [x for x in layers if x.type == "shuffle" or (x.type == "pool" and x.window[:2] == ((3, 3), (1, 1)))]


def spilled_pool_and_shuffle(build: Build) -> list[str]:
    plan = build.plan
    averaging = {node.name for node in _offloaded(build, "AveragePool")}
    layers = [x for x in _pool_and_shuffle(plan) if x.type == "shuffle" or x.name in averaging]
    spilled = any(plan.buffer_of(name).memory == "ddr" for layer in layers for name in layer.inputs + layer.outputs)
    return [name for layer in layers for name in layer.nodes] if spilled and len({x.type for x in layers}) == 2 else []


_BEAGLEBONE = "github.com/QuangVinhMSC/Setup-BeagleBone-AI64-to-use-yolo-obb-26"
_ADAS = "github.com/Mohamed-Khalid1/beaglebone-ai64-adas"
_MO_62A = "github.com/inhandnet/mo-62a"
REPORTS = (
    FieldReport(
        "field-sigmoid-hang",
        "tda4vm",
        "8.2",
        lambda build: _after_conv(build, "Sigmoid", "SiLU"),
        "a Sigmoid after a convolution compiled, then hung the board's first run, at 8 and at 16 bits",
        "Use release 10.0, where it ran, or replace it with ReLU and retrain.",
        _BEAGLEBONE,
    ),
    FieldReport(
        "field-softmax-create",
        "tda4vm",
        "10.0",
        _softmax_of_planes,
        "a Softmax over a feature map ran on the PC, but the board failed to create the network",
        "Keep it on the Arm, with --deny Softmax (deny_list:layer_type); that took 0.3 ms.",
        _BEAGLEBONE,
    ),
    FieldReport(
        "field-shared-output-hang",
        "tda4vm",
        "8.2",
        _conv_leaving_and_feeding,
        "a convolution whose output both left the subgraph and fed another convolution hung the board at set-up",
        "Export that output through an identity 3x3 depthwise convolution.",
        _BEAGLEBONE,
    ),
    FieldReport(
        "field-large-fc-reset",
        "tda4vm",
        "11.0",
        _huge_fc,
        "a fully connected layer of 2048 x 91224 reset the board on loading",
        "Keep it on the Arm (about 154 ms there), or factor it into smaller layers.",
        _ADAS,
    ),
    FieldReport(
        "field-attention-compile-hang",
        "tda4vm",
        "11.0",
        _channel_attention,
        "channel attention (MatMul, ReduceMax, Expand, Sub, Softmax) hung the compiler",
        "Remove the block.",
        _ADAS,
    ),
    FieldReport(
        "field-deconv-shapes",
        "tda4vm",
        "11.0",
        _deconv_without_shapes,
        "a ConvTranspose in a file with no stored shapes was refused for an unknown dimension",
        "Run ONNX shape inference on the file first.",
        _ADAS,
        risk=False,
    ),
    FieldReport(
        "field-silu-init",
        "am62a",
        "11.2",
        lambda build: _after_conv(build, "SiLU") if build.target.bits == 8 else [],
        "an 8-bit SiLU after a convolution compiled, but failed to initialise on the board",
        "Replace it with ReLU and retrain. AM68A passes the same tests.",
        _MO_62A,
    ),
    FieldReport(
        "field-16-bit-hang",
        "am62a",
        "11.2",
        lambda build: [""] if build.target.bits == 16 else [],
        "YOLOX-nano hung on loading at 16 bits, and ran at 8; it was not narrowed to a layer",
        "If loading hangs, try 8 bits, with 16 only where needed.",
        _MO_62A,
        risk=False,
    ),
    FieldReport(
        "field-high-resolution",
        "tda4vm",
        "8.2",
        spilled_pool_and_shuffle,
        "a network with a 3x3 stride-1 average pool and a channel shuffle ran at 320x512, "
        "but at 512x1024 ran only in PC "
        "emulation; without those two layers it ran on the board",
        "Remove or replace the two layers (a depthwise convolution can do the pool, a 1x1 convolution the shuffle), "
        "or try a later release.",
        "TI's forum: Not able to infer high resolution images on target",
    ),
)


def field_findings(build: Build) -> Iterator[Finding]:
    for report in REPORTS:
        applies = (report.chip, report.release) == (build.target.device.chip, str(build.target.rules))
        if not applies or not (nodes := report.nodes(build)):
            continue
        message = (
            f"On {report.chip} {report.release}, {report.what_happened}. This is a resemblance; the cause is not known."
        )
        if report.nodes is spilled_pool_and_shuffle:
            message += f" Here {whereabouts(build.plan, nodes)}."
        severity: Severity = "warning" if report.risk else "note"
        yield Finding(
            report.id,
            severity,
            "field_report",
            message,
            report.fix,
            report.source,
            tuple(filter(None, nodes)),
            report.risk,
        )


def whereabouts(plan: Plan, nodes: list[str]) -> str:
    layers = [layer for layer in _pool_and_shuffle(plan) if layer.name in nodes][:4]
    buffers = ((layer, plan.buffer_of(layer.outputs[0])) for layer in layers)
    return ", and ".join(
        f"{x.name} writes {bytes_text(b.size_bytes)} to {'L3' if b.memory == 'l3' else 'DDR'}" for x, b in buffers
    )
