"""The simulator's error against measured latencies."""

from collections.abc import Sequence

from c7xsim.base.errors import InputError
from c7xsim.calibration.evidence import Case, Evidence
from c7xsim.results.validation import ScoredPoint, Validation
from c7xsim.studies.workers import Workers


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
    from c7xsim.calibration.fitting import Fitter, check_can_fit
    from c7xsim.calibration.priors import PRIORS

    if len({observation.family for observation in evidence.observations}) < 2:
        raise InputError("--cross leaves out one family at a time, so the table needs at least two.")
    check_can_fit()
    fitter = Fitter(evidence, PRIORS, workers)
    return list(fitter.left_out_ms(fitter.fit()).tolist())
