"""Measurements, tied to the simulations that should reproduce them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.compiler.program import Program
from c7xsim.compiler.target import Target
from c7xsim.engine.call import TIMERS, run_call
from c7xsim.pipeline import compile_and_plan
from c7xsim.planner.plan import Plan
from c7xsim.planner.supertiling import best_plan
from c7xsim.readers.timings import SkippedProbe
from c7xsim.request import Request
from c7xsim.targets.files import Description
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import Coverage
from c7xsim.uncertainty.coverage import coverage_of
from c7xsim.uncertainty.sensitivity import Time, sensitivity

Constants = Mapping[str, float]  # by dotted key


class Simulated(Struct, frozen=True):
    """One simulation of a case. Both sequences have a slot for each of the three timers, and then for each step."""

    times: Sequence[Time]  # the engine's, with the slopes of the closed-form estimate
    kinds: Sequence[str]  # the kind of layer that takes most of that time
    coverage: Coverage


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

    def simulate(self, plan: Plan | None = None) -> Simulated:
        """Simulate one call. `plan` saves planning again."""
        plan = plan or self.plan()
        timeline = run_call(plan, self.device, self.target.rules)
        estimates = sensitivity(plan, self.target)
        cycles = [timeline.cycles(timer) for timer in TIMERS] + timeline.step_cycles()
        times = []
        for each, estimate in zip(cycles, [*(getattr(estimates, t) for t in TIMERS), *estimates.steps], strict=True):
            times.append(Time(self.device.to_ms(each), estimate.slopes))

        kinds = ["arm" if step.layer.on_arm else step.layer.type for step in plan.steps]
        leading_kinds = []
        for timer in range(len(TIMERS)):
            by_kind: Counter[str] = Counter()
            for entry in timeline.entries:
                if TIMERS.index(entry.task.timer) <= timer:
                    by_kind["hand-over" if entry.task.step is None else kinds[entry.task.step]] += round(entry.cycles)
            leading_kinds.append(max(by_kind, key=by_kind.__getitem__, default=""))
        return Simulated(times, leading_kinds + kinds, coverage_of(plan, self.target))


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

    def simulated_ms(self, simulated: Mapping[int, Simulated]) -> float:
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

    @property
    def is_kit(self) -> bool:
        return any(observation.probe for observation in self.observations)

    def device_of(self, observation: Observation) -> Device:
        """Return the device of the observation's first row."""
        return self.cases[observation.readings[0].case].device
