"""Find a device's unexplained spread, from timings that its constants were not fitted to."""

from collections.abc import Sequence
from math import ceil, exp, log, sqrt

from msgspec.structs import replace

from c7xsim.compiler.target import Target
from c7xsim.planner.plan import Plan
from c7xsim.uncertainty.constants import constant_unknowns
from c7xsim.uncertainty.latency import doubts_of, widths
from c7xsim.uncertainty.sensitivity import sensitivity

Widths = tuple[float, float]  # how far a range reaches down and up, in logarithms
# Assumed: the model was designed with the left-out points in view, so holding 80% of new ones takes a little more.
_HELD = 0.83
_NARROWEST = 0.01  # assumed: repeated timings of one board differ by this much


def known_widths(plan: Plan, target: Target) -> list[Widths]:
    """Return the widths of each timer's range without the unexplained spread."""
    times = sensitivity(plan, target)
    by_timer = []
    for time in (times.c7x, times.invoke, times.python):
        doubts = doubts_of(plan, target, replace(times, invoke=time))
        by_timer.append(widths([*constant_unknowns(doubts.shares, target.device), *doubts.unmeasured, *doubts.others]))
    return by_timer


def unexplained_spread(points: Sequence[tuple[float, Widths]]) -> tuple[float, float]:
    """Return the narrowest `spread` at which the whole range would hold 80% of further points like these.

    A point is a measured time over its left-out simulation, with its known widths. The spread is the same factor either
    way, because each tail by itself rests on too few networks.
    """
    needed = []
    for ratio, (down, up) in points:
        known = up if ratio > 1 else down
        needed.append(sqrt(max(0, log(ratio) ** 2 - known**2)))
    rank = min(ceil(_HELD * (len(needed) + 1)), len(needed))  # among these points and one more
    width = max(sorted(needed)[rank - 1], _NARROWEST)
    return exp(-width), exp(width)
