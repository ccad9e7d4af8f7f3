"""The simulator's error against measured latencies."""

import dataclasses
from collections.abc import Sequence

from c7xsim.base.errors import InputError, Option
from c7xsim.calibration.evidence import Evidence, Simulated
from c7xsim.calibration.fitting import Fitter
from c7xsim.calibration.gathering import evidence_of
from c7xsim.calibration.held_out import HeldOut, held_out, in_own_range
from c7xsim.calibration.pairs import scored_pair
from c7xsim.calibration.suspects import suspect_rows
from c7xsim.readers.timings import TimingTable
from c7xsim.results.validation import LeftOutProbe, ScoredPoint, Validation
from c7xsim.studies.workers import Workers

_DIGITS = 6


def validate(table: TimingTable, cross: bool, workers: Workers) -> Validation:
    """Score the devices as given. Rows that look mistyped are named, and still scored."""
    evidence = evidence_of(table)
    if cross and len(evidence.groups) < 2:
        raise InputError(Option("cross"), " leaves out one family at a time, so the table needs at least two.")
    simulated = evidence.simulate(workers)
    validation = scored(evidence, simulated)
    if cross:
        fitter = Fitter(evidence, simulated, evidence.is_broad, workers)
        validation = with_held_out(validation, fitter, held_out(fitter, fitter.fit()))
    pairs = workers.map(scored_pair, [timing for timing in table.timings if timing.neighbour])
    return dataclasses.replace(
        validation, points=(*validation.points, *pairs), suspects=suspect_rows(evidence, simulated)
    )


def scored(evidence: Evidence, simulated: Sequence[Simulated]) -> Validation:
    """Return each point with its error."""
    points = []
    for observation in evidence.observations:
        simulated_ms = observation.simulated_ms(simulated)
        first = observation.readings[0]
        point = ScoredPoint(
            model=observation.model,
            family=observation.family,
            device=observation.device,
            bits=observation.bits,
            timer=observation.timer,
            measured_ms=observation.measured_ms,
            simulated_ms=round(simulated_ms, _DIGITS),
            error=round(simulated_ms / observation.measured_ms - 1, _DIGITS),
            kind=simulated[first.case].kinds[first.slot],
            probe=observation.probe or None,
            is_check=observation.is_check or None,
        )
        points.append(point)
    left_out = tuple(LeftOutProbe(each.probe, each.cause, each.disagrees) for each in evidence.skipped)
    return Validation(tuple(points), left_out=left_out, notes=evidence.notes)


def with_held_out(validation: Validation, fitter: Fitter, entries: Sequence[HeldOut]) -> Validation:
    """Add each point's error with its group held out of the fit, and whether its range then holds it."""
    if not entries:
        return validation
    points = []
    for point, entry, held in zip(validation.points, entries, in_own_range(fitter, entries), strict=True):
        points.append(dataclasses.replace(point, cross_error=round(1 / entry.ratio - 1, _DIGITS), cross_in_range=held))
    return dataclasses.replace(validation, points=tuple(points))
