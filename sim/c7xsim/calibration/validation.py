"""The simulator's error against measured latencies, and the rows of a table that look mistyped."""

import dataclasses
from collections.abc import Mapping, Sequence
from math import log10
from statistics import median

from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option
from c7xsim.calibration.evidence import Case, Evidence, Reading, Times
from c7xsim.results.validation import ScoredPoint, SuspectRow, Validation
from c7xsim.studies.workers import Workers

_DIGITS = 6
_ODD = 3  # times off both the simulation and the other rows of its device
_ABSURD = 6  # times off the simulation, whatever the other rows say
_PLAUSIBLE = 1.6  # times off, for a guess at what was meant


def validate(evidence: Evidence, cross: bool, workers: Workers) -> Validation:
    """Score the devices as given. Rows that look mistyped are named, and still scored."""
    left_out_ms = _left_out_ms(evidence, workers) if cross else None
    times = times_as_given(evidence, workers)
    simulated_ms = [observation.simulated_ms(times) for observation in evidence.observations]
    return dataclasses.replace(scored(evidence, simulated_ms, left_out_ms), suspects=suspect_rows(evidence, times))


def times_as_given(evidence: Evidence, workers: Workers) -> dict[int, Times]:
    """Return the times of each case, with its device's own constants."""
    return dict(enumerate(workers.map(_as_given, evidence.cases)))


def scored(evidence: Evidence, simulated_ms: Sequence[float], left_out_ms: Sequence[float] | None = None) -> Validation:
    """Return each point with its error. Both sequences are in the order of the observations."""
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
    from c7xsim.calibration.fitting import FITTED, Fitter, check_can_fit

    if len({observation.family for observation in evidence.observations}) < 2:
        raise InputError(Option("cross"), " leaves out one family at a time, so the table needs at least two.")
    check_can_fit()
    fitter = Fitter(evidence, FITTED, workers)
    return list(fitter.left_out_ms(fitter.fit()).tolist())


def suspect_rows(evidence: Evidence, times: Mapping[int, Times]) -> tuple[SuspectRow, ...]:
    """Return the rows that no constant within its bounds could explain. A fit would bend every constant to try."""
    by_device: dict[str, list[Reading]] = {}
    for observation in evidence.observations:
        if observation.timer != "layer":  # a single layer can well be that far off
            by_device.setdefault(observation.device, []).extend(observation.readings)

    suspects = []
    for readings in by_device.values():
        ratios = [reading.measured_ms / times[reading.case][reading.slot] for reading in readings]
        for index, ratio in enumerate(ratios):
            usual = median(ratios[:index] + ratios[index + 1 :] or [1])
            if _factor(ratio) > _ABSURD or min(_factor(ratio), _factor(ratio / usual)) > _ODD:
                suspects.append(_suspect(readings[index], ratio))
    return tuple(suspects)


def without(evidence: Evidence, suspects: tuple[SuspectRow, ...]) -> Evidence:
    """Return the evidence without the suspect rows. A point goes when all its rows do."""
    places = {suspect.place for suspect in suspects}
    observations = []
    for observation in evidence.observations:
        readings = tuple(reading for reading in observation.readings if reading.place not in places)
        if readings:
            observations.append(replace(observation, readings=readings))
    return Evidence(evidence.cases, tuple(observations))


def _suspect(reading: Reading, ratio: float) -> SuspectRow:
    """A slipped decimal point or a wrong unit is a power of ten."""
    slip = 10 ** round(log10(ratio))
    meant_ms = None
    if _factor(ratio / slip) < _PLAUSIBLE:
        meant_ms = float(f"{reading.measured_ms / slip:.6g}")
    return SuspectRow(reading.place, reading.measured_ms, round(reading.measured_ms / ratio, 6), meant_ms)


def _factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)
