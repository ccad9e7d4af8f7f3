"""The values that a tensor of integers can stand for, and how weights are rounded to them."""

from math import ceil, inf, log2

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array

NARROW_BITS = 8
WIDE_BITS = 16
_SMALLEST_PEAK = 1e-12  # stands for the peak of a tensor that is all zero
_CLIPPED_TO = (0.9, 0.8, 0.7, 0.6, 0.5)  # the shares of the largest weight at which clipping is tried


class Grid(Struct, frozen=True):
    """The multiples of `step` from `low` steps to `high` steps. A zero point only moves those two bounds."""

    step: float
    low: float
    high: float

    def refined(self, times: int) -> "Grid":
        """Return the same range with more steps."""
        return Grid(self.step / times, self.low * times, self.high * times)


UNROUNDED = Grid(2.0**-40, -inf, inf)


def asymmetric_grid(least: float, greatest: float, bits: int) -> Grid:
    """Spread all the steps over the range, widened to hold zero exactly."""
    least = min(least, 0)
    steps = 2**bits - 1
    step = max(max(greatest, 0) - least, _SMALLEST_PEAK) / steps
    zero_point = round(-least / step)
    return Grid(step, -zero_point, steps - zero_point)


def symmetric_grid(least: float, greatest: float, bits: int, power_of_two: bool) -> Grid:
    """Return a grid without a zero point, which is unsigned if the range holds nothing negative."""
    peak = max(-least, greatest, _SMALLEST_PEAK)
    low, high = (0, 2**bits - 1) if least >= 0 else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    step = 2.0 ** ceil(log2(peak)) / (high + 1) if power_of_two else peak / high
    return Grid(step, low, high)


def rounded_rows(rows: Array, bits: int, power_of_two: bool, clips: bool, least_steps: "Array | float" = 0) -> Array:
    """Round each row of weights symmetrically, with a step of its own that is no finer than `least_steps` allows."""
    high = 2 ** (bits - 1) - 1
    peaks = np.maximum(abs(rows).max(axis=1, keepdims=True), _SMALLEST_PEAK)

    def clipped_to(share: float) -> tuple[Array, Array]:
        steps = np.maximum(peaks * np.float32(share / high), np.asarray(least_steps, np.float32))
        if power_of_two:
            steps = np.exp2(np.ceil(np.log2(steps)))
        rounded = np.clip(np.rint(rows / steps), -high, high) * steps
        return rounded, np.square(rounded - rows).sum(axis=1)

    best, least_errors = clipped_to(1)
    for share in _CLIPPED_TO if clips else ():
        rounded, errors = clipped_to(share)
        if (errors > least_errors).all():  # tighter clipping is worse still
            break
        best[errors < least_errors] = rounded[errors < least_errors]
        least_errors = np.minimum(errors, least_errors)
    return best
