"""Find the timings that look mistyped, or in another unit, before a fit takes them for the board's."""

from collections.abc import Sequence
from math import log10
from statistics import median

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.calibration.evidence import Evidence, Reading, Simulated
from c7xsim.results.validation import SuspectRow
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import priors_of
from c7xsim.uncertainty.sensitivity import Time

_ODD = 3  # times off both the simulation and the other rows of its device
_ABSURD = 6  # times off the simulation, whatever the other rows say
_WRONG_UNIT = 50  # times off, for the median of all the timings
_PLAUSIBLE = 1.6  # times off, for a guess at what was meant


def suspect_rows(evidence: Evidence, simulated: Sequence[Simulated]) -> tuple[SuspectRow, ...]:
    """Return the rows that are far from the simulation, and that no slow kernel or other one constant could explain."""
    by_device: dict[str, list[Reading]] = {}
    for observation in evidence.observations:
        if not observation.is_layer and not observation.probe:  # nobody types a trace, or a kit's table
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


def check_scale(evidence: Evidence, simulated: Sequence[Simulated]) -> None:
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
