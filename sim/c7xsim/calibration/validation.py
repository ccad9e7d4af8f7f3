"""The simulator's error against measured latencies, and the rows of a table that look mistyped."""

import dataclasses
from collections.abc import Mapping, Sequence
from math import log10
from statistics import median

from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option
from c7xsim.calibration.evidence import Case, Evidence, Reading, Simulated
from c7xsim.calibration.fitting import Fitter, unknowns_from_priors, unknowns_of
from c7xsim.calibration.gathering import evidence_of
from c7xsim.calibration.held_out import HeldOut, held_out, in_own_range
from c7xsim.calibration.pairs import scored_pair
from c7xsim.readers.timings import TimingTable
from c7xsim.results.validation import LeftOutProbe, ScoredPoint, SuspectRow, Validation
from c7xsim.studies.workers import Workers
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import priors_of
from c7xsim.uncertainty.sensitivity import Time

_DIGITS = 6
_ODD = 3  # times off both the simulation and the other rows of its device
_ABSURD = 6  # times off the simulation, whatever the other rows say
_WRONG_UNIT = 50  # times off, for the median of all the timings
_PLAUSIBLE = 1.6  # times off, for a guess at what was meant


def validate(table: TimingTable, cross: bool, workers: Workers) -> Validation:
    """Score the devices as given. Rows that look mistyped are named, and still scored."""
    evidence = evidence_of(table)
    if cross and len({observation.group for observation in evidence.observations}) < 2:
        raise InputError(Option("cross"), " leaves out one family at a time, so the table needs at least two.")
    simulated = as_given(evidence, workers)
    validation = scored(evidence, simulated)
    if cross:
        fitter = Fitter(evidence, unknowns_of(evidence.devices) if evidence.is_kit else unknowns_from_priors(), workers)
        validation = with_held_out(validation, fitter, held_out(fitter, fitter.fit(fitter.unfitted(simulated))))
    pairs = workers.map(scored_pair, [timing for timing in table.timings if timing.neighbour])
    return dataclasses.replace(
        validation, points=(*validation.points, *pairs), suspects=suspect_rows(evidence, simulated)
    )


def as_given(evidence: Evidence, workers: Workers) -> dict[int, Simulated]:
    """Simulate each case with its device's own constants."""
    return dict(enumerate(workers.map(Case.simulate, evidence.cases)))


def scored(evidence: Evidence, simulated: Mapping[int, Simulated]) -> Validation:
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


def suspect_rows(evidence: Evidence, simulated: Mapping[int, Simulated]) -> tuple[SuspectRow, ...]:
    """Return the rows that are far from the simulation, and that no slow kernel or other one constant could explain."""
    by_device: dict[str, list[Reading]] = {}
    for observation in evidence.observations:
        if observation.timer != "layer" and not observation.probe:  # nobody types a trace, or a kit's table
            by_device.setdefault(observation.device, []).extend(observation.readings)

    suspects = []
    for readings in by_device.values():
        times = [simulated[reading.case].times[reading.slot] for reading in readings]
        ratios = [reading.measured_ms / time.ms for reading, time in zip(readings, times, strict=True)]
        for index, ratio in enumerate(ratios):
            usual = median(ratios[:index] + ratios[index + 1 :] or [1])
            far = _factor(ratio) > _ABSURD or min(_factor(ratio), _factor(ratio / usual)) > _ODD
            if far and not _within_reach(ratio, times[index], evidence.cases[readings[index].case].device):
                suspects.append(_suspect(readings[index], ratio))
    return tuple(suspects)


def check_scale(evidence: Evidence, simulated: Mapping[int, Simulated]) -> None:
    """Refuse timings of which most are absurdly far from the simulation. A fit would take them all for noise."""
    ratios = [each.measured_ms / each.simulated_ms(simulated) for each in evidence.observations]
    if _factor(median(ratios)) > _WRONG_UNIT:
        raise InputError(
            f"{evidence.observations[0].readings[0].place} and on: the timings are about {median(ratios):.3g} times "
            "the simulated ones. Check their unit: a table has milliseconds, and a trace has cycles."
        )


def _within_reach(ratio: float, time: Time, device: Device) -> bool:
    """Tell whether one constant, within the bounds of its prior, could multiply the time by the ratio."""
    for prior in priors_of(device.generation, device.figures):
        share = time.slopes.get(prior.key, 0) / time.ms
        if share:
            factors = [bound / device.figures[prior.key].value for bound in (prior.low, prior.high)]
            least, most = sorted(factor if share > 0 else 1 / factor for factor in factors)
            if abs(share) * (least - 1) <= ratio - 1 <= abs(share) * (most - 1):
                return True
    return False


def without_suspects(evidence: Evidence, suspects: tuple[SuspectRow, ...]) -> Evidence:
    """Return the evidence without the suspect rows. A point goes when all its rows do."""
    places = {suspect.place for suspect in suspects}
    observations = []
    for observation in evidence.observations:
        readings = tuple(reading for reading in observation.readings if reading.place not in places)
        if readings:
            observations.append(replace(observation, readings=readings))
    return replace(evidence, observations=tuple(observations))


def _suspect(reading: Reading, ratio: float) -> SuspectRow:
    """A slipped decimal point or a wrong unit is a power of ten."""
    slip = 10 ** round(log10(ratio))
    meant_ms = None
    if _factor(ratio / slip) < _PLAUSIBLE:
        meant_ms = float(f"{reading.measured_ms / slip:.6g}")
    return SuspectRow(reading.place, reading.measured_ms, round(reading.measured_ms / ratio, 6), meant_ms)


def _factor(ratio: float) -> float:
    return max(ratio, 1 / ratio)
