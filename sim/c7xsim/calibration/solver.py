"""The statistics of a fit: the likeliest constants, given timings and a model of how each depends on them.

Everything is in logarithms. It is least squares, reweighted on each step in three ways:

- The noise is learnt from the errors that are left.
- A timing far from the rest counts by the size of its error and not by its square, so an outlier pulls little.
- On a user's board a constant's prior has heavy tails. One constant that is far off is then likelier than many that are
  each a little off, so the blame falls where it belongs. If no few constants explain the timings, all share the rest.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Matrix = NDArray[np.float64]
Mask = NDArray[np.bool_]
Pulls = Callable[[Vector], Vector]  # how hard each constant is pulled to its start, given where they all are

MEASURED_SHARE = 0.75  # of a constant's prior variance that timings must remove, which halves its error
_USUAL_NOISE = 0.02  # assumed, until the timings show otherwise
_USUAL_NOISE_TIMINGS = 3  # it counts as much as this many
_SOFTENED_VARIANCE = 0.565  # the mean of z^2 / sqrt(1 + z^2) for a standard normal z
_OUTLYING_NOISES = 3  # a timing that is further off adds no more to the noise
_TAIL_DEGREES = 2  # of freedom of a prior's Student-t distribution
_NARROWEST_PRIOR = 0.2  # as a share of its usual width, on a board whose constants are mostly as shipped
_NEEDED_NOISES = 0.25  # a constant's change is needed if it moves the timings by this much in all
_MOST_STEPS = 80
_LONGEST_STEP = 0.4
_SETTLED = 1e-3
_SHORTEST_SHARE = 0.05  # of a simulated time, below which the surrogate is not trusted


class Surrogate(Struct, frozen=True):
    """Times near one simulation. Each is taken to be linear in every cost, and in one over every rate."""

    logs: Vector  # of the constants that were simulated
    times_ms: Vector
    slopes: Matrix  # of each time, against each constant's logarithm

    def at(self, logs: Vector) -> tuple[Vector, Matrix]:
        """Return the times with other constants, and the slopes of those times' logarithms."""
        growth = np.exp(logs - self.logs)
        of_costs, of_rates = np.maximum(self.slopes, 0), np.minimum(self.slopes, 0)
        times_ms = self.times_ms + of_costs @ (growth - 1) + of_rates @ (1 - 1 / growth)
        times_ms = np.maximum(times_ms, _SHORTEST_SHARE * self.times_ms)
        return times_ms, (of_costs * growth + of_rates / growth) / times_ms[:, None]


class Problem(Struct, frozen=True):
    """The first three vectors have an entry for each timing, and the rest for each constant's logarithm."""

    measured_ms: Vector
    used: Mask
    is_layer: Mask  # single layers scatter more than whole calls, so they have a noise of their own
    start: Vector
    errors: Vector  # of the priors, against which a constant counts as measured
    leeways: Vector  # the usual distances from the start
    low: Vector
    high: Vector
    free: Mask
    heavy_tails: bool


class Solution(Struct, frozen=True):
    """The likeliest constants, and how much the timings tell of them."""

    logs: Vector
    moved: Mask  # the other constants are exactly at their start
    used: Mask  # the timings that were fitted
    noise: Vector  # of each timing's logarithm
    weights: Vector  # of each timing: one over its noise squared, or less for an outlier
    information: Matrix  # the inverse covariance of the constants, from the timings alone


def solve(problem: Problem, surrogate: Surrogate) -> Solution:
    """Return the likeliest constants. On a user's board, only those that the timings measure or need are moved."""
    # The noise is what is left when every constant is as free as its prior, so no real difference passes for noise.
    with_priors = _descend(problem, surrogate, problem.start, lambda _: problem.errors**-2)
    if not problem.heavy_tails:
        return with_priors
    noise = with_priors.noise
    with_leeways = _descend(problem, surrogate, with_priors.logs, lambda _: problem.leeways**-2, noise)
    pulls_at = partial(_heavy_tailed_pulls, problem, with_leeways.information)
    sparse = _informed(problem, surrogate, with_leeways.logs, pulls_at, noise)
    degrees_of_freedom = determined(with_priors.information, problem.errors).sum()
    if _loss(problem, surrogate, sparse) <= _loss(problem, surrogate, with_priors) + degrees_of_freedom:
        return sparse
    # No few constants explain this board, so all share what is left.
    rest = _informed(replace(problem, start=sparse.logs), surrogate, sparse.logs, lambda _: problem.errors**-2, noise)
    return replace(rest, moved=rest.moved | sparse.moved)


