"""Build a result from the stages that a request reached."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec.structs import asdict

from c7xsim.compiler.driver import Compiled
from c7xsim.compiler.target import Target
from c7xsim.diagnostics.buffers import input_buffers, output_buffers
from c7xsim.diagnostics.causes import Causes
from c7xsim.diagnostics.limits import limit_of, savings_ms
from c7xsim.diagnostics.memory import memory_use
from c7xsim.diagnostics.timeline import LayerTotals, ideal_mac_ms, layer_totals, time_breakdown_ms
from c7xsim.engine.call import TIMERS, Timeline
from c7xsim.findings.finding import Finding, grouped
from c7xsim.graph.ir import Shape
from c7xsim.graph.macs import graph_macs
from c7xsim.planner.plan import Plan, Step
from c7xsim.request import Request
from c7xsim.results.simulation import (
    SHORTEST_CALL_MS,
    Build,
    Detail,
    Latency,
    LayerResult,
    NodeCount,
    Result,
    Traffic,
    Verdict,
)
from c7xsim.uncertainty.latency import doubts_of, main_causes, range_around, unknowns_of
from c7xsim.uncertainty.notes import range_notes
from c7xsim.uncertainty.sensitivity import sensitivity


def of_request(request: Request, findings: Sequence[Finding], partly_on_arm: bool = False) -> Result:
    """Return a result that holds only the settings, the findings and the verdict."""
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
    """Return a result for a network that was compiled but not timed."""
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
    """Return a result for a network that was timed. It says how long a call takes, but not yet why."""
    latency = Latency(*(round(build.target.device.to_ms(timeline.cycles(timer)), 6) for timer in TIMERS))
    return replace(of_build(build, findings), latency_ms=latency, detail=Detail(build.request, build, timeline))


def explained(result: Result) -> Result:
    """Add the layers, the range and the limits to a result that was timed. Any other is returned as it is."""
    detail, latency = result.detail, result.latency_ms
    if not (detail and detail.build and detail.timeline and latency) or result.layers is not None:
        return result
    build, timeline = detail.build, detail.timeline
    plan, target, device = build.plan, build.target, build.target.device
    layers = _layer_results(build, timeline)
    invoke_ms = max(latency.invoke, SHORTEST_CALL_MS)
    times = sensitivity(plan, target)
    doubts = doubts_of(plan, target, times)
    unknowns = unknowns_of(doubts, device)
    low_ms, high_ms = range_around(invoke_ms, unknowns)
    savings = savings_ms(plan, timeline, target)
    traffic = Traffic(
        read=sum(layer.ddr_read_bytes for layer in layers),
        write=sum(layer.ddr_write_bytes for layer in layers),
    )
    return replace(
        result,
        findings=grouped([*result.findings, *range_notes(invoke_ms, plan, layers, doubts, device)]),
        cycles=sum(layer.cycles for layer in layers),
        latency_range_ms=(round(low_ms, 6), round(high_ms, 6)),
        range_causes=main_causes(invoke_ms, unknowns),
        fps=round(1e3 * target.batch / invoke_ms, 6),
        ddr_bytes=traffic,
        memory=memory_use(build),
        bound=_overall_bound(layers, latency.invoke),
        limited_by=limit_of(savings),
        savings_ms=savings,
        layers=layers,
        time_breakdown_ms=time_breakdown_ms(plan, timeline, times, device),
        ideal_mac_ms=ideal_mac_ms(plan, target),
        detail=Detail(build.request, build, timeline, doubts),
    )


def overrides_of(target: Target) -> dict[str, float]:
    """Return the device figures that the user overrode, as numbers."""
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
    """Count the nodes of the model's file, and the offloaded ones, however the compiler merged them."""
    every: set[str] = set()
    on_arm: set[str] = set()
    for node in compiled.graph.nodes:
        every.update(node.sources + node.absorbed)
        if not compiled.partition.is_offloaded(node):
            on_arm.update(node.sources + node.absorbed)
    return NodeCount(total=len(every), offloaded=len(every - on_arm))


def _layer_results(build: Build, timeline: Timeline) -> tuple[LayerResult, ...]:
    """Return each layer's result, in the order in which the layers run."""
    causes = Causes(build)
    layers = []
    for index, entries in timeline.by_step().items():
        step = build.plan.steps[index]
        totals = layer_totals(build, step, entries)
        layers.append(_layer_result(build.plan, step, totals, causes.of(step, totals)))
    return tuple(layers)


def bound_of(layer: LayerResult) -> str:
    """Return what limits the layer's speed, which is "arm" for any layer that runs on the Arm."""
    return "arm" if layer.unit == "arm" else layer.bound


def _overall_bound(layers: Sequence[LayerResult], invoke_ms: float) -> str:
    """Return the bound that accounts for most of the call. Hand-over counts with the Arm if that runs any layer."""
    time_ms: defaultdict[str, float] = defaultdict(float)
    for layer in layers:
        time_ms[bound_of(layer)] += layer.time_ms
    hand_over_ms = invoke_ms - sum(time_ms.values())
    time_ms["arm" if "arm" in time_ms else "overhead"] += hand_over_ms
    return max(time_ms, key=time_ms.__getitem__)


def _layer_result(plan: Plan, step: Step, totals: LayerTotals, why: str) -> LayerResult:
    layer, values = step.layer, plan.program.values
    buffer = plan.buffer_of(layer.outputs[0])
    return LayerResult(
        name=layer.name,
        nodes=layer.nodes,
        type=layer.type,
        unit=layer.unit,
        bits=layer.bits,
        input_shapes=tuple([_batched_shape(values[name].shape, plan.replicas) for name in layer.inputs]),
        output_shape=_batched_shape(values[layer.outputs[0]].shape, plan.replicas),
        output_memory="l3" if buffer.memory == "l3" else "ddr",
        output_bytes=buffer.size_bytes,
        blocks=step.schedule.blocks * step.part.repeats,
        slices=step.part.slices,
        weight_bytes=layer.weight_bytes,
        weights_path=step.schedule.weights_path,
        why=why,
        **asdict(totals),
    )


def _batched_shape(shape: Shape, replicas: int) -> Shape:
    """Scale a shape from one core's frames, which a plan describes, to the whole batch."""
    return (shape[0] * replicas, *shape[1:]) if shape else shape
