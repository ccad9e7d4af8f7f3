"""Rows that look mistyped. No constant within its bounds could explain them, and a fit would bend every one to try."""

from collections.abc import Mapping
from math import log10
from statistics import median

from msgspec.structs import replace

from c7xsim.calibration.evidence import Evidence, Reading, Times
from c7xsim.results.validation import SuspectRow

_ODD = 3  # times off both the simulation and the other rows of its device
_ABSURD = 6  # times off the simulation, whatever the other rows say
_PLAUSIBLE = 1.6  # times off, for a guess at what was meant


def suspect_rows(evidence: Evidence, times: Mapping[int, Times]) -> tuple[SuspectRow, ...]:
    """`times` are those of the devices as given."""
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
    """The evidence that is left. A point goes when all its rows do."""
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
