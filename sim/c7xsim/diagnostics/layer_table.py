"""Read each layer's figures off the timeline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from c7xsim.diagnostics.breakdown import peak_macs_per_cycle
from c7xsim.diagnostics.causes import Causes
from c7xsim.engine.call import TimedTask, Timeline
from c7xsim.graph.ir import Shape
from c7xsim.planner.plan import Step
from c7xsim.results.build import Build
from c7xsim.results.simulation import LayerResult

# A steady pipeline that waits for DDR for this share of its time is paced by DDR, though compute fills more.
_PACING_SHARE = 0.2
_STEADY_BLOCKS = 3


def layer_results(build: Build, timeline: Timeline) -> tuple[LayerResult, ...]:
    """In the order that they run."""
    causes = Causes(build)
    layers = []
    for index, entries in timeline.by_step().items():
        layer = _measured(build, build.plan.steps[index], entries)
        layers.append(replace(layer, why=causes.of(index, layer)))
    return tuple(layers)


def bound_of(layer: LayerResult) -> str:
    """A layer on the Arm has no C7x cycles, so the Arm is what bounds it."""
    return "arm" if layer.unit == "arm" else layer.bound


def overall_bound(layers: Sequence[LayerResult]) -> str:
    """The bound of the layers that take most of the time."""
    time_ms: defaultdict[str, float] = defaultdict(float)
    for layer in layers:
        time_ms[bound_of(layer)] += layer.time_ms
    return max(time_ms, key=time_ms.__getitem__, default="overhead")


def _measured(build: Build, step: Step, entries: list[TimedTask]) -> LayerResult:
    plan = build.plan
    layer = step.layer
    busy = compute = ddr_wait = on_chip_wait = read_bytes = write_bytes = 0.0
    for entry in entries:
        read_bytes += entry.task.arm_read_bytes
        write_bytes += entry.task.arm_write_bytes
        if entry.run:
            busy += entry.run.cycles
            compute += entry.run.compute_cycles
            ddr_wait += entry.run.ddr_wait_cycles
            on_chip_wait += entry.run.on_chip_wait_cycles
            read_bytes += entry.run.ddr_read_bytes
            write_bytes += entry.run.ddr_write_bytes
    cycles = round(busy)
    parts = {"compute": int(compute), "ddr": int(ddr_wait), "on_chip": int(on_chip_wait)}
    parts["overhead"] = max(0, cycles - sum(parts.values()))

    macs = layer.macs * plan.replicas
    utilisation = None
    if layer.unit == "mma":
        utilisation = round(macs / cycles / peak_macs_per_cycle(layer, build.target), 6)
    values = plan.program.values
    buffer = plan.buffer_of(layer.outputs[0])
    return LayerResult(
        name=layer.name,
        nodes=layer.nodes,
        type=layer.type,
        unit=layer.unit,
        bits=layer.bits,
        input_shapes=tuple(_whole_call(values[name].shape, plan.replicas) for name in layer.inputs),
        output_shape=_whole_call(values[layer.outputs[0]].shape, plan.replicas),
        output_memory="l3" if buffer.memory == "l3" else "ddr",
        output_bytes=buffer.size_bytes,
        macs=macs,
        cycles=cycles,
        compute_cycles=parts["compute"],
        ddr_wait_cycles=parts["ddr"],
        on_chip_wait_cycles=parts["on_chip"],
        overhead_cycles=parts["overhead"],
        time_ms=round(build.target.device.to_ms(sum(entry.cycles for entry in entries)), 6),
        ddr_read_bytes=round(read_bytes),
        ddr_write_bytes=round(write_bytes),
        bound=_bound(parts, cycles, step.schedule.blocks),
        blocks=step.schedule.blocks * step.part.repeats,
        slices=step.part.slices,
        weight_bytes=layer.weight_bytes,
        weights_path=step.schedule.weights_path,
        mma_utilisation=utilisation,
    )


def _bound(parts: dict[str, int], cycles: int, blocks: int) -> str:
    if blocks >= _STEADY_BLOCKS and parts["ddr"] > max(_PACING_SHARE * cycles, parts["overhead"]):
        return "ddr"
    return max(parts, key=parts.__getitem__)


def _whole_call(shape: Shape, replicas: int) -> Shape:
    """A plan is for one core's frames."""
    return (shape[0] * replicas, *shape[1:]) if shape else shape
