"""What a fit learns besides values: how sure its constants are, which timings it cannot explain, and what it covers."""

from collections import Counter

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from c7xsim.calibration.fitting import Fit, Fitter, factor_of
from c7xsim.calibration.solver import Matrix, Solution, Vector, posterior
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import Uncertainty

_MISFIT_NOISES = 4  # a timing further than this from the fit, and than _LEAST_MISFIT, is not noise
_LEAST_MISFIT = 0.03
_LEAST_SHARE = 0.01  # of a timing, that its cause is taken to have
_NOTABLE_EFFECT = 0.4  # of the largest that any constant's prior puts on a timing
_LARGEST_MISFIT = 1.5  # of a constant's logarithm
_LEAST_INFORMATION = 0.05  # over the prior's; a constant with less is left out of a device's record
_DECIMALS = 4


class Misfit(Struct, frozen=True):
    """A timing that no values of the constants explain together with the others."""

    observation: int
    key: str  # of the constant that is most particular to it
    variance: float  # this timing's part of the further variance of that constant's logarithm


def misfits(fitter: Fitter, fit: Fit) -> list[Misfit]:
    """Return the timings that the solution was fitted to, and that it misses by more than their noise."""
    solution = fit.solution
    times_ms, jacobian = fit.trial.surrogate.at(solution.logs)
    errors = np.log(times_ms / fitter.problem.measured_ms)
    missed = solution.used & (np.abs(errors) > np.maximum(_MISFIT_NOISES * solution.noise, _LEAST_MISFIT))
    blamed = _particular_constants(np.abs(jacobian), fitter.problem.errors)
    # Each timer includes the narrower ones, so the narrowest that misses tells the cause for all of a call's timers.
    causes: dict[int, int] = {}
    observations = fitter.evidence.observations
    for row in sorted(np.flatnonzero(missed & ~fitter.problem.is_layer).tolist(), key=lambda row: times_ms[row]):
        blamed[row] = causes.setdefault(observations[row].readings[0].case, blamed[row])
    timings_by_column = Counter(blamed[solution.used].tolist())
    found = []
    for row in np.flatnonzero(missed).tolist():
        column = int(blamed[row])
        share = max(abs(jacobian[row, column]), _LEAST_SHARE)
        variance = float(errors[row] / share) ** 2 / timings_by_column[column]
        found.append(Misfit(row, fitter.parameters[column].prior.key, variance))
    return found


def _particular_constants(shares: Matrix, errors: Vector) -> NDArray[np.intp]:
    """Return, of the constants that each timing leans on, the one that the other timings lean on least.

    A layer's set-up may be most of a small probe's time, but a fault in it would show in every probe.
    """
    prior_effects = shares * errors
    notable = prior_effects >= _NOTABLE_EFFECT * prior_effects.max(axis=1, keepdims=True)
    blamed: NDArray[np.intp] = (notable * shares / (shares.sum(axis=0) + _LEAST_SHARE)).argmax(axis=1)
    return blamed


def uncertainty_of(fitter: Fitter, fit: Fit, device: Device) -> Uncertainty:
    """Return the device's record after the fit. A fit of a user's board adds to what was known before."""
    evidence, solution = fitter.evidence, fit.solution
    earlier = Uncertainty() if fitter.from_priors else device.uncertainty
    columns = fitter.columns(device)
    relevant = {
        row: observation
        for row, observation in enumerate(evidence.observations)
        if solution.used[row] and (fitter.from_priors or evidence.device_of(observation).name == device.name)
    }

    variances = {key: error**2 for key, error in earlier.misfit.items()}
    for misfit in misfits(fitter, fit):
        if misfit.observation in relevant:
            variances[misfit.key] = variances.get(misfit.key, 0) + misfit.variance
    scatter = {key: round(min(variance**0.5, _LARGEST_MISFIT), _DECIMALS) for key, variance in variances.items()}

    measured = earlier.measured
    releases = earlier.releases
    for observation in relevant.values():
        for reading in observation.readings:
            measured |= fit.trial.simulated[reading.case].coverage
            if not fitter.from_priors:
                releases |= {evidence.cases[reading.case].target.sdk.series}

    informed = solution.information.diagonal() * fitter.problem.errors**2 > _LEAST_INFORMATION
    kept = {key: column for key, column in columns.items() if informed[column] or key in earlier.errors}
    covariance = posterior(solution.information, _covariance_before(fitter, solution, earlier, columns))
    factor = np.linalg.cholesky(covariance[np.ix_(list(kept.values()), list(kept.values()))]).round(_DECIMALS)
    errors = {key: tuple(np.trim_zeros(row, "b").tolist()) for key, row in zip(kept, factor, strict=True)}
    return Uncertainty(errors, scatter, measured, releases)


def _covariance_before(fitter: Fitter, solution: Solution, earlier: Uncertainty, columns: dict[str, int]) -> Matrix:
    """Return the covariance of all the parameters without these timings."""
    variances = fitter.problem.errors**2
    rows = factor_of(earlier)
    factor = np.zeros((len(variances), rows.shape[1]))
    for key, row in zip(earlier.errors, rows, strict=True):
        if key in columns:
            factor[columns[key]] = row
            variances[columns[key]] = 10.0 ** (-2 * _DECIMALS)  # what rounding may have lost
    if not fitter.from_priors:  # a constant that has moved far was less well known than it seemed
        variances += (solution.logs - fitter.problem.start) ** 2
    covariance: Matrix = factor @ factor.T + np.diag(variances)
    return covariance
