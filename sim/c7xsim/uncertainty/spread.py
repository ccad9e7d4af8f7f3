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
_HELD_BY_EACH_END = 0.9
_NARROWEST = 0.01  # assumed: repeated timings of one board differ by this much


def known_widths(plan: Plan, target: Target, timer: str) -> Widths:
    """Return the widths of a timer's range without the unexplained spread."""
    times = sensitivity(plan, target)
    doubts = doubts_of(plan, target, replace(times, invoke=getattr(times, timer)))
    return widths([*constant_unknowns(doubts.shares, target.device), *doubts.unmeasured, *doubts.others])


def unexplained_spread(points: Sequence[tuple[float, Widths]]) -> tuple[float, float]:
    """Return the narrowest `spread` at which a tenth of the points at most lie beyond each end of their ranges.

    A point is a measured time over its left-out simulation, with its known widths.
    """
    down = _width_that_holds([(-log(ratio), known[0]) for ratio, known in points])
    up = _width_that_holds([(log(ratio), known[1]) for ratio, known in points])
    return exp(-down), exp(up)


def _width_that_holds(errors_and_widths: list[tuple[float, float]]) -> float:
    needed = sorted(sqrt(error**2 - width**2) if error > width else 0 for error, width in errors_and_widths)
    return max(needed[ceil(_HELD_BY_EACH_END * len(needed)) - 1], _NARROWEST)
