"""Fit the constants by Gauss-Newton steps on the engine's own results.

Time is close to linear in each cost (a count of cycles, or one over a rate), so a few linearisations are enough.
Errors are taken in logarithms with a robust loss, and each constant is pulled toward its prior and held in its bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c7xsim.base.errors import InputError
from c7xsim.calibration.evidence import Case, Evidence, Observation
from c7xsim.calibration.priors import Prior
from c7xsim.studies.workers import Workers

Vector = NDArray[np.float64]
_NOISE = 0.06  # one network on one device differs by this much between releases
_BOUNDS_IN_SIGMAS = 4  # from the low bound to the high
_STEP = 0.05
_LINEARISATIONS = 3
_FOLD_CORRECTIONS = 2
_DIGITS = 3


@dataclass(frozen=True)
class Fit:
    values: Vector
    slopes: Vector  # of each observation's time, against each cost
    simulated_ms: Vector


@dataclass(frozen=True)
class Fitter:
    evidence: Evidence
    priors: Sequence[Prior]
    workers: Workers

    def constants(self, values: Vector, generation: str) -> dict[str, float]:
        pairs = zip(self.priors, values.tolist(), strict=True)
        return {prior.name: value for prior, value in pairs if generation in prior.generations}

    def fit(self) -> Fit:
        values = np.array([prior.value for prior in self.priors], float)
        everything = np.ones(len(self.evidence.observations), bool)
        for _ in range(_LINEARISATIONS):
            base = self._linearised(values)
            values = self._solve(base, everything)
        return Fit(values, base.slopes, self.simulate([values])[0])

    def left_out_ms(self, whole: Fit) -> Vector:
        """Each observation as simulated with constants fitted without its family.

        Every fold is solved from the priors on its own observations. The folds borrow only the whole fit's slopes,
        which describe the simulator and not the boards, and the engine corrects each fold's times after every solve.
        """
        families = np.array([observation.family for observation in self.evidence.observations])
        masks = [families != family for family in dict.fromkeys(families.tolist())]
        folds = [whole] * len(masks)
        for _ in range(_FOLD_CORRECTIONS):
            solved = [self._solve(fold, mask) for fold, mask in zip(folds, masks, strict=True)]
            folds = [
                Fit(values, whole.slopes, times) for values, times in zip(solved, self.simulate(solved), strict=True)
            ]
        left_out: Vector = np.sum([fold.simulated_ms * ~mask for fold, mask in zip(folds, masks, strict=True)], axis=0)
        return left_out

    def simulate(self, candidates: Sequence[Vector]) -> Vector:
        """For each set of values, every observation's time."""
        cases, observations = self.evidence.cases, self.evidence.observations
        work = [(case, [self.constants(values, case.device.generation) for values in candidates]) for case in cases]
        by_case = list(self.workers.map(_run_case, work))
        times = [{case: results[index] for case, results in enumerate(by_case)} for index in range(len(candidates))]
        return np.array([[observation.simulated_ms(each) for observation in observations] for each in times])

    def _linearised(self, values: Vector) -> Fit:
        """A case sees one generation, so all constants of one name can be nudged in the same run."""
        names = list(dict.fromkeys(prior.name for prior in self.priors))
        nudged = [values * [1 + _STEP * (prior.name == name) for prior in self.priors] for name in names]
        base, *moved = self.simulate([values, *nudged])
        steps = self._costs(values * (1 + _STEP)) - self._costs(values)
        slopes = np.zeros((len(base), len(values)))
        for column, prior in enumerate(self.priors):
            applies = [self._generation(observation) in prior.generations for observation in self.evidence.observations]
            slopes[:, column] = (moved[names.index(prior.name)] - base) * applies / steps[column]
        return Fit(values, slopes, base)

    def _generation(self, observation: Observation) -> str:
        return self.evidence.cases[observation.readings[0][0]].device.generation

    def _costs(self, values: Vector) -> Vector:
        return np.where([prior.is_rate for prior in self.priors], 1 / values, values)

    def _solve(self, base: Fit, used: NDArray[np.bool_]) -> Vector:
        observations = self.evidence.observations
        measured, weights = np.array([(x.measured_ms, x.weight) for x in observations]).T
        centre, low, high = np.log([(prior.value, prior.low, prior.high) for prior in self.priors]).T

        def residuals(logs: Vector) -> Vector:
            predicted = base.simulated_ms + base.slopes @ (self._costs(np.exp(logs)) - self._costs(base.values))
            errors = np.log(np.maximum(predicted, 1e-9) / measured) / _NOISE
            softened = errors * np.sqrt(
                2 / (1 + np.sqrt(1 + errors**2))
            )  # an outlier counts by its size, not its square
            return np.concatenate([(softened * weights)[used], (logs - centre) * _BOUNDS_IN_SIGMAS / (high - low)])

        solution = _least_squares()(residuals, centre, bounds=(low, high), x_scale=high - low)
        rounded = [float(f"{value:.{_DIGITS}g}") for value in np.exp(solution.x)]
        return np.array(rounded)


def _run_case(work: tuple[Case, list[dict[str, float]]]) -> list[list[float]]:
    case, candidates = work
    return [case.times_ms(constants) for constants in candidates]


def _least_squares() -> Any:
    try:
        from scipy.optimize import least_squares
    except ImportError:
        raise InputError("Fitting needs SciPy. In c7xsim's folder, run: pip install '.[fit]'") from None
    return least_squares


def check_can_fit() -> None:
    """Say so before the long part, not after."""
    _least_squares()
