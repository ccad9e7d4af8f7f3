"""Decide whether two tensors are the same but for rounding."""

from collections.abc import Callable
from math import inf

import numpy as np
from msgspec import Struct

from c7xsim.graph.ir import Array

_NOISE_MARGIN = 10
_STRAYS = 0.001  # the share of values that may be off by their own size, as where a sum all but cancels
_SAMPLE = 4096  # values, from which the typical size is taken


class Difference(Struct, frozen=True):
    """How far a tensor is from the original's."""

    error: float  # the largest but for the outliers, as a share of the largest finite value
    fault: str = ""  # how it is wrong, if it is


class Tolerance(Struct, frozen=True):
    """The limit within which two tensors are the same."""

    error: float
    outliers: float = 0.0  # the share of values that may be further off

    def judge(self, wanted: Array, got: Array, nudged: Callable[[], Array]) -> Difference:
        """Measure the difference, and say if it is more than rounding.

        `nudged` gives the original's values for inputs that are off by a rounding error. Inputs of the wrong range
        can make a network so unstable that its own rounding is larger than the tolerance.
        """
        if wanted.shape != got.shape:
            return Difference(inf, "has another shape")
        if np.array_equal(wanted, got):
            return Difference(0.0)
        errors = _errors(wanted, got)
        sizes = np.asarray(abs(_as_floats(wanted)))
        is_finite = np.isfinite(sizes)
        sizes[~is_finite] = 0
        error = self._largest(errors, sizes, is_finite)

        # Each value is also judged by its own size, so that a huge one cannot hide the errors of the others.
        # After rounding that cannot be asked, since a small value may be off by a whole step.
        allowed = inf if self.outliers else self.error * (sizes + _typical(sizes))
        if (error <= self.error and _share(errors > allowed) <= _STRAYS) or nudged().shape != wanted.shape:
            return Difference(error)
        noise = _errors(wanted, nudged())
        if error > self.error and error > _NOISE_MARGIN * self._largest(noise, sizes, is_finite):
            return Difference(error, f"is off by {error:.1e} of its largest value")
        wrong = _share(errors > allowed + _NOISE_MARGIN * noise)
        return Difference(error, f"is wrong in {wrong:.1%} of its values" if wrong > _STRAYS else "")

    def _largest(self, errors: Array, sizes: Array, is_finite: Array) -> float:
        """Return the largest error of a finite value but for the outliers, as a share of the largest size."""
        if not is_finite.all():
            errors = errors[is_finite]
        if not errors.size:
            return 0.0
        largest = np.quantile(errors, 1 - self.outliers, method="lower") if self.outliers else errors.max()
        return float(largest) / (float(sizes.max()) or 1.0)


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


def _share(is_so: Array) -> float:
    return int(np.count_nonzero(is_so)) / is_so.size


def _typical(sizes: Array) -> float:
    """Return the median of the sizes other than 0, or 1 if that is less, since most may belong to a mask."""
    sample = sizes.reshape(-1)[:: sizes.size // _SAMPLE | 1]
    sample = np.sort(sample[sample > 0])
    return min(float(sample[sample.size // 2]), 1.0) if sample.size else 1.0
