"""Run every check at the stage whose outcome it reads. The checks of the model's file itself are here too."""

from collections.abc import Iterator

from c7xsim.base.units import counted, listed, shape_text
from c7xsim.diagnostics.buffers import output_findings
from c7xsim.diagnostics.field_reports import field_findings
from c7xsim.diagnostics.heads import decoding_findings, head_findings
from c7xsim.diagnostics.memory import memory_findings
from c7xsim.diagnostics.precision_risks import precision_findings
from c7xsim.diagnostics.settings import config_findings, mode_findings, release_findings
from c7xsim.diagnostics.timeline import cut_findings
from c7xsim.engine.call import Timeline
from c7xsim.findings import exports
from c7xsim.findings.exports import SIZE_IMPOSSIBLE
from c7xsim.findings.finding import Finding
from c7xsim.findings.timing import CONTROL_FLOW_TIME_UNKNOWN
from c7xsim.graph.control_flow import CONTROL_FLOW
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph, Node, body_of
from c7xsim.request import Request
from c7xsim.results.simulation import Build
from c7xsim.targets.behaviour import loads_opset, newest_ir_version, newest_opset


def of_request(request: Request) -> list[Finding]:
    """Check the files and options for faults that do not depend on the input size."""
    return [
        *request.network.findings,
        *release_findings(request),
        *_export_findings(request),
        *config_findings(request),
    ]


def of_size_error(request: Request, error: NodeError) -> Finding:
    """Return the finding for a node that cannot take the input size."""
    nodes = error.node.sources or (error.node.name,)
    return SIZE_IMPOSSIBLE.raised(nodes, size=shape_text(request.size or ()), place=error)


def of_build(build: Build) -> list[Finding]:
    """Check for what TI's compiler would refuse, and for what users have seen go wrong."""
    return [
        *head_findings(build),
        *mode_findings(build),
        *build.compiled.findings,
        *field_findings(build),
        *_control_flow_findings(build.graph),
        *decoding_findings(build),
        *output_findings(build),
        *precision_findings(build),
    ]


def of_timeline(build: Build, timeline: Timeline) -> list[Finding]:
    """Check the memories and the work left on the Arm, which matter only if the network compiles."""
    return [*memory_findings(build), *cut_findings(build.plan, timeline, build.target.device)]


def _export_findings(request: Request) -> Iterator[Finding]:
    """Check how an ONNX file was exported. No fault here stops the simulation, since none changes a layer's time."""
    model = request.network.model
    sdk = request.target.sdk
    if model.format != "onnx":
        return
    if model.ir_version > newest_ir_version(sdk) and not request.options.by_runner:  # the runner lowers it first
        yield exports.IR_VERSION.raised(version=model.ir_version, release=sdk.with_patch, newest=newest_ir_version(sdk))
    if model.opset > newest_opset(sdk):
        kind = exports.OPSET_NEWER if loads_opset(sdk, model.opset) else exports.OPSET_TOO_NEW
        yield kind.raised(opset=model.opset, release=sdk.with_patch, newest=newest_opset(sdk))
    half_precision = model.float16_weights
    if half_precision:
        readers = [node.name for node in model.nodes if not set(node.inputs).isdisjoint(half_precision)]
        yield exports.FLOAT16_WEIGHTS.raised(readers, names=listed(half_precision, 3))
    if model.unsorted_nodes:
        yield exports.UNSORTED_NODES.raised(model.unsorted_nodes, nodes=counted(len(model.unsorted_nodes), "node"))
    if model.lacks_inner_shapes:
        yield exports.NO_INNER_SHAPES.raised()


def _control_flow_findings(graph: Graph) -> Iterator[Finding]:
    """Yield a note for each If, Loop or Scan whose work could not be counted."""
    for node in graph.nodes:
        if cause := _why_uncounted(node):
            yield CONTROL_FLOW_TIME_UNKNOWN.raised(node.sources, node=node.name, op=node.op, cause=cause)


def _why_uncounted(node: Node) -> str | None:
    if node.op not in CONTROL_FLOW:
        return None
    body = body_of(node)
    if body is None:
        return "runs nodes whose shapes are unknown, which are given no time"
    if not body.passes_known:
        return "repeats a number of times that depends on its data, and is timed for one pass"
    for inner in body.graph.nodes:
        if cause := _why_uncounted(inner):
            return f"holds a node that {cause}"
    return None
