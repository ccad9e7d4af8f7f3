"""ONNX exports that TIDL does not load."""

from collections.abc import Iterator

from c7xsim.base.units import counted, listed
from c7xsim.findings import exports
from c7xsim.findings.finding import Finding
from c7xsim.request import Request
from c7xsim.targets.onnx_versions import loads_opset, newest_ir_version, newest_opset


def export_findings(request: Request) -> Iterator[Finding]:
    """Faults of the file as it was exported. None stops the simulation, since its layers would take the same time."""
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
