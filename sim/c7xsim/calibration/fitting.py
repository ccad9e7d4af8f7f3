"""Fit the constants by Gauss-Newton steps on the engine's own results.

Time is close to linear in each cost (a count of cycles, or one over a rate), so a few linearisations are enough.
Errors are taken in logarithms with a robust loss, and each constant is pulled toward its prior and held in its bounds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from c7xsim.base.errors import InputError
from c7xsim.calibration.evidence import Case, Constants, Evidence, Times
from c7xsim.studies.workers import Workers
from c7xsim.targets.figure import Prior
from c7xsim.targets.timing import PRIORS

FITTED = tuple(prior for prior in PRIORS if prior.fitted)

Vector = NDArray[np.float64]
Mask = NDArray[np.bool_]
_NOISE = 0.06  # one network on one device differs by this much between releases
_BOUNDS_IN_SIGMAS = 4  # from the low bound to the high
_NUDGE = 0.05
_LINEARISATIONS = 3
_DIGITS = 3


class Fit(Struct, frozen=True):
    """Values of the constants, and the observations' times at and around them."""

    values: Vector
    simulated_ms: Vector
    slopes: Vector  # of each observation's time, against each cost


class _Trial(Struct, frozen=True):
    case: Case
    constants: Constants
    nearby: list[Constants]


class Fitter(Struct, frozen=True):
    """Vectors of values are in the order of `priors`, and vectors of times in that of the observations."""

    evidence: Evidence
    priors: Sequence[Prior]
    workers: Workers

    @property
    def start(self) -> Vector:
        """The values from which the fit starts, which are the priors' own."""
        return np.array([prior.value for prior in self.priors], float)

    @property
    def folds(self) -> dict[str, Mask]:
        """A mask for each family, which selects the observations of all the other families."""
        families = [observation.family for observation in self.evidence.observations]
        return {family: np.array(families) != family for family in families}

    def constants(self, values: Vector, generation: str) -> dict[str, float]:
        """Return the values that apply to one core generation, by dotted key."""
        constants = {}
        for prior, value in zip(self.priors, values.tolist(), strict=True):
            if generation in prior.generations:
                constants[prior.key] = value
        return constants

    def fit(self) -> Fit:
        """Fit the constants to all the observations."""
        values = self.start
        everything = np.ones(len(self.evidence.observations), bool)
        for _ in range(_LINEARISATIONS):
            around = self._linearised(values)
            values = self._solve(around, everything)
        return Fit(values, self.simulate(values)[0], around.slopes)

    def left_out_ms(self, whole: Fit) -> Vector:
        """Return each observation's time as planned and simulated with constants fitted without its family.

        Every fold is solved from the priors on its own observations. It borrows the whole fit's slopes and plans, which
        describe the simulator and not the boards, and is solved again from the times at its first answer.
        """
        masks = list(self.folds.values())
        first_answers = [self._solve(whole, mask) for mask in masks]
        times = self.simulate(whole.values, first_answers)[1:]
        left_out = np.zeros(len(self.evidence.observations))
        for mask, values, simulated_ms in zip(masks, first_answers, times, strict=True):
            answer = self._solve(Fit(values, simulated_ms, whole.slopes), mask)
            left_out[~mask] = self.simulate(answer, only=~mask)[0]
        return left_out

    def determined(self, fit: Fit, used: Mask | None = None) -> Vector:
        """Return the share of each constant's prior variance that the observations remove."""
        weights = np.array([observation.weight for observation in self.evidence.observations])
        per_log = np.abs(self._costs(fit.values)) * self._prior_sigmas()
        jacobian = fit.slopes * per_log * (weights / fit.simulated_ms / _NOISE)[:, None]
        if used is not None:
            jacobian = jacobian[used]
        covariance = np.linalg.inv(jacobian.T @ jacobian + np.eye(len(self.priors)))
        return np.asarray(1 - covariance.diagonal(), float)

    def simulate(self, values: Vector, nearby: Sequence[Vector] = (), only: Mask | None = None) -> Vector:
        """Return a row of the observations' times at `values`, and an estimated row for each of `nearby`."""
        observations = list(self.evidence.observations)
        if only is not None:
            observations = [observations[index] for index in np.flatnonzero(only)]
        trials = {}
        for observation in observations:
            for reading in observation.readings:
                case = self.evidence.cases[reading.case]
                others = [self.constants(each, case.device.generation) for each in nearby]
                trials[reading.case] = _Trial(case, self.constants(values, case.device.generation), list(others))
        outcomes = dict(zip(trials, self.workers.map(_run, list(trials.values())), strict=True))

        rows = []
        for row in range(1 + len(nearby)):
            times = {case: outcome[row] for case, outcome in outcomes.items()}
            rows.append([observation.simulated_ms(times) for observation in observations])
        return np.array(rows)

    def _linearised(self, values: Vector) -> Fit:
        """A case sees one generation, so all constants of one key can be nudged together."""
        keys = np.array([prior.key for prior in self.priors])
        distinct = list(dict.fromkeys(keys.tolist()))
        nudged = [np.where(keys == key, values * (1 + _NUDGE), values) for key in distinct]
        base, *moved = self.simulate(values, nudged)

        generations = []
        for observation in self.evidence.observations:
            generations.append(self.evidence.cases[observation.readings[0].case].device.generation)
        steps = self._costs(values * (1 + _NUDGE)) - self._costs(values)
        slopes = np.zeros((len(base), len(values)))
        for column, prior in enumerate(self.priors):
            change = moved[distinct.index(prior.key)] - base
            slopes[:, column] = np.where(np.isin(generations, prior.generations), change / steps[column], 0)
        return Fit(values, base, slopes)

    def _costs(self, values: Vector) -> Vector:
        return np.where([prior.is_rate for prior in self.priors], 1 / values, values)

    def _prior_sigmas(self) -> Vector:
        return np.log([prior.high / prior.low for prior in self.priors]) / _BOUNDS_IN_SIGMAS

    def _solve(self, around: Fit, used: Mask) -> Vector:
        measured = np.array([observation.measured_ms for observation in self.evidence.observations])
        weights = np.array([observation.weight for observation in self.evidence.observations])
        centre, sigmas = np.log(self.start), self._prior_sigmas()
        bounds = np.log([prior.low for prior in self.priors]), np.log([prior.high for prior in self.priors])

        def residuals(logs: Vector) -> Vector:
            predicted = around.simulated_ms + around.slopes @ (self._costs(np.exp(logs)) - self._costs(around.values))
            errors = np.log(np.maximum(predicted, 1e-9) / measured) / _NOISE
            # An outlier counts by its size, not its square.
            softened = errors * np.sqrt(2 / (1 + np.sqrt(1 + errors**2)))
            return np.concatenate([(softened * weights)[used], (logs - centre) / sigmas])

        solution = _least_squares()(residuals, centre, bounds=bounds, x_scale=sigmas)
        return np.array([float(f"{value:.{_DIGITS}g}") for value in np.exp(solution.x)])


def _run(trial: _Trial) -> list[Times]:
    return trial.case.times_ms(trial.constants, trial.nearby)


def _least_squares() -> Any:
    try:
        from scipy.optimize import least_squares
    except ImportError:
        raise InputError("Fitting needs SciPy. In c7xsim's folder, run: pip install '.[fit]'") from None
    return least_squares


def check_can_fit() -> None:
    """Raise InputError if SciPy is missing, before any time is spent on simulations."""
    _least_squares()
