"""Measurements, tied to the simulations that should reproduce them."""

import dataclasses
from collections.abc import Mapping, Sequence
from statistics import median

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.compiler.program import Program
from c7xsim.compiler.target import Target
from c7xsim.cost.estimate import Estimator
from c7xsim.engine.call import TIMERS, TimedTask, Timeline, call_tasks, run_call
from c7xsim.graph.infer import NodeError
from c7xsim.pipeline import compile_and_plan
from c7xsim.planner.plan import Plan
from c7xsim.planner.supertiling import best_plan
from c7xsim.readers.timings import BoardTiming
from c7xsim.request import Request
from c7xsim.targets.files import Description
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device

Constants = Mapping[str, float]  # by dotted key
Times = Sequence[float]  # a case's three timers, then each of its steps, in ms


def with_constants(device: Device, constants: Constants) -> Device:
    """Return the device with other values of some timing constants or kernels' rates."""
    figures = dict(device.figures)
    timing = {}
    for key, value in constants.items():
        figures[key] = figures[key]._replace(value=value)
        section, _, name = key.partition(".")
        if section == "timing":
            timing[name] = value
    return dataclasses.replace(device, figures=figures, timing=dataclasses.replace(device.timing, **timing))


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
        """The case's device, with the constants that it came with."""
        return self.target.device

    def plan(self, constants: Constants) -> Plan:
        """Return the plan that `run` would make on the device with these constants."""
        target = replace(self.target, device=with_constants(self.device, constants))
        return best_plan(self.program, target, lambda plan: run_call(plan, target.device, target.rules).step_cycles())

    def times_ms(self, constants: Constants, nearby: Sequence[Constants] = ()) -> list[Times]:
        """Return the engine's times, and then those times as the closed-form estimate moves them for each `nearby`."""
        plan = self.plan(constants)
        simulated = self._read(run_call(plan, with_constants(self.device, constants), self.target.rules))
        times: list[Times] = [simulated]
        centre = self._estimated(plan, constants) if nearby else []
        for other in nearby:
            moved = zip(simulated, centre, self._estimated(plan, other), strict=True)
            times.append([exact + after - before for exact, before, after in moved])
        return times

    def _estimated(self, plan: Plan, constants: Constants) -> Times:
        device = with_constants(self.device, constants)
        estimate = Estimator(device, self.target.cores)
        entries = []
        for task in call_tasks(plan, device, self.target.rules):
            cycles = task.arm_cycles
            if task.job and task.step is not None:
                cycles = task.job.setup_cycles + task.job.finish_cycles
                if task.job.blocks:
                    cycles += estimate(plan.steps[task.step].schedule)
            entries.append(TimedTask(task, 0, cycles, None))
        return self._read(Timeline(tuple(entries)))

    def _read(self, timeline: Timeline) -> Times:
        cycles = [timeline.cycles(timer) for timer in TIMERS] + timeline.step_cycles()
        return [self.device.to_ms(each) for each in cycles]


class Reading(Struct, frozen=True):
    """One measured time, and the simulated time that it is compared with."""

    place: str
    measured_ms: float
    case: int
    slot: int  # in the case's Times


class Observation(Struct, frozen=True):
    """A point: one model, device, precision and timer, at the median of its rows."""

    model: str
    device: str
    bits: int
    timer: str
    family: str
    readings: tuple[Reading, ...]
    weight: float = 1

    @property
    def measured_ms(self) -> float:
        """The median of the point's measured times."""
        return median(reading.measured_ms for reading in self.readings)

    def simulated_ms(self, times: Mapping[int, Times]) -> float:
        """Return the median of the point's simulated times, given the times of each case."""
        return median(times[reading.case][reading.slot] for reading in self.readings)


class Evidence(Struct, frozen=True):
    """Points, and the cases that they refer to."""

    cases: tuple[Case, ...]
    observations: tuple[Observation, ...]


def evidence_of(timings: Sequence[BoardTiming]) -> Evidence:
    """Group a table's rows into points. Each model is read once, and compiled once for each set of options."""
    requests: dict[str, Request] = {}
    case_numbers: dict[tuple[str, Options], int] = {}
    cases: list[Case] = []
    points: dict[tuple[object, ...], Observation] = {}
    for timing in timings:
        options = timing.options
        if (timing.path, options) not in case_numbers:
            case_numbers[timing.path, options] = len(cases)
            cases.append(_case_of(timing, requests))
        number = case_numbers[timing.path, options]
        bits = cases[number].target.bits
        reading = Reading(timing.place, timing.latency_ms, number, list(map(str, TIMERS)).index(timing.timer))

        key = (timing.model, timing.device, bits, timing.timer, options.size, options.batch, options.cores)
        point = points.get(key) or Observation(timing.model, timing.device, bits, timing.timer, timing.family, ())
        points[key] = replace(point, readings=(*point.readings, reading))
    return Evidence(tuple(cases), tuple(points.values()))


def _case_of(timing: BoardTiming, requests: dict[str, Request]) -> Case:
    try:
        if timing.path not in requests:
            requests[timing.path] = Request.read(timing.path, Options())
        return Case.of(requests[timing.path].changed(timing.options))
    except (InputError, NodeError) as error:
        parts = error.args if isinstance(error, InputError) else (str(error),)
        raise InputError(f"{timing.place}: ", *parts) from None
