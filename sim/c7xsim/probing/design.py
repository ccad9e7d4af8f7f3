"""Choose probes by greedy I-optimal design: each is the one that most narrows the times that c7xsim will predict.

Times are taken to be linear in the logarithms of the constants, and the constants to be independent and normal before
any timing. All the arithmetic is in units of each constant's prior standard deviation.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from c7xsim.engine.call import TIMERS
from c7xsim.graph.ir import Array
from c7xsim.probing.pool import Probe
from c7xsim.results.simulation import Build
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import priors_of
from c7xsim.uncertainty.sensitivity import sensitivity

_TIMING_ERROR = 0.02  # assumed of one timing: its noise, and what the model cannot express
_SHARE_OF_OWN_MODELS = 0.8  # of the criterion, when the user gives models
_WEIGHT_OF_ANY_CONSTANT = 1e-4  # so that a constant counts for something even if no known network leans on it
_WEIGHTS_THAT_HALVE_A_GAIN = 400_000  # a large file must earn its place
_MOST_OF_A_FAMILY = 6


class Design:
    """What is known of a device's constants, as probes are added."""

    def __init__(self, device: Device) -> None:
        priors = priors_of(device.generation, device.figures)
        self.prior_errors = {prior.key: prior.error for prior in priors}
        self._covariance = np.eye(len(priors))

    def slopes(self, build: Build) -> Array:
        """Return each timer's relative change for one prior standard deviation of each constant."""
        times = sensitivity(build.plan, build.target)
        rows = []
        for timer in TIMERS:
            time = getattr(times, timer)
            slopes = [time.slopes.get(key, 0) * error for key, error in self.prior_errors.items()]
            rows.append(np.array(slopes) / (time.ms or 1))
        return np.array(rows)

    def choose(self, pool: Sequence[Probe], count: int, usual: Sequence[Build], own: Sequence[Build]) -> list[Probe]:
        """Return `count` probes, in the pool's order, that best predict the pool and the `usual` and `own` networks.

        Every family first gets each of its sizes and precisions. The model alone would not ask for those, but only
        they can show where it is wrong.
        """
        slopes = np.array([self.slopes(probe.build) for probe in pool])
        interest = (_moments(slopes) + _moments(np.array([self.slopes(build) for build in usual]))) / 2
        if own:
            own_interest = _moments(np.array([self.slopes(build) for build in own]))
            interest += _SHARE_OF_OWN_MODELS * (own_interest - interest)
        interest += _WEIGHT_OF_ANY_CONSTANT * np.eye(len(interest))
        costs = np.array([1 + probe.weights / _WEIGHTS_THAT_HALVE_A_GAIN for probe in pool])

        chosen: list[int] = []
        while len(chosen) < count and (eligible := _eligible(pool, chosen)):
            narrowings = self._narrowings(slopes[eligible])
            gains = np.einsum("pij,ij->p", narrowings, interest) / costs[eligible]
            best = int(gains.argmax())
            self._covariance -= narrowings[best]
            chosen.append(eligible[best])
        return [pool[index] for index in sorted(chosen)]

    def errors(self) -> dict[str, float]:
        """Return the standard deviation of each constant's logarithm, once the chosen probes have been timed."""
        shares = np.sqrt(self._covariance.diagonal())
        return {
            key: float(error * share) for (key, error), share in zip(self.prior_errors.items(), shares, strict=True)
        }

    def _narrowings(self, slopes: Array) -> Array:
        """Return what each probe's three timings would take off the covariance."""
        shared = slopes @ self._covariance
        scatter = shared @ slopes.swapaxes(1, 2) + _TIMING_ERROR**2 * np.eye(len(TIMERS))
        narrowings: Array = shared.swapaxes(1, 2) @ np.linalg.solve(scatter, shared)
        return narrowings


def _moments(slopes: Array) -> Array:
    """Return the matrix whose product with the covariance sums to the mean variance of these networks' times."""
    rows = slopes.reshape(-1, slopes.shape[-1])
    moments: Array = rows.T @ rows / len(rows)
    return moments


def _cases(probe: Probe) -> set[tuple[str, str | int]]:
    return {(probe.family, probe.size), (probe.family, probe.build.target.bits)}


def _eligible(pool: Sequence[Probe], chosen: Sequence[int]) -> list[int]:
    """Return the probes that would add the most sizes and precisions that their families still lack."""
    covered = set().union(*(_cases(pool[index]) for index in chosen))
    counts = Counter(pool[index].family for index in chosen)
    new_cases = {}
    for index, probe in enumerate(pool):
        if index not in chosen and counts[probe.family] < _MOST_OF_A_FAMILY:
            new_cases[index] = len(_cases(probe) - covered)
    most = max(new_cases.values(), default=0)
    return [index for index, new in new_cases.items() if new == most]
