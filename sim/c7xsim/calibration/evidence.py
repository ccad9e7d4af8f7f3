"""Measurements, tied to the simulations that should reproduce them."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.compiler.program import Program
from c7xsim.compiler.target import Target
from c7xsim.engine.call import TIMERS, Timeline, run_call
from c7xsim.pipeline import compile_and_plan
from c7xsim.planner.plan import Plan
from c7xsim.planner.supertiling import best_plan
from c7xsim.readers.timings import SkippedProbe
from c7xsim.request import Request
from c7xsim.studies.workers import Workers
from c7xsim.targets.files import Description
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import Coverage
from c7xsim.uncertainty.coverage import coverage_of
from c7xsim.uncertainty.sensitivity import Time, sensitivity

# A broad table has at least this many of each.
_BROAD_POINTS = 40
_BROAD_FAMILIES = 5
_BROAD_GENERATIONS = 3


class Simulated(Struct, frozen=True):
    """One simulation of a case. Both sequences have a slot for each of the three timers, and then for each step."""

    times: Sequence[Time]  # the engine's, with the slopes of the closed-form estimate
    kinds: Sequence[str]  # the kind of layer that takes most of that time
    coverage: Coverage

    def uses(self, slot: int) -> dict[str, float]:
        """Return the share of a slot's time that is spent in layers which use each constant, or is due to it."""
        time = self.times[slot]
        steps = self.times[len(TIMERS) :] if slot < len(TIMERS) else [time]
        shares = {}
        for key, slope in time.slopes.items():
            in_layers_ms = sum(step.ms for step in steps if key in step.slopes)
            shares[key] = max(in_layers_ms, abs(slope)) / time.ms
        return shares


class Case(Struct, frozen=True, eq=False):
    """One compiled network. The planner chooses by cost, so each set of constants gets its own plan."""

    program: Program
    target: Target
    description: Description

    @staticmethod
    def of(request: Request) -> "Case":
        """Compile the request's network. Raise NodeError if it cannot take the size."""
        return Case(compile_and_plan(request).plan.program, request.target, request.description)

    @property
    def device(self) -> Device:
        return self.target.device

    def on(self, device: Device) -> "Case":
        """Return the same compiled network on a device that differs only in speed."""
        return replace(self, target=replace(self.target, device=device))

    def plan(self) -> Plan:
        """Return the plan that `run` would make."""
        target = self.target
        return best_plan(self.program, target, lambda plan: run_call(plan, target.device, target.rules).step_cycles())

    def times_ms(self, plan: Plan) -> list[float]:
        """Return the time of each slot of `Simulated`, without the cost of its slopes."""
        return self._slots_ms(run_call(plan, self.device, self.target.rules))

    def simulate(self) -> Simulated:
        """Plan and simulate one call."""
        plan = self.plan()
        timeline = run_call(plan, self.device, self.target.rules)
        estimates = sensitivity(plan, self.target)
        slopes = [time.slopes for time in (estimates.c7x, estimates.invoke, estimates.python, *estimates.steps)]
        times = list(map(Time, self._slots_ms(timeline), slopes))
        return Simulated(times, _kinds(plan, timeline), coverage_of(plan, self.target))

    def _slots_ms(self, timeline: Timeline) -> list[float]:
        return [self.device.to_ms(cycles) for cycles in (*map(timeline.cycles, TIMERS), *timeline.step_cycles())]


def _kinds(plan: Plan, timeline: Timeline) -> list[str]:
    """Return the kind of layer that takes most of each timer's time, and then each step's kind."""
    of_steps = ["arm" if step.layer.on_arm else step.layer.type for step in plan.steps]
    of_timers = []
    cycles_by_kind: Counter[str] = Counter()
    for timer in TIMERS:  # each includes those before it
        for entry in timeline.entries:
            if entry.task.timer == timer:
                kind = "hand-over" if entry.task.step is None else of_steps[entry.task.step]
                cycles_by_kind[kind] += round(entry.cycles)
        of_timers.append(max(cycles_by_kind, key=cycles_by_kind.__getitem__, default=""))
    return of_timers + of_steps


class Reading(Struct, frozen=True):
    """One measured time, and the simulated time that it is compared with."""

    place: str
    measured_ms: float
    case: int
    slot: int  # in the case's Simulated


class Observation(Struct, frozen=True):
    """A point: one model, device, precision and timer, at the median of its rows; or one layer of a trace."""

    model: str  # or the layer's name
    device: str
    bits: int
    timer: str
    family: str
    group: str  # it is held out of a fit with the rest of its group: its family, its probe, or only itself
    readings: tuple[Reading, ...]
    probe: str = ""
    is_check: bool = False

    @property
    def measured_ms(self) -> float:
        """The median of the point's measured times."""
        return median(reading.measured_ms for reading in self.readings)

    @property
    def is_layer(self) -> bool:
        """Whether it is one layer of a trace, and not a whole call."""
        return self.timer == "layer"

    def simulated_ms(self, simulated: Sequence[Simulated]) -> float:
        """Return the median of the point's simulated times, given the simulation of each case."""
        return median(simulated[reading.case].times[reading.slot].ms for reading in self.readings)


class Evidence(Struct, frozen=True, dict=True):
    """Points, and the cases that they refer to."""

    cases: tuple[Case, ...]
    observations: tuple[Observation, ...]
    skipped: tuple[SkippedProbe, ...] = ()
    notes: tuple[str, ...] = ()  # on how the board differs from the device that its rows name

    @cached_property
    def devices(self) -> list[Device]:
        """The devices of the cases, once each."""
        return list({case.device.name: case.device for case in self.cases}.values())

    @cached_property
    def groups(self) -> list[str]:
        """The groups of the observations, once each."""
        return list(dict.fromkeys(observation.group for observation in self.observations))

    @property
    def is_broad(self) -> bool:
        """Whether it is a table that spans enough networks and chips to stand in for the published one."""
        calls = [observation for observation in self.observations if not observation.is_layer]
        return (
            not any(observation.probe for observation in calls)
            and len(calls) >= _BROAD_POINTS
            and len({observation.family for observation in calls}) >= _BROAD_FAMILIES
            and len({device.generation for device in self.devices}) >= _BROAD_GENERATIONS
        )

    def simulate(self, workers: Workers) -> list[Simulated]:
        """Simulate each case with its device's own constants."""
        return list(workers.map(Case.simulate, self.cases))

    def device_of(self, observation: Observation) -> Device:
        """Return the device of the observation's first row."""
        return self.cases[observation.readings[0].case].device
