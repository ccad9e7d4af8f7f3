"""Read a result off the stages that a request reached."""

from collections.abc import Sequence
from dataclasses import replace

from c7xsim.compiler.driver import Compiled
from c7xsim.compiler.target import Target
from c7xsim.diagnostics.breakdown import ideal_mac_ms, time_breakdown_ms
from c7xsim.diagnostics.buffers import input_buffers, output_buffers
from c7xsim.diagnostics.layer_table import layer_results, overall_bound
from c7xsim.diagnostics.memory import memory_use
from c7xsim.diagnostics.uncertainty import latency_range
from c7xsim.engine.call import TIMERS, Timeline
from c7xsim.findings.finding import Finding, grouped
from c7xsim.graph.macs import graph_macs
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.results.simulation import Detail, Latency, NodeCount, Result, Traffic, Verdict

_SHORTEST_CALL_MS = 1e-6


def of_request(request: Request, findings: Sequence[Finding], partly_on_arm: bool = False) -> Result:
    """The settings and the verdict."""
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
        overrides=overrides_of(target),
        detail=Detail(request),
    )


def of_build(build: Build, findings: Sequence[Finding]) -> Result:
    """Those, and what the compiler made of the network."""
    target, compiled = build.target, build.compiled
    partly_on_arm = not all(map(compiled.partition.is_offloaded, compiled.graph.nodes))
    return replace(
        of_request(build.request, findings, partly_on_arm),
        nodes=_node_count(compiled),
        subgraphs=len(compiled.program.subgraphs),
        macs=graph_macs(build.graph) * target.batch // target.model_batch,
        inputs=input_buffers(build),
        outputs=output_buffers(build),
        detail=Detail(build.request, build),
    )


def of_timeline(build: Build, timeline: Timeline, findings: Sequence[Finding]) -> Result:
    """Those, and every time and byte."""
    target, device = build.target, build.target.device
    layers = layer_results(build, timeline)
    latency = Latency(*(round(device.to_ms(timeline.cycles(timer)), 6) for timer in TIMERS))
    invoke_ms = max(latency.invoke, _SHORTEST_CALL_MS)
    range_ms, range_notes = latency_range(invoke_ms, build.plan, layers, target)
    traffic = Traffic(
        read=sum(layer.ddr_read_bytes for layer in layers),
        write=sum(layer.ddr_write_bytes for layer in layers),
    )
    return replace(
        of_build(build, [*findings, *range_notes]),
        cycles=sum(layer.cycles for layer in layers),
        latency_ms=latency,
        latency_range_ms=range_ms,
        fps=round(1e3 * target.batch / invoke_ms, 6),
        ddr_bytes=traffic,
        memory=memory_use(build),
        bound=overall_bound(layers),
        layers=layers,
        time_breakdown_ms=time_breakdown_ms(build.plan, timeline, device),
        ideal_mac_ms=ideal_mac_ms(build.plan, target),
        detail=Detail(build.request, build, timeline),
    )


def overrides_of(target: Target) -> dict[str, float]:
    """The figures that --set gave, as numbers."""
    overrides: dict[str, float] = {}
    for key, _ in target.options.overrides or ():
        if key in target.device.figures:
            value = target.device.figures[key].value
            overrides[key] = int(value) if value == int(value) else value
    return overrides


def _verdict(findings: Sequence[Finding], partly_on_arm: bool) -> Verdict:
    if any(finding.severity == "error" for finding in findings):
        return "fails"
    if any(finding.risk for finding in findings):
        return "at_risk"
    return "runs_partly_on_arm" if partly_on_arm else "runs"


def _node_count(compiled: Compiled) -> NodeCount:
    """Of the file's nodes, however the compiler merged them."""
    every: set[str] = set()
    on_arm: set[str] = set()
    for node in compiled.graph.nodes:
        every.update(node.sources + node.absorbed)
        if not compiled.partition.is_offloaded(node):
            on_arm.update(node.sources + node.absorbed)
    return NodeCount(total=len(every), offloaded=len(every - on_arm))
