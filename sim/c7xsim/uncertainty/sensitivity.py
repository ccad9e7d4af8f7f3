"""The slopes of a planned call's times against every constant, from one pass of the closed-form estimate.

A slope is in ms for each unit of the constant's natural logarithm: with a slope of 2, a constant that is 1% larger adds
0.02 ms. A rate's slope is negative. The plan is held still, so a constant that only shapes the plan has no slope.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from c7xsim.compiler.target import Target
from c7xsim.cost import arm
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import finish_cycles, setup_cycles
from c7xsim.planner.plan import Plan, Step
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import is_constant
from c7xsim.uncertainty.dual import Slopes, add_slopes, slopes_of, variable


class Time(Struct, frozen=True):
    """An estimated time and its slopes. The engine's time differs a little, so use the estimate only for changes."""

    ms: float
    slopes: Slopes

    @property
    def shares(self) -> Slopes:
        """The slopes of the time's logarithm."""
        return {key: slope / self.ms for key, slope in self.slopes.items()}


class Sensitivity(Struct, frozen=True):
    """The three timers of one call, and each step of its plan with all its repeats."""

    c7x: Time
    invoke: Time
    python: Time
    steps: tuple[Time, ...]


def sensitivity(plan: Plan, target: Target) -> Sensitivity:
    """Return how the call's times depend on the constants of the target's device."""
    device = _traced(target.device)
    costs = _StepCosts(plan, target, device)
    steps = [costs.of(step) for step in plan.steps]
    on_c7x = [time for time, step in zip(steps, plan.steps, strict=True) if not step.layer.on_arm]
    on_arm = [time for time, step in zip(steps, plan.steps, strict=True) if step.layer.on_arm]
    c7x = _total(on_c7x)
    invoke = _total([c7x, *on_arm, *map(_arm_time, _hand_overs(plan, device))])
    python = _total([invoke, _arm_time(arm.python_work(plan.program, plan.replicas, device))])
    return Sensitivity(c7x, invoke, python, tuple(steps))


class _StepCosts:
    """Costs a plan's steps. Equal steps are costed once."""

    def __init__(self, plan: Plan, target: Target, device: Device) -> None:
        self._plan = plan
        self._release = target.rules
        self._device = device
        self._estimate = Estimator(device, target.cores)
        self._ms_per_cycle = device.to_ms(1)
        self._known: dict[tuple[object, ...], Time] = {}

    def of(self, step: Step) -> Time:
        layer = step.layer
        if layer.on_arm:
            return _arm_time(arm.layer_work(layer, self._plan.program, self._plan.replicas, self._device))
        key = (step.schedule, step.part, step.fills_padding, step.synchronises, layer.kind, len(layer.inputs))
        time = self._known.get(key)
        if time is None:
            time = self._known[key] = _time(self._cycles(step) * (self._ms_per_cycle * step.part.repeats))
        return time

    def _cycles(self, step: Step) -> float:
        cycles = setup_cycles(step.layer, step.schedule, step.part.stitched, self._device, self._release)
        cycles += finish_cycles(self._device, step.fills_padding, step.synchronises)
        if step.schedule.blocks:
            cycles += self._estimate(step.schedule)
        return cycles


def _hand_overs(plan: Plan, device: Device) -> Iterator[arm.ArmWork]:
    for subgraph in plan.program.subgraphs:
        yield from arm.before_subgraph(subgraph, plan.program, plan.replicas, device)
        yield from arm.after_subgraph(subgraph, plan.program, plan.replicas, device)


def _arm_time(work: arm.ArmWork) -> Time:
    return _time(work.time_us / 1e3)


def _time(ms: float) -> Time:
    return Time(float(ms), {key: slope for key, slope in slopes_of(ms).items() if slope})


def _total(times: list[Time]) -> Time:
    slopes: dict[str, float] = {}
    for time in times:
        add_slopes(slopes, time.slopes)
    return Time(sum(time.ms for time in times), slopes)


def _traced(device: Device) -> Device:
    """Return the device with constants that carry their slopes. Its name keeps caches from taking it for the other."""
    figures = dict(device.figures)
    by_section: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for key, figure in device.figures.items():
        if is_constant(key):
            section, _, name = key.partition(".")
            by_section[section][name] = variable(key, figure.value)
            figures[key] = figure._replace(value=by_section[section][name])
    del by_section["kernels"]  # their rates are read from the figures
    sections = {name: dataclasses.replace(getattr(device, name), **values) for name, values in by_section.items()}
    return dataclasses.replace(device, name=f"{device.name}, traced", figures=figures, **sections)
