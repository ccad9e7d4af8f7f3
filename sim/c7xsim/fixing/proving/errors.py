"""Decide whether two tensors are the same but for rounding."""

from collections.abc import Callable
from math import inf

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array

_NOISE_MARGIN = 10
_STRAYS = 0.001  # the share of values that may be off by their own size, as where a sum all but cancels
_SAMPLE = 4096  # values, from which the typical size is taken


class Tolerance(Struct, frozen=True):
    """The limit within which two tensors are the same."""

    error: float
    outliers: float = 0.0  # the share of values that may be further off

    def measured(self, wanted: Array, got: Array) -> float:
        """Return the largest error but for the outliers, as a share of the largest finite value."""
        if wanted.shape != got.shape:
            return inf
        if np.array_equal(wanted, got):
            return 0.0
        finite = np.isfinite(wanted)
        if not finite.all():
            wanted, got = wanted[finite], got[finite]
        if not wanted.size:
            return 0.0
        errors = _errors(wanted, got)
        largest = np.quantile(errors, 1 - self.outliers, method="lower") if self.outliers else errors.max()
        return float(largest) / (float(abs(_as_floats(wanted)).max()) or 1.0)

    def fault(self, wanted: Array, got: Array, nudged: Callable[[], Array]) -> str:
        """Say how `got` is wrong, or return nothing.

        `nudged` gives the original's values for inputs that are off by a rounding error. Inputs of the wrong range
        can make a network so unstable that its own rounding is larger than the tolerance.
        """
        if wanted.shape != got.shape:
            return "has another shape"
        if np.array_equal(wanted, got):
            return ""
        error = self.measured(wanted, got)
        if error > self.error and error > _NOISE_MARGIN * self.measured(wanted, nudged()):
            return f"is off by {error:.1e} of its largest value"
        if self.outliers:  # after rounding, a small value may be off by a whole step
            return ""

        # Each value is also judged by its own size, so that a huge one cannot hide the errors of the others.
        errors = _errors(wanted, got)
        sizes = np.where(np.isfinite(wanted), abs(_as_floats(wanted)), 0)
        allowed = self.error * (sizes + _typical(sizes))
        if np.mean(errors > allowed) <= _STRAYS or nudged().shape != wanted.shape:
            return ""
        wrong = np.mean(errors > allowed + _NOISE_MARGIN * _errors(wanted, nudged()))
        return f"is wrong in {wrong:.1%} of its values" if wrong > _STRAYS else ""


FLOAT32 = Tolerance(1e-4)
FLOAT16 = Tolerance(2e-2)
ROUNDED = Tolerance(2e-2, outliers=0.02)  # a value that lies on a step falls to either side


def _as_floats(values: Array) -> Array:
    return values.astype(np.float32, copy=False)


def _errors(wanted: Array, got: Array) -> Array:
    """Return each value's error. An infinity must stay, and anything may take the place of NaN."""
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.asarray(abs(_as_floats(got) - _as_floats(wanted)))
    unclear = np.isnan(errors)
    if unclear.any():
        errors[unclear] = inf
        errors[np.isnan(wanted) | (wanted == got)] = 0
    return errors


def _typical(sizes: Array) -> float:
    """Return the median of the sizes other than 0, or 1 if that is less, since most may belong to a mask."""
    sample = sizes.reshape(-1)[:: sizes.size // _SAMPLE | 1]
    sample = sample[sample > 0]
    return min(float(np.median(sample)), 1.0) if sample.size else 1.0
