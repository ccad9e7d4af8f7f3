"""Fit constants to evidence: simulate, solve on the slopes there, and simulate again until the answer holds.

The planner chooses by cost, and a layer's busiest stage sets its pace, so plans and slopes change with the constants.
"""

from collections.abc import Sequence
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

_DIGITS = 4  # significant, of a fitted value
_LEAST_LEEWAY = 0.05  # assumed: a constant differs this much between boards, however well one was measured
_LEAST_VALUE = 1e-9  # stands for zero, which has no logarithm
_STRIDES = (4, 4, 3, 2, 1.5, 1.3, 1.2, 1.1)  # the most times by which a constant may change between two simulations
_HOLDS = 0.15  # of the noise; the fit ends when a further step would change the times by less
_MOST_REFITTED_CASES = 30  # over all folds; with more, a fold borrows the whole fit's plans and slopes


class Parameter(Struct, frozen=True):
    """A constant that a fit may move, on one device or on all those of its prior's generations."""

    prior: Prior
    device: str  # empty for all
    start: float
    leeway: float  # the usual distance of its logarithm from the start
    low: float
    high: float
    free: bool  # a held one keeps its value, and counts only toward the uncertainty

    def applies_to(self, device: Device) -> bool:
        return device.generation in self.prior.generations and self.device in ("", device.name)


def _parameters_from_priors() -> list[Parameter]:
    """Return the parameters of the shipped fit, which generations share."""
    parameters = []
    for prior in PRIORS:
        if prior.key not in REDUNDANT_KEYS:
            parameters.append(Parameter(prior, "", prior.value, prior.error, prior.low, prior.high, prior.fitted))
    return parameters


def _parameters_of(devices: Sequence[Device]) -> list[Parameter]:
    """Return every constant of each device, as it stands. A user's two boards need not agree."""
    parameters = []
    for device in devices:
        leeways = _leeways(device.uncertainty)
        for prior in priors_of(device.generation, device.figures):
            spec, value = SPECS[prior.key], device.figures[prior.key].value
            own = replace(prior, generations=(device.generation,))
            leeway = leeways.get(prior.key, prior.error)
            parameters.append(Parameter(own, device.name, value, leeway, spec.low, spec.high, free=value > 0))
    return parameters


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


class Iteration(Struct, frozen=True):
    """Every case, simulated with one set of constants."""

    simulated: Sequence[Simulated]
    surrogate: Surrogate


class Fit(Struct, frozen=True):
    """A solution, and the cases simulated with its constants."""

    solution: Solution
    iteration: Iteration


