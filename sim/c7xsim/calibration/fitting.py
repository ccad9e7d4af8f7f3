"""Fit constants to evidence: simulate, solve on the slopes there, and simulate again until the answer holds.

The planner chooses by cost, and a layer's busiest stage sets its pace, so plans and slopes change with the constants.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import log

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.calibration.evidence import Case, Evidence, Simulated
from c7xsim.calibration.solver import Mask, Matrix, Problem, Solution, Surrogate, Vector, solve
from c7xsim.studies.workers import Workers
from c7xsim.targets.figure import Prior
from c7xsim.targets.schema import SPECS, Device, with_constants
from c7xsim.targets.timing import PRIORS, REDUNDANT_KEYS, priors_of
from c7xsim.targets.uncertainty import Uncertainty

_DIGITS = 4
_LEAST_LEEWAY = 0.05  # assumed: a constant differs this much between boards, however well one was measured
_LEAST_VALUE = 1e-9
_STRIDES = (4, 4, 3, 2, 1.5, 1.3, 1.2, 1.1)  # the most times by which a constant may change between two simulations
_HOLDS = 0.15  # of the noise; the fit ends when a further step would change the times by less
_MOST_FOLDS = 24
_MOST_REFITTED_CASES = 30  # over all folds; with more, a fold borrows the whole fit's plans and slopes


class FreeConstant(Struct, frozen=True):
    """A constant that a fit may move, on one device or on all those of its prior's generations."""

    prior: Prior
    device: str  # empty for all
    start: float
    leeway: float  # the usual distance of its logarithm from the start
    low: float
    high: float
    free: bool

    def applies_to(self, device: Device) -> bool:
        return device.generation in self.prior.generations and self.device in ("", device.name)


def unknowns_from_priors() -> list[FreeConstant]:
    """Return the unknowns of the shipped fit, which generations share. Held ones count only toward its uncertainty."""
    unknowns = []
    for prior in PRIORS:
        if prior.key not in REDUNDANT_KEYS:
            unknowns.append(FreeConstant(prior, "", prior.value, prior.error, prior.low, prior.high, prior.fitted))
    return unknowns


def unknowns_of(devices: Sequence[Device]) -> list[FreeConstant]:
    """Return every constant of each device, as it stands. A user's two boards need not agree."""
    unknowns = []
    for device in devices:
        leeways = _leeways(device.uncertainty)
        for prior in priors_of(device.generation, device.figures):
            spec, value = SPECS[prior.key], device.figures[prior.key].value
            own = replace(prior, generations=(device.generation,))
            leeway = leeways.get(prior.key, prior.error)
            unknowns.append(FreeConstant(own, device.name, value, leeway, spec.low, spec.high, free=value > 0))
    return unknowns


def _leeways(known: Uncertainty) -> dict[str, float]:
    """Return how far earlier timings let each constant move alone. What they pin is the last to be blamed."""
    factor = factor_of(known)
    precision = np.linalg.inv(factor @ factor.T + _LEAST_LEEWAY**2 * np.eye(len(factor)))
    return dict(zip(known.errors, (precision.diagonal() ** -0.5).tolist(), strict=True))


def factor_of(known: Uncertainty) -> Matrix:
    """Return the rows of a record's errors, in their order, as one matrix."""
    factor = np.zeros((len(known.errors), max(map(len, known.errors.values()), default=0)))
    for index, row in enumerate(known.errors.values()):
        factor[index, : len(row)] = row
    return factor


class Fit(Struct, frozen=True):
    """A solution, and the simulation with its constants."""

    solution: Solution
    surrogate: Surrogate
    simulated: Mapping[int, Simulated]  # by case


