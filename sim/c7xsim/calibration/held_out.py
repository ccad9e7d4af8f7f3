"""Simulate each timing with constants that were fitted without it, and learn from that what no constant explains."""

import dataclasses
from collections.abc import Sequence
from functools import cache
from math import exp, hypot, log, sqrt
from statistics import median

from msgspec import Struct

from c7xsim.calibration.evidence import Case, Observation
from c7xsim.calibration.fitting import Fit, Fitter
from c7xsim.calibration.record import uncertainty_of
from c7xsim.targets.schema import Device, with_constants
from c7xsim.targets.timing import Spread
from c7xsim.targets.uncertainty import Uncertainty
from c7xsim.uncertainty.spread import Widths, known_widths, unexplained_spread

_MOST_FOLDS = 24
_EARLIER_GROUPS = 5  # assumed: a device's spread before a fit counts as much as this many probes or networks


class HeldOut(Struct, frozen=True):
    """An observation, simulated with constants that were fitted without its group."""

    observation: Observation
    simulated_ms: float
    widths: Widths | None  # of its range, without the unexplained spread; a single layer has no range

    @property
    def ratio(self) -> float:
        """The measured time over the simulated."""
        return self.observation.measured_ms / self.simulated_ms


class _Outcome(Struct, frozen=True):
    """One case with one fold's constants."""

    times_ms: list[float]  # by slot
    widths: list[Widths]  # by timer


def held_out(fitter: Fitter, whole: Fit) -> list[HeldOut]:
    """Return an entry for each observation, in order, or none if they are all of one group."""
    evidence = fitter.evidence
    if len(evidence.groups) < 2:
        return []
    folds = [evidence.groups.index(observation.group) % _MOST_FOLDS for observation in evidence.observations]
    solutions = fitter.without(folds, whole)

    @cache
    def record(fold: int, device: Device) -> Uncertainty:
        # Users get the whole fit's uncertainty, so a family's error is not put down to constants that only it informs.
        return uncertainty_of(fitter, whole if fitter.from_priors else Fit(solutions[fold], whole.iteration), device)

    cases: dict[tuple[int, int], Case] = {}
    for fold, observation in zip(folds, evidence.observations, strict=True):
        for reading in observation.readings:
            if (fold, reading.case) not in cases:
                case = evidence.cases[reading.case]
                device = dataclasses.replace(case.device, uncertainty=record(fold, case.device))
                cases[fold, reading.case] = case.on(with_constants(device, fitter.constants(solutions[fold], device)))
    outcomes = dict(zip(cases, fitter.workers.map(_simulate, list(cases.values())), strict=True))

    entries = []
    for fold, observation in zip(folds, evidence.observations, strict=True):
        entries.append(_entry(observation, [outcomes[fold, reading.case] for reading in observation.readings]))
    return entries


def _simulate(case: Case) -> _Outcome:
    plan = case.plan()
    return _Outcome(case.times_ms(plan), known_widths(plan, case.target))


def _entry(observation: Observation, outcomes: Sequence[_Outcome]) -> HeldOut:
    """Return the medians over the observation's rows, given the outcome of each."""
    slot = observation.readings[0].slot  # a point's rows share their timer
    simulated_ms = median(outcome.times_ms[slot] for outcome in outcomes)
    if observation.is_layer:
        return HeldOut(observation, simulated_ms, None)
    down, up = zip(*(outcome.widths[slot] for outcome in outcomes), strict=True)
    return HeldOut(observation, simulated_ms, (median(down), median(up)))


def _spread_of(entries: Sequence[HeldOut], earlier: Spread | None) -> Spread | None:
    """Return the unexplained spread, or None if no whole call was held out. `earlier` is the device's before the fit.

    A user's own models say more of real networks than probes do, so the spread is at least what they need.
    """
    calls = [entry for entry in entries if entry.widths]
    if not calls:
        return None
    down, up = _needed(calls)
    if checks := [entry for entry in calls if entry.observation.is_check]:
        down, up = map(max, (down, up), _needed(checks))
    if earlier:
        groups = len({entry.observation.group for entry in calls})
        share = _EARLIER_GROUPS / (_EARLIER_GROUPS + groups)
        down = sqrt(share * log(earlier.low) ** 2 + (1 - share) * down**2)
        up = sqrt(share * log(earlier.high) ** 2 + (1 - share) * up**2)
    return Spread(max(round(exp(-down), 3), 0.01), min(round(exp(up), 3), 100))


def _needed(calls: Sequence[HeldOut]) -> Widths:
    low, high = unexplained_spread([(entry.ratio, entry.widths) for entry in calls if entry.widths])
    return -log(low), log(high)


def in_own_range(fitter: Fitter, entries: Sequence[HeldOut]) -> list[bool | None]:
    """Tell of each entry whether its range holds its measured time. Even the spread is learnt without its group."""
    spreads: dict[tuple[str, str], Spread] = {}
    held: list[bool | None] = []
    for entry in entries:
        if entry.widths is None:
            held.append(None)
            continue
        group, device = entry.observation.group, fitter.evidence.device_of(entry.observation)
        if (group, device.name) not in spreads:
            others = [other for other in entries if other.observation.group != group]
            spreads[group, device.name] = spread_for(fitter, others, device) or device.spread
        spread, (down, up) = spreads[group, device.name], entry.widths
        held.append(-hypot(down, log(spread.low)) <= log(entry.ratio) <= hypot(up, log(spread.high)))
    return held


def spread_for(fitter: Fitter, entries: Sequence[HeldOut], device: Device) -> Spread | None:
    """Return one device's spread. The shipped fit has one for all devices, and a user's board has its own."""
    if fitter.from_priors:
        return _spread_of(entries, None)
    own = [entry for entry in entries if fitter.evidence.device_of(entry.observation).name == device.name]
    return _spread_of(own, device.spread)
