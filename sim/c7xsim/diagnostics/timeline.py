"""Add up a timeline: by layer, by kind of layer, and by each part of the network that runs on the Arm."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct, field

from c7xsim.base.units import counted
from c7xsim.compiler.program import Layer
from c7xsim.compiler.target import Target
from c7xsim.engine.call import TimedTask, Timeline
from c7xsim.findings.finding import Finding
from c7xsim.findings.subgraphs import SUBGRAPH_CUT
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan, Step
from c7xsim.results.simulation import Build
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device
from c7xsim.uncertainty.sensitivity import CallSlopes

# A steady pipeline that waits for DDR for this share of its time is paced by DDR, though compute fills more.
_PACING_SHARE = 0.2
_STEADY_BLOCKS = 3
_MOST_SEGMENT_NOTES = 16
_UNEXPLAINED_COSTS = ("timing.layer_extra_cycles", "timing.channel_extra_cycles")
_UNEXPLAINED = "unexplained cost of each layer"


class LayerTotals(Struct, frozen=True):
    """A layer's cycles, bytes and time in one call. The fields are named as in `LayerResult`."""

    macs: int
    cycles: int
    compute_cycles: int
    ddr_wait_cycles: int
    on_chip_wait_cycles: int
    overhead_cycles: int
    time_ms: float
    ddr_read_bytes: int
    ddr_write_bytes: int
    bound: str
    mma_utilisation: float | None

    @property
    def ddr_bytes(self) -> int:
        """The bytes that the layer reads from DDR and writes to it."""
        return self.ddr_read_bytes + self.ddr_write_bytes


def layer_totals(build: Build, step: Step, entries: list[TimedTask]) -> LayerTotals:
    """Add up the timeline's entries for one step of the plan."""
    elapsed = busy = compute = ddr_wait = on_chip_wait = read_bytes = write_bytes = 0.0
    for entry in entries:
        elapsed += entry.cycles
        read_bytes += entry.task.arm_read_bytes
        write_bytes += entry.task.arm_write_bytes
        if run := entry.run:
            busy += run.cycles
            compute += run.compute_cycles
            ddr_wait += run.ddr_wait_cycles
            on_chip_wait += run.on_chip_wait_cycles
            read_bytes += run.ddr_read_bytes
            write_bytes += run.ddr_write_bytes
    cycles = round(busy)
    parts = {"compute": int(compute), "ddr": int(ddr_wait), "on_chip": int(on_chip_wait)}
    parts["overhead"] = max(0, cycles - sum(parts.values()))

    target = build.target
    macs = step.layer.macs * build.plan.replicas
    utilisation = None
    if step.layer.unit == "mma":
        utilisation = round(macs / cycles / _peak_macs_per_cycle(step.layer, target), 6)
    return LayerTotals(
        macs=macs,
        cycles=cycles,
        compute_cycles=parts["compute"],
        ddr_wait_cycles=parts["ddr"],
        on_chip_wait_cycles=parts["on_chip"],
        overhead_cycles=parts["overhead"],
        time_ms=round(target.device.to_ms(elapsed), 6),
        ddr_read_bytes=round(read_bytes),
        ddr_write_bytes=round(write_bytes),
        bound=_bound(parts, cycles, step.schedule.blocks),
        mma_utilisation=utilisation,
    )


def _bound(parts: dict[str, int], cycles: int, blocks: int) -> str:
    if blocks >= _STEADY_BLOCKS and parts["ddr"] > max(_PACING_SHARE * cycles, parts["overhead"]):
        return "ddr"
    return max(parts, key=parts.__getitem__)


