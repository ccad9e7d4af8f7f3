"""Each layer as results give it."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import asdict

from c7xsim.diagnostics.causes import Causes
from c7xsim.diagnostics.measuring import Measured, measure
from c7xsim.engine.call import Timeline
from c7xsim.graph.ir import Shape
from c7xsim.planner.plan import Plan, Step
from c7xsim.results.build import Build
from c7xsim.results.simulation import LayerResult


def layer_results(build: Build, timeline: Timeline) -> tuple[LayerResult, ...]:
    """In the order that they run."""
    causes = Causes(build)
    layers = []
    for index, entries in timeline.by_step().items():
        step = build.plan.steps[index]
        measured = measure(build, step, entries)
        layers.append(_layer_result(build.plan, step, measured, causes.of(step, measured)))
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


def _layer_result(plan: Plan, step: Step, measured: Measured, why: str) -> LayerResult:
    layer, values = step.layer, plan.program.values
    buffer = plan.buffer_of(layer.outputs[0])
    return LayerResult(
        name=layer.name,
        nodes=layer.nodes,
        type=layer.type,
        unit=layer.unit,
        bits=layer.bits,
        input_shapes=tuple([_whole_call(values[name].shape, plan.replicas) for name in layer.inputs]),
        output_shape=_whole_call(values[layer.outputs[0]].shape, plan.replicas),
        output_memory="l3" if buffer.memory == "l3" else "ddr",
        output_bytes=buffer.size_bytes,
        blocks=step.schedule.blocks * step.part.repeats,
        slices=step.part.slices,
        weight_bytes=layer.weight_bytes,
        weights_path=step.schedule.weights_path,
        why=why,
        **asdict(measured),
    )


def _whole_call(shape: Shape, replicas: int) -> Shape:
    """A plan is for one core's frames."""
    return (shape[0] * replicas, *shape[1:]) if shape else shape
