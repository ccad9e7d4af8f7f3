"""The slopes of a planned call's times against every constant, from one pass of the closed-form estimate.

A slope is in ms for each unit of the constant's natural logarithm: with a slope of 2, a constant that is 1% larger adds
0.02 ms. A rate's slope is negative. The plan is held still, so a constant that only shapes the plan has no slope.
"""

import dataclasses
from collections.abc import Iterator
from functools import lru_cache

from msgspec import Struct

from c7xsim.compiler.target import Target
from c7xsim.cost import arm
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import finish_cycles, setup_cycles
from c7xsim.planner.plan import Plan, Step
from c7xsim.targets.figure import Figure
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device, with_constants
from c7xsim.targets.uncertainty import is_constant
from c7xsim.uncertainty.dual import Slopes, add_slopes, slopes_of, variable

_MOST_KNOWN_STEPS = 4096


class Time(Struct, frozen=True):
    """An estimated time and its slopes. The engine's time differs a little, so use the estimate only for changes."""

    ms: float
    slopes: Slopes

    @property
    def shares(self) -> Slopes:
        """The slopes of the time's logarithm."""
        return {key: slope / self.ms for key, slope in self.slopes.items()}


class CallSlopes(Struct, frozen=True):
    """The three timers of one call, and each step of its plan with all its repeats."""

    c7x: Time
    invoke: Time
    python: Time
    steps: tuple[Time, ...]


def sensitivity(plan: Plan, target: Target) -> CallSlopes:
    """Return how the call's times depend on the constants of the target's device."""
    costs = _costs_on(target.device, tuple(target.device.figures.values()), target.rules, target.cores)
    device = costs.device
    steps, on_c7x, on_arm = [], [], []
    for step in plan.steps:
        if step.layer.on_arm:
            time = _arm_time(arm.layer_work(step.layer, plan.program, plan.replicas, device))
            on_arm.append(time)
        else:
            time = costs.of(step)
            on_c7x.append(time)
        steps.append(time)
    c7x = _total(on_c7x)
    invoke = _total([c7x, *on_arm, *map(_arm_time, _hand_overs(plan, device))])
    python = _total([invoke, _arm_time(arm.python_work(plan.program, plan.replicas, device))])
    return CallSlopes(c7x, invoke, python, tuple(steps))


@lru_cache(maxsize=4)
def _costs_on(device: Device, _figures: tuple[Figure, ...], release: Release, cores: int) -> "_StepCosts":
    """A search tries many plans on one device. The figures are in the key because kernels' rates are only there."""
    return _StepCosts(_traced(device), release, cores)


class _StepCosts:
    """Costs the steps that run on the C7x. Equal steps are costed once."""

    def __init__(self, device: Device, release: Release, cores: int) -> None:
        self.device = device
        self._release = release
        self._estimate = Estimator(device, cores)
        self._ms_per_cycle = device.to_ms(1)
        self._known: dict[tuple[object, ...], Time] = {}

    def of(self, step: Step) -> Time:
        layer = step.layer
        key = (step.schedule, step.part, step.fills_padding, step.synchronises, layer.kind, len(layer.inputs))
        time = self._known.get(key)
        if time is None:
            if len(self._known) == _MOST_KNOWN_STEPS:
                self._known.clear()
            time = self._known[key] = _time(self._cycles(step) * (self._ms_per_cycle * step.part.repeats))
        return time

    def _cycles(self, step: Step) -> float:
        cycles = setup_cycles(step.layer, step.schedule, step.part.stitched, self.device, self._release)
        cycles += finish_cycles(self.device, step.fills_padding, step.synchronises)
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
    variables = {key: variable(key, figure.value) for key, figure in device.figures.items() if is_constant(key)}
    return dataclasses.replace(with_constants(device, variables), name=f"{device.name}, traced")
