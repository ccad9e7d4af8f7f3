"""Carry the constants' errors, with their correlations, through to a time or to the ratio of two times."""

from collections.abc import Iterable, Iterator, Mapping
from math import exp, hypot, log1p, sqrt

from c7xsim.results.simulation import Unknown
from c7xsim.targets.figure import MEASURED
from c7xsim.targets.schema import SPECS, Device
from c7xsim.targets.timing import priors_of
from c7xsim.uncertainty.dual import Slopes

DEVIATIONS = 1.2816  # from the middle of a normal distribution to either end of the range that holds 80% of it
_LARGEST_SAVING = 0.9  # of a time; a straight line would take an exponent's saving past the whole


def constant_unknowns(shares: Slopes, device: Device, baseline: Slopes | None = None) -> Iterator[Unknown]:
    """Yield what each constant's error does to a time, or to its ratio to a baseline on the same device.

    `shares` and `baseline` are slopes over their own times. A time is close to linear in a cost, whose error is a
    factor, so a cost that is little known can add far more time than it can save.
    """
    baseline = baseline or {}
    net = {key: shares.get(key, 0) - baseline.get(key, 0) for key in {**shares, **baseline}}
    errors = _own_errors(net, device)
    for key, variance in _variances(net, errors, device).items():
        # Correlation gives a constant more or less variance than it has by itself. Only its own error is a factor.
        apparent_error = sqrt(variance) / abs(net[key])
        error = min(apparent_error, errors[key])
        if_faster, if_slower = ends(exp(DEVIATIONS * error), abs(shares.get(key, 0)), abs(baseline.get(key, 0)))
        scale = apparent_error / error
        is_measured = device.figures[key].status == MEASURED
        yield Unknown(key, SPECS[key].meaning, scale * if_faster, scale * if_slower, probe_settles=not is_measured)


def ends(factor: float, share: float, baseline_share: float) -> tuple[float, float]:
    """Return the changes in the logarithm of a ratio of times, if a share of each is so many times faster or slower."""
    if_faster = _scaled(share, 1 / factor) - _scaled(baseline_share, 1 / factor)
    if_slower = _scaled(share, factor) - _scaled(baseline_share, factor)
    return if_faster, if_slower


def _scaled(share: float, factor: float) -> float:
    """Return the change in a time's logarithm when this share of the time is multiplied by the factor."""
    return log1p(max(share * (factor - 1), -_LARGEST_SAVING))


def _own_errors(keys: Iterable[str], device: Device) -> dict[str, float]:
    """Return the error of each of these constants by itself. A figure that the user gave has none, and is left out."""
    known = device.uncertainty
    prior_errors = {prior.key: prior.error for prior in priors_of(device.generation, device.figures)}
    errors = {}
    for key in keys:
        if device.figures[key].status != "given":
            row = known.errors.get(key, (prior_errors.get(key, 0),))
            errors[key] = hypot(*row, known.misfit.get(key, 0))
    return errors


def _variances(shares: Slopes, own_errors: Mapping[str, float], device: Device) -> dict[str, float]:
    """Split the variance of the time's logarithm among the constants that have errors."""
    known = device.uncertainty
    variances = _correlated({key: shares[key] for key in own_errors if key in known.errors}, known.errors)
    for key, own_error in own_errors.items():
        independent_error = known.misfit.get(key, 0) if key in known.errors else own_error
        variances[key] = variances.get(key, 0) + (shares[key] * independent_error) ** 2
    return {key: variance for key, variance in variances.items() if variance}


def _correlated(shares: Slopes, errors: Mapping[str, tuple[float, ...]]) -> dict[str, float]:
    """Give each constant its covariance with the time. Those whose errors offset the others' reduce all the rest."""
    weights = [0.0] * max((len(errors[key]) for key in shares), default=0)
    for key, share in shares.items():
        for index, error in enumerate(errors[key]):
            weights[index] += share * error
    parts = {}
    for key, share in shares.items():
        covariance = share * sum(error * weight for error, weight in zip(errors[key], weights, strict=False))
        if covariance > 0:
            parts[key] = covariance
    variance = sum(weight**2 for weight in weights)
    total = sum(parts.values())
    return {key: variance * part / total for key, part in parts.items()}