def _informed(problem: Problem, surrogate: Surrogate, logs: Vector, pulls_at: Pulls, noise: Vector) -> Solution:
    """Solve, and solve again without the constants that the timings neither measure nor need."""
    solution = _descend(problem, surrogate, logs, pulls_at, noise)
    measured = determined(solution.information, problem.errors) >= MEASURED_SHARE
    needed = np.abs(solution.logs - problem.start) * np.sqrt(solution.information.diagonal()) > _NEEDED_NOISES
    free = problem.free & (measured | needed)
    return _descend(
        replace(problem, free=free), surrogate, np.where(free, solution.logs, problem.start), pulls_at, noise
    )


def _loss(problem: Problem, surrogate: Surrogate, solution: Solution) -> float:
    """Return the sum of the squared errors in noises, with large ones softened."""
    errors = np.log(surrogate.at(solution.logs)[0] / problem.measured_ms) / solution.noise
    return float(2 * (np.hypot(1, errors[problem.used]) - 1).sum())


def information_of(jacobian: Matrix, weights: Vector) -> Matrix:
    """Return the inverse covariance of the constants, from timings with these slopes and weights."""
    information: Matrix = jacobian.T @ (weights[:, None] * jacobian)
    return information


def posterior(information: Matrix, covariance: Matrix) -> Matrix:
    """Return what is left of the constants' covariance once the timings are known."""
    return np.linalg.solve(np.eye(len(covariance)) + covariance @ information, covariance).astype(float)


def determined(information: Matrix, errors: Vector) -> Vector:
    """Return the share of each constant's variance that the timings remove."""
    return 1 - posterior(information, np.diag(errors**2)).diagonal() / errors**2


def _descend(
    problem: Problem, surrogate: Surrogate, logs: Vector, pulls_at: Pulls, known_noise: Vector | None = None
) -> Solution:
    """Take Gauss-Newton steps within the bounds, and learn the noise unless it is known."""
    noise = np.full(len(problem.measured_ms), np.inf)
    leverages = np.zeros(len(noise))
    for count in range(_MOST_STEPS):
        times_ms, jacobian = surrogate.at(logs)
        errors = np.log(times_ms / problem.measured_ms)
        noise = _noise(problem, errors, noise, leverages) if known_noise is None else known_noise
        weights = problem.used / noise**2 / np.hypot(1, errors / noise)
        information = information_of(jacobian, weights)
        pulls = pulls_at(logs)

        gradient = jacobian.T @ (weights * errors) + pulls * (logs - problem.start)
        blocked = np.where(gradient > 0, logs <= problem.low, logs >= problem.high)
        active = np.flatnonzero(problem.free & ~blocked)
        covariance = np.linalg.inv((information + np.diag(pulls))[np.ix_(active, active)])
        leverages = weights * (jacobian[:, active] @ covariance * jacobian[:, active]).sum(axis=1)
        step = np.zeros(len(logs))
        step[active] = -covariance @ gradient[active]
        length = np.abs(step).max()
        stepped = np.clip(logs + step / max(1, length / _LONGEST_STEP), problem.low, problem.high)
        logs = np.where(problem.free, stepped, logs)
        if length < _SETTLED and count:
            break
    return Solution(logs, problem.free, problem.used, noise, weights, information)


def _noise(problem: Problem, errors: Vector, noise: Vector, leverages: Vector) -> Vector:
    """Return the scatter of the errors. A timing counts only as far as no constant was spent on matching it."""
    errors = np.minimum(np.abs(errors), _OUTLYING_NOISES * noise)
    squares = errors**2 / np.hypot(1, errors / noise) / _SOFTENED_VARIANCE
    learnt = np.empty(len(errors))
    for alike in (problem.is_layer, ~problem.is_layer):
        used = alike & problem.used
        count = _USUAL_NOISE_TIMINGS + (1 - leverages[used]).sum()
        learnt[alike] = np.sqrt((_USUAL_NOISE_TIMINGS * _USUAL_NOISE**2 + squares[used].sum()) / count)
    return learnt


def _heavy_tailed_pulls(problem: Problem, information: Matrix, logs: Vector) -> Vector:
    """Return how hard each constant is pulled to its start: hard if it is near, and if most others are too."""
    distances = (logs - problem.start) / problem.leeways
    felt = problem.free & (information.diagonal() * problem.leeways**2 > 1)
    width = np.clip(np.median(np.abs(distances[felt])) if felt.any() else 1, _NARROWEST_PRIOR, 1)
    pulls: Vector = (_TAIL_DEGREES + 1) / (_TAIL_DEGREES * width**2 + distances**2) / problem.leeways**2
    return pulls
