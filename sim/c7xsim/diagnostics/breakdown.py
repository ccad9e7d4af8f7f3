"""Where all of a call's time goes."""

from collections import defaultdict

from c7xsim.compiler.program import Layer
from c7xsim.compiler.target import Target
from c7xsim.engine.call import Timeline
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device


def time_breakdown_ms(plan: Plan, timeline: Timeline, device: Device) -> dict[str, float]:
    """The `invoke` time by kind of layer and of hand-over, the largest first."""
    cycles: defaultdict[str, float] = defaultdict(float)
    for entry in timeline.entries:
        task = entry.task
        if task.step is not None:
            cycles[_part_of(plan.steps[task.step].layer)] += entry.cycles
        elif task.timer != "python":
            cycles[f"hand-over: {task.name}"] += entry.cycles
    largest_first = sorted(cycles, key=cycles.__getitem__, reverse=True)
    return {part: round(device.to_ms(cycles[part]), 6) for part in largest_first}


def ideal_mac_ms(plan: Plan, target: Target) -> float:
    """The offloaded layers' MACs at the peak of the MMAs in use."""
    cycles = 0.0
    for step in plan.steps:
        layer = step.layer
        if layer.unit == "mma":
            cycles += layer.macs * plan.replicas / peak_macs_per_cycle(layer, target)
    return round(target.device.to_ms(cycles), 6)


def peak_macs_per_cycle(layer: Layer, target: Target) -> int:
    """At the layer's precision, on all the cores that the network has."""
    return target.device.mma.panel_at(layer.bits) ** 2 * target.cores


def _part_of(layer: Layer) -> str:
    if layer.kernel is kernels.ARM:
        return "Arm layers"
    if layer.kernel is kernels.DEPTHWISE:
        return "depthwise conv"
    is_lone_clamp = layer.kind is kinds.BATCHNORM and layer.activated and len(layer.nodes) == 1
    if layer.op == "SiLU" or is_lone_clamp:  # older releases run SiLU's product as a layer of its own
        return kinds.ACTIVATION.name
    return layer.type