def time_breakdown_ms(plan: Plan, timeline: Timeline, times: CallSlopes, device: Device) -> dict[str, float]:
    """Split the `invoke` time by kind of layer and of hand-over, with the largest part first.

    The cost of a layer that boards show and nothing explains is a part of its own.
    """
    cycles: defaultdict[str, float] = defaultdict(float)
    for entry in timeline.entries:
        task = entry.task
        if task.step is not None:
            cycles[_category(plan.steps[task.step].layer)] += entry.cycles
        elif task.timer != "python":
            cycles[f"hand-over: {task.name}"] += entry.cycles
    for step, time in zip(plan.steps, times.steps, strict=True):
        extra_ms = sum(time.slopes.get(key, 0) for key in _UNEXPLAINED_COSTS)  # a cost that only adds is its own slope
        if extra_ms:
            extra_cycles = extra_ms / device.to_ms(1)
            cycles[_category(step.layer)] -= extra_cycles
            cycles[_UNEXPLAINED] += extra_cycles
    largest_first = sorted(cycles, key=cycles.__getitem__, reverse=True)
    return {part: round(device.to_ms(cycles[part]), 6) for part in largest_first}


def ideal_mac_ms(plan: Plan, target: Target) -> float:
    """Return the time that the offloaded MACs would take if the MMAs in use ran at their peak."""
    cycles = 0.0
    for step in plan.steps:
        layer = step.layer
        if layer.unit == "mma":
            cycles += layer.macs * plan.replicas / _peak_macs_per_cycle(layer, target)
    return round(target.device.to_ms(cycles), 6)


def _peak_macs_per_cycle(layer: Layer, target: Target) -> int:
    """Return the MMAs' peak rate at the layer's precision, over all the cores that the network uses."""
    return target.device.mma.panel_at(layer.bits) ** 2 * target.cores


def _category(layer: Layer) -> str:
    if layer.on_arm:
        return "Arm layers"
    if layer.kernel is kernels.DEPTHWISE:
        return "depthwise conv"
    is_lone_clamp = layer.kind is kinds.BATCHNORM and layer.activated and len(layer.nodes) == 1
    if layer.op == "SiLU" or is_lone_clamp:  # older releases run SiLU's product as a layer of its own
        return kinds.ACTIVATION.name
    return layer.type


class _ArmSegment(Struct):
    """The Arm's work between two subgraphs, before the first or after the last."""

    refused: list[str] = field(default_factory=list)
    arm_cycles: int = 0
    hand_over_cycles: int = 0
    has_layers: bool = False


def cut_findings(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Finding]:
    """Yield a note with the cost of each part of the network that runs on the Arm."""
    segments = [
        (number, segment) for number, segment in sorted(_arm_segments(plan, timeline).items()) if segment.has_layers
    ]
    for subgraphs_before, segment in segments[:_MOST_SEGMENT_NOTES]:
        yield SUBGRAPH_CUT.raised(
            segment.refused,
            refused=counted(len(segment.refused), "refused node"),
            where=_where(subgraphs_before, plan),
            arm_ms=device.to_ms(segment.arm_cycles),
            hand_over_ms=device.to_ms(segment.hand_over_cycles),
        )


def _arm_segments(plan: Plan, timeline: Timeline) -> dict[int, _ArmSegment]:
    """Return the Arm's segments, keyed by the number of subgraphs that run before each."""
    offloaded = [subgraph.stage for subgraph in plan.program.subgraphs]
    segments: defaultdict[int, _ArmSegment] = defaultdict(_ArmSegment)
    begun: set[int] = set()
    for entry in timeline.entries:
        task = entry.task
        before = bisect_left(offloaded, task.stage)
        layer = None if task.step is None else plan.steps[task.step].layer
        if layer and task.stage not in offloaded:
            segments[before].has_layers = True
            segments[before].arm_cycles += round(entry.cycles)
            if layer.refused:
                segments[before].refused += layer.nodes
        elif layer and layer.kind is not kinds.CONVERT:
            begun.add(task.stage)
        elif task.timer != "python":
            # A subgraph's edge belongs to the segment on that side of it.
            converts_an_input = layer is not None and plan.program.values[layer.inputs[0]].shared
            is_leaving = task.stage in begun and not converts_an_input
            segments[before + 1 if is_leaving else before].hand_over_cycles += round(entry.cycles)
    return segments


def _where(subgraphs_before: int, plan: Plan) -> str:
    if not plan.program.subgraphs:
        return "in place of the C7x"
    if subgraphs_before:
        return f"after subgraph {subgraphs_before}"
    return "before subgraph 1"
