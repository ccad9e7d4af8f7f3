"""The simulator's error against measured latencies."""

from collections.abc import Sequence
from dataclasses import replace

from c7xsim.base.errors import InputError
from c7xsim.calibration.evidence import Case, Evidence, Times
from c7xsim.calibration.suspects import suspect_rows
from c7xsim.results.validation import ScoredPoint, Validation
from c7xsim.studies.workers import Workers

_DIGITS = 6


def validate(evidence: Evidence, cross: bool, workers: Workers) -> Validation:
    """With the devices as given. Rows that look mistyped are named, and still scored."""
    left_out_ms = _left_out_ms(evidence, workers) if cross else None
    times = times_as_given(evidence, workers)
    simulated_ms = [observation.simulated_ms(times) for observation in evidence.observations]
    return replace(scored(evidence, simulated_ms, left_out_ms), suspects=suspect_rows(evidence, times))


def times_as_given(evidence: Evidence, workers: Workers) -> dict[int, Times]:
    """Of each case, with its device's own constants."""
    return dict(enumerate(workers.map(_as_given, evidence.cases)))


def scored(evidence: Evidence, simulated_ms: Sequence[float], left_out_ms: Sequence[float] | None = None) -> Validation:
    """Both sequences follow the observations."""
    points = []
    for index, observation in enumerate(evidence.observations):
        measured_ms = observation.measured_ms
        cross_error = None
        if left_out_ms is not None:
            cross_error = round(left_out_ms[index] / measured_ms - 1, _DIGITS)
        point = ScoredPoint(
            model=observation.model,
            family=observation.family,
            device=observation.device,
            bits=observation.bits,
            timer=observation.timer,
            measured_ms=measured_ms,
            simulated_ms=round(simulated_ms[index], _DIGITS),
            error=round(simulated_ms[index] / measured_ms - 1, _DIGITS),
            cross_error=cross_error,
        )
        points.append(point)
    return Validation(tuple(points))


def _as_given(case: Case) -> Times:
    return case.times_ms({})[0]


def _left_out_ms(evidence: Evidence, workers: Workers) -> list[float]:
    from c7xsim.calibration.fitting import Fitter, check_can_fit
    from c7xsim.calibration.priors import PRIORS

    if len({observation.family for observation in evidence.observations}) < 2:
        raise InputError("--cross leaves out one family at a time, so the table needs at least two.")
    check_can_fit()
    fitter = Fitter(evidence, PRIORS, workers)
    return list(fitter.left_out_ms(fitter.fit()).tolist())
