"""The range in which 80% of boards' times should fall, from what the call leans on."""

from collections.abc import Iterable, Sequence
from math import exp, hypot, log

from c7xsim.compiler.target import Target
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import Doubts, RangeCause, Unknown
from c7xsim.targets.schema import Device
from c7xsim.uncertainty.constants import constant_unknowns
from c7xsim.uncertainty.gaps import beyond_the_model, is_calibrated, unmeasured_cases
from c7xsim.uncertainty.sensitivity import CallSlopes

# The endings of the keys of a low threshold's constants. The image's own range already holds their errors.
_IN_THE_IMAGES_RANGE = ("_candidates_cycles", "_candidates_exponent", "_sort_boxes")
_MOST_CAUSES = 3
_SMALLEST_CAUSE = 0.03  # of the range


def doubts_of(plan: Plan, target: Target, times: CallSlopes) -> Doubts:
    """Return what the call's `invoke` time leans on."""
    if not times.invoke.ms:
        return Doubts({}, (), ())
    return Doubts(
        shares={key: share for key, share in times.invoke.shares.items() if not key.endswith(_IN_THE_IMAGES_RANGE)},
        unmeasured=tuple(unmeasured_cases(plan, target, times)),
        others=tuple(beyond_the_model(plan, target.device, times)),
    )


def unknowns_of(doubts: Doubts, device: Device) -> list[Unknown]:
    """Return all the independent unknowns that make a time's range."""
    calibrated = is_calibrated(device)
    unexplained = Unknown(
        id="unexplained",
        what=f"What the model does not explain of {'your board' if calibrated else 'published timings'}",
        if_faster=log(device.spread.low),
        if_slower=log(device.spread.high),
        probe_settles=not calibrated,
    )
    return [unexplained, *constant_unknowns(doubts.shares, device), *doubts.unmeasured, *doubts.others]


def widths(unknowns: Iterable[Unknown]) -> tuple[float, float]:
    """Return how far the range reaches down and up, in logarithms. Independent errors add in quadrature."""
    down = up = 0.0
    for unknown in unknowns:
        down = hypot(down, unknown.down)
        up = hypot(up, unknown.up)
    return down, up


def range_around(value: float, unknowns: Iterable[Unknown]) -> tuple[float, float]:
    """Return the ends of the range that the unknowns put around a time or a ratio."""
    down, up = widths(unknowns)
    return value * exp(-down), value * exp(up)


def main_causes(invoke_ms: float, unknowns: Sequence[Unknown]) -> tuple[RangeCause, ...]:
    """Return the few unknowns that make most of the range, the largest first."""
    variance = sum(unknown.variance for unknown in unknowns)
    causes = []
    for unknown in sorted(unknowns, key=lambda unknown: -unknown.variance)[:_MOST_CAUSES]:
        if unknown.variance > _SMALLEST_CAUSE * variance:
            low_ms, high_ms = range_around(invoke_ms, [unknown])
            cause = RangeCause(
                id=unknown.id,
                what=unknown.what,
                share=round(unknown.variance / variance, 3),
                range_ms=(round(low_ms, 6), round(high_ms, 6)),
                probe_settles=unknown.probe_settles,
            )
            causes.append(cause)
    return tuple(causes)