class Fitter(Struct, frozen=True, dict=True):
    """Vectors of constants are in the order of `unknowns`, and vectors of times in that of the observations."""

    evidence: Evidence
    unknowns: Sequence[FreeConstant]
    workers: Workers

    @property
    def from_priors(self) -> bool:
        """Whether this is a fit like the shipped one, and not one of a user's own boards."""
        return not self.unknowns[0].device

    @cached_property
    def problem(self) -> Problem:
        observations, unknowns = self.evidence.observations, self.unknowns
        return Problem(
            measured_ms=np.array([observation.measured_ms for observation in observations]),
            used=np.ones(len(observations), bool),
            is_layer=np.array([observation.timer == "layer" for observation in observations]),
            start=_logs([unknown.start for unknown in unknowns]),
            errors=np.array([unknown.prior.error for unknown in unknowns]),
            leeways=np.array([unknown.leeway for unknown in unknowns]),
            low=_logs([unknown.low for unknown in unknowns]),
            high=_logs([unknown.high for unknown in unknowns]),
            free=np.array([unknown.free for unknown in unknowns]),
            heavy_tails=not self.from_priors,
        )

    def columns(self, device: Device) -> dict[str, int]:
        """Return the index of each of the device's unknowns, by dotted key."""
        return {unknown.prior.key: index for index, unknown in enumerate(self.unknowns) if unknown.applies_to(device)}

    def values(self, solution: Solution) -> list[float]:
        """Return each unknown's value, as a file will hold it."""
        values = []
        for unknown, logarithm, moved in zip(self.unknowns, solution.logs, solution.moved, strict=True):
            values.append(float(f"{np.exp(logarithm):.{_DIGITS}g}") if moved else unknown.start)
        return values

    def constants(self, solution: Solution, device: Device) -> dict[str, float]:
        """Return the constants that the solution moves on one device, by dotted key."""
        values = self.values(solution)
        return {key: values[index] for key, index in self.columns(device).items() if solution.moved[index]}

    def unfitted(self, as_given: Mapping[int, Simulated] | None = None) -> Fit:
        """Simulate with the values from which the fit starts. `as_given` is the simulation with the devices' own."""
        problem = self.problem
        moved = problem.free & self.from_priors  # a device has the shipped values, and not the priors'
        nothing = np.zeros(len(problem.used))
        solution = Solution(problem.start, moved, problem.used, nothing, nothing, np.diag(np.zeros(len(moved))))
        return self._linearised(solution, as_given) if as_given and not self.from_priors else self._simulated(solution)

    def fit(self, fit: Fit, used: Mask | None = None) -> Fit:
        """Fit the constants to the used observations, with the plans and slopes of `fit` at first."""
        problem = self.problem if used is None else replace(self.problem, used=used)
        for count, stride in enumerate(_STRIDES):
            low = np.maximum(problem.low, fit.surrogate.logs - log(stride))
            high = np.minimum(problem.high, fit.surrogate.logs + log(stride))
            solution = solve(replace(problem, low=low, high=high), fit.surrogate)
            changes = np.log(fit.surrogate.at(solution.logs)[0] / fit.surrogate.times_ms) / solution.noise
            if count and np.sqrt(np.mean(changes[problem.used] ** 2)) < _HOLDS:
                return replace(fit, solution=replace(solution, logs=fit.solution.logs, moved=fit.solution.moved))
            fit = self._simulated(solution)
        return fit

    def folds(self, whole: Fit) -> list[Solution]:
        """Hold out each group of observations in turn. Return the solutions from the others.

        Every fold is solved from the start. It may borrow slopes, which describe the simulator and not the board.
        """
        groups = list(dict.fromkeys(observation.group for observation in self.evidence.observations))
        if len(groups) < 2:
            return []
        numbers = np.array([groups.index(each.group) % _MOST_FOLDS for each in self.evidence.observations])
        masks = [numbers != number for number in range(numbers.max() + 1)]
        if len(masks) * len(self.evidence.cases) <= _MOST_REFITTED_CASES and not self.problem.is_layer.any():
            unfitted = self.unfitted()
            return [self.fit(unfitted, used).solution for used in masks]
        return [solve(replace(self.problem, used=used), whole.surrogate) for used in masks]

    def _simulated(self, solution: Solution) -> Fit:
        evidence = self.evidence
        constants = {device.name: self.constants(solution, device) for device in evidence.devices}
        cases = [case.on(with_constants(case.device, constants[case.device.name])) for case in evidence.cases]
        return self._linearised(solution, dict(enumerate(self.workers.map(Case.simulate, cases))))

    def _linearised(self, solution: Solution, simulated: Mapping[int, Simulated]) -> Fit:
        evidence = self.evidence
        columns = {device.name: self.columns(device) for device in evidence.devices}
        times_ms = np.array([observation.simulated_ms(simulated) for observation in evidence.observations])
        shares = np.zeros((len(times_ms), len(self.unknowns)))
        for row, observation in enumerate(evidence.observations):
            for reading in observation.readings:
                time = simulated[reading.case].times[reading.slot]
                for key, column in columns[evidence.cases[reading.case].device.name].items():
                    shares[row, column] += time.slopes.get(key, 0) / time.ms / len(observation.readings)
        return Fit(solution, Surrogate(_logs(self.values(solution)), times_ms, shares * times_ms[:, None]), simulated)


def _logs(values: Sequence[float]) -> Vector:
    return np.log(np.maximum(values, _LEAST_VALUE))
