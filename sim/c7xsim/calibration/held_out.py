"""Simulate each timing with constants that were fitted without it, and learn from that what no constant explains."""

import dataclasses
from collections.abc import Mapping, Sequence
from math import exp, hypot, log, sqrt
from statistics import median

import numpy as np
from msgspec import Struct

from c7xsim.calibration.evidence import Case, Observation, Simulated
from c7xsim.calibration.fitting import Fit, Fitter
from c7xsim.calibration.learning import uncertainty_of
from c7xsim.engine.call import TIMERS
from c7xsim.targets.schema import Device, with_constants
from c7xsim.targets.timing import Spread
from c7xsim.targets.uncertainty import Uncertainty
from c7xsim.uncertainty.spread import Widths, known_widths, unexplained_spread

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


def held_out(fitter: Fitter, whole: Fit) -> list[HeldOut]:
    """Return an entry for each observation, in order, or none if they are all of one group."""
    evidence = fitter.evidence
    folds = fitter.folds(whole)
    cases: dict[tuple[int, int], Case] = {}
    for fold, solution in enumerate(folds):
        # Users get the whole fit's uncertainty, so a family's error is not put down to constants that only it informs.
        recorded = whole.solution if fitter.from_priors else solution
        records: dict[str, Uncertainty] = {}
        for row in np.flatnonzero(~solution.used):
            for reading in evidence.observations[row].readings:
                case = evidence.cases[reading.case]
                name = case.device.name
                if name not in records:
                    records[name] = uncertainty_of(fitter, whole, recorded, case.device)
                device = dataclasses.replace(case.device, uncertainty=records[name])
                cases[fold, reading.case] = case.on(with_constants(device, fitter.constants(solution, device)))
    outcomes = dict(zip(cases, fitter.workers.map(_simulate, list(cases.values())), strict=True))

    entries = {}
    for fold, solution in enumerate(folds):
        its_outcomes = {case: outcome for (number, case), outcome in outcomes.items() if number == fold}
        for row in np.flatnonzero(~solution.used):
            entries[row] = _entry(evidence.observations[row], its_outcomes)
    return [entries[row] for row in sorted(entries)]


def _simulate(case: Case) -> tuple[Simulated, list[Widths]]:
    plan = case.plan()
    return case.simulate(plan), [known_widths(plan, case.target, timer) for timer in TIMERS]


def _entry(observation: Observation, outcomes: Mapping[int, tuple[Simulated, list[Widths]]]) -> HeldOut:
    simulated_ms = observation.simulated_ms({case: simulated for case, (simulated, _) in outcomes.items()})
    if observation.timer == "layer":
        return HeldOut(observation, simulated_ms, None)
    down, up = zip(*(outcomes[reading.case][1][reading.slot] for reading in observation.readings), strict=True)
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
