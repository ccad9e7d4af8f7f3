"""Simulate one request: from shapes to a verdict."""

from collections.abc import Iterable
from dataclasses import replace

from c7xsim.analysis.buffers import edge_buffers
from c7xsim.analysis.checks.cuts import cut_findings
from c7xsim.analysis.checks.field_reports import field_findings
from c7xsim.analysis.checks.heads import head_findings
from c7xsim.analysis.checks.memory import memory_findings, memory_use
from c7xsim.analysis.checks.outputs import output_findings
from c7xsim.analysis.checks.settings import config_findings, mode_findings, release_findings
from c7xsim.analysis.checks.uncertainty import latency_range
from c7xsim.analysis.layer_table import layer_results, overall_bound
from c7xsim.analysis.request import Request
from c7xsim.analysis.result import Detail, Latency, NodeCount, Result, Traffic, Verdict
from c7xsim.analysis.sizes import doubling_sizes, nearest_sizes
from c7xsim.analysis.supertiling import best_plan
from c7xsim.base.findings import Finding, grouped, is_grave
from c7xsim.base.units import shape_text
from c7xsim.engine.call import TIMERS, run_call
from c7xsim.graph.infer import NodeError
from c7xsim.graph.macs import graph_macs
from c7xsim.planner.plan import Plan


def simulate(request: Request, search: bool = True) -> Result:
    """Without `search`, findings do not name other sizes, which saves planning them."""
    findings = [*request.network.findings, *release_findings(request), *config_findings(request)]
    try:
        graph = request.graph
    except NodeError as error:
        return _result(request, [*findings, _size_finding(request, error, search)])
    compiled, target = request.compiled, request.target
    findings += [*head_findings(request), *mode_findings(request)]
    findings += _with_exact_doublings(request, compiled.findings) if search else compiled.findings
    plan = best_plan(request)
    stopped = any(finding.severity == "error" for finding in findings)
    findings += field_findings(request, plan, search)
    nodes = {name for node in compiled.graph.nodes for name in node.sources + node.riders}
    on_arm = {
        name
        for node in compiled.graph.nodes
        if not compiled.partition.is_offloaded(node)
        for name in node.sources + node.riders
    }
    inputs, outputs = edge_buffers(request, plan)
    findings += output_findings(outputs, target.flow)
    partly_on_arm = not all(map(compiled.partition.is_offloaded, compiled.graph.nodes))
    described = replace(
        _result(request, findings, partly_on_arm),
        nodes=NodeCount(len(nodes), len(nodes - on_arm)),
        subgraphs=len(plan.program.subgraphs),
        macs=graph_macs(graph) * target.batch // target.model_batch,
        inputs=inputs,
        outputs=outputs,
        detail=Detail(request, plan),
    )
    return described if stopped else _timed(described, request, plan, partly_on_arm, search)


def _timed(result: Result, request: Request, plan: Plan, partly_on_arm: bool, search: bool) -> Result:
    target, device = request.target, request.target.device
    timeline = run_call(plan, device, target.rules, bool(request.options.exact))
    layers = layer_results(plan, timeline, device)
    latency = Latency(*(round(device.to_ms(timeline.cycles(timer)), 6) for timer in TIMERS))
    invoke_ms = max(latency.invoke, 1e-6)
    bounds, doubts = latency_range(invoke_ms, plan, layers, target)
    findings = grouped(
        [*result.findings, *memory_findings(request, plan, search), *cut_findings(plan, timeline, device), *doubts]
    )
    return replace(
        result,
        verdict=_verdict(findings, partly_on_arm),
        findings=findings,
        cycles=sum(layer.cycles for layer in layers),
        latency_ms=latency,
        latency_range_ms=bounds,
        fps=round(1e3 * target.batch / invoke_ms, 6),
        ddr_bytes=Traffic(sum(x.ddr_read_bytes for x in layers), sum(x.ddr_write_bytes for x in layers)),
        memory=memory_use(request, plan),
        bound=overall_bound(layers),
        layers=layers,
        detail=Detail(request, plan, timeline),
    )


def _result(request: Request, findings: list[Finding], partly_on_arm: bool = False) -> Result:
    target = request.target
    return Result(
        model=request.network.source.name,
        device=target.device.name,
        sdk=str(target.sdk),
        flow=target.flow,
        bits=target.bits,
        size=request.size,
        batch=target.batch,
        cores=target.cores,
        high_res=target.high_res,
        verdict=_verdict(findings, partly_on_arm),
        findings=grouped(findings),
        detail=Detail(request),
    )


def _verdict(findings: Iterable[Finding], partly_on_arm: bool) -> Verdict:
    grave = [finding for finding in findings if is_grave(finding)]
    if grave:
        return "fails" if any(finding.severity == "error" for finding in grave) else "at_risk"
    return "runs_partly_on_arm" if partly_on_arm else "runs"


def _size_finding(request: Request, error: NodeError, search: bool) -> Finding:
    sizes = " or ".join(map(shape_text, nearest_sizes(request))) if search else ""
    fix = f"Use {sizes}, or export the model again at this size." if sizes else "Export the model again at this size."
    message = f"The network cannot take {shape_text(request.size or ())}, at {error}."
    return Finding("size-impossible", "error", "computed", message, fix, "", error.node.sources or (error.node.name,))


def _with_exact_doublings(request: Request, findings: tuple[Finding, ...]) -> list[Finding]:
    """Where a Resize is at fault for its scale, name the sizes at which none is."""
    sizes = doubling_sizes(request) if any(finding.id == "resize-scale" for finding in findings) else []
    advice = f" Every Resize is an exact doubling at {' and at '.join(map(shape_text, sizes))}." if sizes else ""
    return [
        replace(finding, fix=finding.fix + advice) if finding.id == "resize-scale" else finding for finding in findings
    ]
