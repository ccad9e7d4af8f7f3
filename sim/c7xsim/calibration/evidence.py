"""Measurements, tied to the simulations that should reproduce them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from c7xsim.base.errors import InputError
from c7xsim.engine.call import TIMERS, run_call
from c7xsim.graph.infer import NodeError
from c7xsim.pipeline import compile_and_plan
from c7xsim.planner.plan import Plan
from c7xsim.readers.timings import Timing
from c7xsim.request import Request
from c7xsim.targets.loading import with_timing
from c7xsim.targets.options import Options
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device

Constants = Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Case:
    """One planned simulation. Plans do not depend on the constants, so a fit only runs the engine again."""

    plan: Plan
    device: Device
    release: Release
    extends: str  # the device as the user named it

    @staticmethod
    def of(request: Request) -> "Case":
        target = request.target
        return Case(
            compile_and_plan(request).plan, target.device, target.rules, request.options.device or target.device.name
        )

    def times_ms(self, constants: Constants) -> list[float]:
        """The three timers, then each step."""
        timeline = run_call(self.plan, with_timing(self.device, constants), self.release)
        return [self.device.to_ms(cycles) for cycles in (*map(timeline.cycles, TIMERS), *timeline.step_cycles())]


class Observation(NamedTuple):
    """A point: one model, device, precision and timer, at the median of its rows."""

    model: str
    device: str
    bits: int
    timer: str
    family: str
    measured_ms: float
    readings: tuple[tuple[int, int], ...]  # for each row: its case, and which of that case's times
    weight: float = 1

    def simulated_ms(self, times: Mapping[int, Sequence[float]]) -> float:
        return median(times[case][slot] for case, slot in self.readings)


@dataclass(frozen=True)
class Evidence:
    cases: tuple[Case, ...]
    observations: tuple[Observation, ...]


def evidence_of(timings: Sequence[Timing]) -> Evidence:
    requests: dict[str, Request] = {}
    case_of: dict[tuple[str, Options], int] = {}
    cases: list[Case] = []
    points: dict[tuple[object, ...], list[tuple[Timing, int]]] = {}
    for timing in timings:
        options = timing.options
        try:
            if timing.path not in requests:
                requests[timing.path] = Request.read(timing.path, Options())
            request = requests[timing.path].changed(options)
            if case_of.setdefault((timing.path, options), len(cases)) == len(cases):
                cases.append(Case.of(request))
        except (InputError, NodeError) as error:
            raise InputError(f"{timing.place}: {error}") from None
        key = (
            timing.model,
            timing.device,
            request.target.bits,
            timing.timer,
            options.size,
            options.batch,
            options.cores,
        )
        points.setdefault(key, []).append((timing, case_of[timing.path, options]))
    return Evidence(tuple(cases), tuple(_observation(rows, int(str(key[2]))) for key, rows in points.items()))


def _observation(rows: list[tuple[Timing, int]], bits: int) -> Observation:
    first = rows[0][0]
    slot = [str(timer) for timer in TIMERS].index(first.timer)
    measured_ms = median(timing.latency_ms for timing, _ in rows)
    return Observation(
        first.model, first.device, bits, first.timer, first.family, measured_ms, tuple((case, slot) for _, case in rows)
    )