class Fitter(Struct, frozen=True, dict=True):
    """Fits the evidence. Vectors of constants follow `parameters`, and vectors of times follow the observations."""

    evidence: Evidence
    as_given: Sequence[Simulated]  # each case with its device's own constants
    from_priors: bool  # as the shipped fit starts; a fit of a user's boards starts from their devices
    workers: Workers

    @cached_property
    def parameters(self) -> list[Parameter]:
        return _parameters_from_priors() if self.from_priors else _parameters_of(self.evidence.devices)

    @cached_property
    def problem(self) -> Problem:
        observations, parameters = self.evidence.observations, self.parameters
        return Problem(
            measured_ms=np.array([observation.measured_ms for observation in observations]),
            used=np.ones(len(observations), bool),
            is_layer=np.array([observation.is_layer for observation in observations]),
            start=_logs([parameter.start for parameter in parameters]),
            errors=np.array([parameter.prior.error for parameter in parameters]),
            leeways=np.array([parameter.leeway for parameter in parameters]),
            low=_logs([parameter.low for parameter in parameters]),
            high=_logs([parameter.high for parameter in parameters]),
            free=np.array([parameter.free for parameter in parameters]),
            heavy_tails=not self.from_priors,
        )

    def columns(self, device: Device) -> dict[str, int]:
        """Return the index of each of the device's parameters, by dotted key."""
        return {
            parameter.prior.key: index
            for index, parameter in enumerate(self.parameters)
            if parameter.applies_to(device)
        }

    def values(self, solution: Solution) -> list[float]:
        """Return each parameter's value, as a file will hold it."""
        values = []
        for parameter, logarithm, moved in zip(self.parameters, solution.logs, solution.moved, strict=True):
            values.append(float(f"{np.exp(logarithm):.{_DIGITS}g}") if moved else parameter.start)
        return values

    def constants(self, solution: Solution, device: Device) -> dict[str, float]:
        """Return the constants that the solution moves on one device, by dotted key."""
        return self._on(device, self.values(solution), solution.moved)

    @cached_property
    def unfitted(self) -> Iteration:
        """The cases, simulated with the values from which the fit starts."""
        starts = [parameter.start for parameter in self.parameters]
        if self.from_priors:  # a device has the shipped values, and not the priors'
            return self._iteration(starts, self.problem.free)
        return Iteration(self.as_given, self._surrogate(starts, self.as_given))

    def fit(self, used: Mask | None = None) -> Fit:
        """Fit the constants to the used observations, or to all."""
        problem = self.problem if used is None else replace(self.problem, used=used)
        solution = _stride(problem, self.unfitted.surrogate, _STRIDES[0])
        iteration = self._iteration(self.values(solution), solution.moved)
        for stride in _STRIDES[1:]:
            further = _stride(problem, iteration.surrogate, stride)
            changes = np.log(iteration.surrogate.at(further.logs)[0] / iteration.surrogate.times_ms) / further.noise
            if np.sqrt(np.mean(changes[problem.used] ** 2)) < _HOLDS:
                # Keep the constants that were simulated, with the noise and the information that were found there.
                return Fit(replace(further, logs=solution.logs, moved=solution.moved), iteration)
            solution = further
            iteration = self._iteration(self.values(solution), solution.moved)
        return Fit(solution, iteration)

    def without(self, folds: Sequence[int], whole: Fit) -> list[Solution]:
        """Return a solution without each fold, given the fold of each observation.

        Each is solved from the start. It may borrow slopes, which describe the simulator and not the board.
        """
        masks = [np.array(folds) != fold for fold in range(max(folds) + 1)]
        if len(masks) * len(self.evidence.cases) <= _MOST_REFITTED_CASES and not self.problem.is_layer.any():
            return [self.fit(used).solution for used in masks]
        return [solve(replace(self.problem, used=used), whole.iteration.surrogate) for used in masks]

    def _on(self, device: Device, values: Sequence[float], moved: Mask) -> dict[str, float]:
        return {key: values[index] for key, index in self.columns(device).items() if moved[index]}

    def _iteration(self, values: Sequence[float], moved: Mask) -> Iteration:
        evidence = self.evidence
        constants = {device.name: self._on(device, values, moved) for device in evidence.devices}
        cases = [case.on(with_constants(case.device, constants[case.device.name])) for case in evidence.cases]
        simulated = list(self.workers.map(Case.simulate, cases))
        return Iteration(simulated, self._surrogate(values, simulated))

    def _surrogate(self, values: Sequence[float], simulated: Sequence[Simulated]) -> Surrogate:
        evidence = self.evidence
        columns = {device.name: self.columns(device) for device in evidence.devices}
        times_ms = np.array([observation.simulated_ms(simulated) for observation in evidence.observations])
        shares = np.zeros((len(times_ms), len(self.parameters)))
        for row, observation in enumerate(evidence.observations):
            for reading in observation.readings:
                time = simulated[reading.case].times[reading.slot]
                for key, column in columns[evidence.cases[reading.case].device.name].items():
                    shares[row, column] += time.slopes.get(key, 0) / time.ms / len(observation.readings)
        return Surrogate(_logs(values), times_ms, shares * times_ms[:, None])


def _stride(problem: Problem, surrogate: Surrogate, factor: float) -> Solution:
    """Solve with every constant within this factor of the value that was simulated."""
    low = np.maximum(problem.low, surrogate.logs - log(factor))
    high = np.minimum(problem.high, surrogate.logs + log(factor))
    return solve(replace(problem, low=low, high=high), surrogate)


def _logs(values: Sequence[float]) -> Vector:
    return np.log(np.maximum(values, _LEAST_VALUE))
