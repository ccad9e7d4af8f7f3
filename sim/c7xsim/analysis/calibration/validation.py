"""The simulator's error against measured latencies."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from c7xsim.analysis.answer import SCHEMA, Answer, Row
from c7xsim.analysis.calibration.evidence import Case, Evidence
from c7xsim.analysis.executor import Workers
from c7xsim.base.errors import InputError


@dataclass(frozen=True)
class ScoredPoint:
    model: str
    family: str
    device: str
    bits: int
    timer: str
    measured_ms: float
    simulated_ms: float
    error: float
    cross_error: float | None = None  # with constants fitted without its family


@dataclass(frozen=True, repr=False)
class Validation(Answer):
    points: tuple[ScoredPoint, ...]

    @property
    def mean_error(self) -> float:
        return _means(self.points)["mean_error"]

    @property
    def cross_mean_error(self) -> float | None:
        return _means(self.points).get("cross_mean_error")

    def by(self, column: str) -> dict[str, dict[str, float]]:
        """Mean errors by "device" or by "family"."""
        groups = sorted({getattr(point, column) for point in self.points})
        members = {group: [point for point in self.points if getattr(point, column) == group] for group in groups}
        return {group: {"points": len(points), **_means(points)} for group, points in members.items()}

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            **_means(self.points),
            "by_device": self.by("device"),
            "by_family": self.by("family"),
            "points": self.rows(),
        }

    def rows(self) -> list[Row]:
        return [{key: value for key, value in vars(point).items() if value is not None} for point in self.points]


def _means(points: Sequence[ScoredPoint]) -> dict[str, float]:
    crossed = [abs(point.cross_error) for point in points if point.cross_error is not None]
    return {
        "mean_error": fmean(abs(point.error) for point in points),
        **({"cross_mean_error": fmean(crossed)} if crossed else {}),
    }


def validate(evidence: Evidence, cross: bool, workers: Workers) -> Validation:
    left_out = _left_out_ms(evidence, workers) if cross else None
    times = dict(enumerate(workers.map(_as_shipped, evidence.cases)))
    return scored(evidence, [observation.simulated_ms(times) for observation in evidence.observations], left_out)


def scored(evidence: Evidence, simulated_ms: Sequence[float], left_out_ms: Sequence[float] | None = None) -> Validation:
    points = []
    for index, (x, simulated) in enumerate(zip(evidence.observations, simulated_ms, strict=True)):
        crossed = None if left_out_ms is None else round(left_out_ms[index] / x.measured_ms - 1, 6)
        error = round(simulated / x.measured_ms - 1, 6)
        points.append(
            ScoredPoint(
                x.model, x.family, x.device, x.bits, x.timer, x.measured_ms, round(simulated, 6), error, crossed
            )
        )
    return Validation(tuple(points))


def _as_shipped(case: Case) -> list[float]:
    return case.times_ms({})


def _left_out_ms(evidence: Evidence, workers: Workers) -> list[float]:
    from c7xsim.analysis.calibration.fitting import Fitter, check_can_fit
    from c7xsim.analysis.calibration.priors import PRIORS

    if len({observation.family for observation in evidence.observations}) < 2:
        raise InputError("--cross leaves out one family at a time, so the table needs at least two.")
    check_can_fit()
    fitter = Fitter(evidence, PRIORS, workers)
    return list(fitter.left_out_ms(fitter.fit()).tolist())
