"""Read each layer's figures off the timeline."""

from collections import Counter
from collections.abc import Sequence

from c7xsim.engine.call import TimedTask, Timeline
from c7xsim.graph.ir import Shape
from c7xsim.planner.plan import Plan, Step
from c7xsim.results.simulation import LayerResult
from c7xsim.targets.schema import Device


def layer_results(plan: Plan, timeline: Timeline, device: Device) -> tuple[LayerResult, ...]:
    return tuple(
        _layer_result(plan, plan.steps[index], entries, device) for index, entries in timeline.by_step().items()
    )


def _layer_result(plan: Plan, step: Step, entries: list[TimedTask], device: Device) -> LayerResult:
    layer, values = step.layer, plan.program.values
    runs = [entry.run for entry in entries if entry.run]
    cycles = round(sum(run.cycles for run in runs))
    parts = {
        "compute": int(sum(run.compute_cycles for run in runs)),
        "ddr": int(sum(run.ddr_wait_cycles for run in runs)),
        "on_chip": int(sum(run.on_chip_wait_cycles for run in runs)),
    }
    parts["overhead"] = max(0, cycles - sum(parts.values()))
    # If a steady pipeline keeps waiting for DDR, DDR sets the pace, though compute may fill more of the time.
    paced_by_ddr = step.schedule.blocks > 2 and parts["ddr"] > 0.2 * cycles and parts["overhead"] < parts["ddr"]
    buffer = plan.buffer_of(layer.outputs[0])

    def whole_call(shape: Shape) -> Shape:
        return (shape[0] * plan.replicas, *shape[1:]) if shape else shape

    return LayerResult(
        name=layer.name,
        nodes=layer.nodes,
        type=layer.type,
        unit=layer.unit,
        bits=layer.bits,
        input_shapes=tuple(whole_call(values[name].shape) for name in layer.inputs),
        output_shape=whole_call(values[layer.outputs[0]].shape),
        output_memory="l3" if buffer.memory == "l3" else "ddr",
        output_bytes=buffer.size_bytes,
        macs=layer.macs * plan.replicas,
        cycles=cycles,
        compute_cycles=parts["compute"],
        ddr_wait_cycles=parts["ddr"],
        on_chip_wait_cycles=parts["on_chip"],
        overhead_cycles=parts["overhead"],
        time_ms=round(device.to_ms(sum(entry.cycles for entry in entries)), 6),
        ddr_read_bytes=round(sum(run.ddr_read_bytes for run in runs) + sum(x.task.arm_read_bytes for x in entries)),
        ddr_write_bytes=round(sum(run.ddr_write_bytes for run in runs) + sum(x.task.arm_write_bytes for x in entries)),
        bound="ddr" if paced_by_ddr else max(parts, key=parts.__getitem__),
        blocks=step.schedule.blocks * step.part.slices,
        slices=step.part.slices,
        weight_bytes=layer.weight_bytes,
        weights_path=step.schedule.weights_path,
    )


def bound_of(layer: LayerResult) -> str:
    """A layer on the Arm has no C7x cycles, so the Arm is what bounds it."""
    return "arm" if layer.unit == "arm" else layer.bound


def overall_bound(layers: Sequence[LayerResult]) -> str:
    """The bound of the layers that take most of the time."""
    time_ms: Counter[str] = Counter()
    for layer in layers:
        time_ms[bound_of(layer)] += round(layer.time_ms * 1e6)
    return time_ms.most_common(1)[0][0] if layers else "overhead"
