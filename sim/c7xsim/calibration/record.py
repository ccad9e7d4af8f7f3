"""What a device file records of a fit besides values: how sure the constants are, and what the timings cover."""

from collections.abc import Sequence
from math import hypot, sqrt

import numpy as np
from msgspec.structs import replace

from c7xsim.calibration.fitting import Fit, Fitter, factor_of
from c7xsim.calibration.misfits import Misfit, misfits
from c7xsim.calibration.solver import Matrix, Solution, posterior
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import Coverage, Uncertainty, is_constant

_LARGEST_MISFIT = 1.5  # of a constant's logarithm
_LEAST_INFORMATION = 0.05  # over the prior's; a constant with less is left out of a device's record
_DECIMALS = 4


def uncertainty_of(fitter: Fitter, fit: Fit, device: Device) -> Uncertainty:
    """Return the device's record after the fit. A fit of a user's board adds to what was known before."""
    evidence = fitter.evidence
    earlier = Uncertainty() if fitter.from_priors else device.uncertainty
    cases_by_row = {}
    for row, observation in enumerate(evidence.observations):
        if fit.solution.used[row] and (fitter.from_priors or evidence.device_of(observation).name == device.name):
            cases_by_row[row] = [reading.case for reading in observation.readings]
    missed = [misfit for misfit in misfits(fitter, fit) if misfit.observation in cases_by_row]

    cases = set().union(*cases_by_row.values())
    releases = set() if fitter.from_priors else {evidence.cases[case].target.sdk.series for case in cases}
    explained = cases.difference(*(cases_by_row[misfit.observation] for misfit in missed))
    return Uncertainty(
        errors=_errors(fitter, fit.solution, earlier, fitter.columns(device)),
        misfit=_further_errors(earlier, missed),
        measured=_coverage(earlier, [fit.iteration.simulated[case].coverage for case in explained], missed),
        releases=earlier.releases | releases,
    )


def _further_errors(earlier: Uncertainty, missed: Sequence[Misfit]) -> dict[str, float]:
    """Return the further error of each constant on which an unexplained timing leans, or which may be its cause."""
    errors: dict[str, float] = {}
    for misfit in missed:
        errors[misfit.leans_on] = hypot(errors.get(misfit.leans_on, 0), sqrt(misfit.variance))
    for misfit in missed:
        for name, error in misfit.singled_out.items():
            if is_constant(name):
                errors[name] = max(errors.get(name, 0), error)
    for key, error in earlier.misfit.items():
        errors[key] = hypot(errors.get(key, 0), error)
    return {key: round(min(error, _LARGEST_MISFIT), _DECIMALS) for key, error in errors.items()}


def _coverage(earlier: Uncertainty, explained: Sequence[Coverage], missed: Sequence[Misfit]) -> Coverage:
    """Return the sizes and modes that count as measured. One that the model gets wrong must not narrow the range."""
    measured = earlier.measured
    for coverage in explained:
        measured |= coverage
    return replace(measured, modes=measured.modes.difference(*(misfit.uncleared for misfit in missed)))


def _errors(
    fitter: Fitter, solution: Solution, earlier: Uncertainty, columns: dict[str, int]
) -> dict[str, tuple[float, ...]]:
    """Return the Cholesky factor of the covariance of the constants that any timings have informed, by row."""
    informed = solution.information.diagonal() * fitter.problem.errors**2 > _LEAST_INFORMATION
    kept = {key: column for key, column in columns.items() if informed[column] or key in earlier.errors}
    covariance = posterior(solution.information, _covariance_before(fitter, solution, earlier, columns))
    factor = np.linalg.cholesky(covariance[np.ix_(list(kept.values()), list(kept.values()))]).round(_DECIMALS)
    return {key: tuple(np.trim_zeros(row, "b").tolist()) for key, row in zip(kept, factor, strict=True)}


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
