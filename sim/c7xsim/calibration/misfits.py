"""The timings that no values of the constants explain, and what the other timings allow to be said of the cause."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
from msgspec import Struct

from c7xsim.calibration.fitting import Fit, Fitter
from c7xsim.calibration.solver import Matrix, Vector

_MISFIT_NOISES = 4  # a timing further than this from the fit, and than _LEAST_MISFIT, is not noise
_LEAST_MISFIT = 0.03
_LEAST_SHARE = 0.01  # of a timing, that the constant on which it leans is taken to have
_NOTABLE_EFFECT = 0.4  # of the largest that any constant's prior puts on a timing
_LIKE_SIZE = 1.5  # two calls are of like size if their largest tensors are within this factor
_LEAST_USE = 0.1  # of a timing, in the layers that use a possible cause
_MOST_UNCLEARED = 4  # with more, the timings single nothing out


class Misfit(Struct, frozen=True):
    """A timing that no values of the constants explain together with the others."""

    observation: int
    uncleared: tuple[str, ...]  # the constants, modes or "16 bits" that other timings do not clear
    singled_out: Mapping[str, float]  # those, if they are few, each with the error that its layers would then have
    possible_causes: tuple[str, ...]  # those singled out that every other misfit uses too
    leans_on: str  # the key of a constant through which networks like it get a wider range; it need not be a cause
    variance: float  # this timing's part of the further variance of that constant's logarithm


class _Timing(Struct, frozen=True):
    """A timing that was fitted, as the search for causes sees it."""

    device: str
    timer: str
    call: int | None  # its case, or None for a single layer
    size_bytes: int
    simulated_ms: float
    excess_ms: float  # of the measured time over the simulated
    is_missed: bool
    uses: Mapping[str, float]  # the share of its time in the layers that use each constant, mode or precision

    @property
    def much_used(self) -> list[str]:
        return [name for name, share in self.uses.items() if share >= _LEAST_USE]

    def is_like(self, other: "_Timing") -> bool:
        smaller, larger = sorted((self.size_bytes, other.size_bytes))
        return (self.device, self.timer) == (other.device, other.timer) and larger <= _LIKE_SIZE * smaller

    def misses_as(self, other: "_Timing") -> bool:
        return self.is_missed and (self.excess_ms > 0) == (other.excess_ms > 0)


def misfits(fitter: Fitter, fit: Fit) -> list[Misfit]:
    """Return the timings that the solution was fitted to, and that it misses by more than their noise."""
    solution, problem = fit.solution, fitter.problem
    times_ms, jacobian = fit.iteration.surrogate.at(solution.logs)
    errors = np.log(times_ms / problem.measured_ms)
    missed = solution.used & (np.abs(errors) > np.maximum(_MISFIT_NOISES * solution.noise, _LEAST_MISFIT))
    if not missed.any():
        return []
    rows = np.flatnonzero(solution.used).tolist()
    timings = {row: _timing(fitter, fit, row, times_ms[row], missed[row]) for row in rows}

    # Each timer includes the narrower ones, so the narrowest that misses speaks for all of a call's timers.
    speakers = {row: row for row in rows}
    by_call: dict[int, int] = {}
    for row in sorted(rows, key=lambda row: times_ms[row]):
        if missed[row] and (call := timings[row].call) is not None:
            speakers[row] = by_call.setdefault(call, row)
    columns = _particular_constants(np.abs(jacobian), problem.errors)
    timings_by_column = Counter(columns[speaker] for speaker in speakers.values())

    missed_rows = np.flatnonzero(missed).tolist()
    missed_calls = [timings[speakers[row]] for row in missed_rows]
    found = []
    for row in missed_rows:
        column = columns[speakers[row]]
        share = max(abs(jacobian[row, column]), _LEAST_SHARE)
        variance = float(errors[row] / share) ** 2 / timings_by_column[column]
        timing = timings[speakers[row]]
        uncleared = _uncleared(timing, timings.values())
        few = uncleared if len(uncleared) <= _MOST_UNCLEARED else ()
        singled_out = {name: float(abs(errors[speakers[row]])) / timing.uses[name] for name in few}
        causes = tuple(name for name in few if all(name in other.much_used for other in missed_calls))
        found.append(Misfit(row, uncleared, singled_out, causes, fitter.parameters[column].prior.key, variance))
    return found


def _timing(fitter: Fitter, fit: Fit, row: int, simulated_ms: float, is_missed: bool) -> _Timing:
    observation = fitter.evidence.observations[row]
    reading, device = observation.readings[0], fitter.evidence.device_of(observation)
    simulated = fit.iteration.simulated[reading.case]
    columns = fitter.columns(device)
    uses = {key: share for key, share in simulated.uses(reading.slot).items() if key in columns}
    uses |= dict.fromkeys(sorted(simulated.coverage.modes), 1)
    if observation.bits == 16:
        uses["16 bits"] = 1
    return _Timing(
        device=device.name,
        timer=observation.timer,
        call=None if observation.is_layer else reading.case,
        size_bytes=simulated.coverage.largest_tensor_bytes,
        simulated_ms=simulated_ms,
        excess_ms=observation.measured_ms - simulated_ms,
        is_missed=is_missed,
        uses=uses,
    )


def _uncleared(missed: _Timing, timings: Collection[_Timing]) -> tuple[str, ...]:
    """Return what the timing uses, and timings of like size use mostly where they miss too.

    Slopes would not serve: a kernel that hides behind its transfers has almost none, and shows once it is slower.
    """
    candidates = missed.much_used
    for other in timings:
        if missed.call is None or other.call != missed.call:
            continue
        if other.simulated_ms < missed.simulated_ms:  # a narrower timer fits, which clears all that it uses
            candidates = [name for name in candidates if name not in other.uses]
        elif other.excess_ms / missed.excess_ms < 1 / 2:  # a wider timer would hold the same excess, if it were real
            return ()

    alike = [timing for timing in timings if timing.is_like(missed)]
    names = []
    for name in candidates:
        in_misses = sum(timing.uses.get(name, 0) for timing in alike if timing.misses_as(missed))
        if in_misses > sum(timing.uses.get(name, 0) for timing in alike) / 2:
            names.append(name)
    return tuple(names)


def _particular_constants(shares: Matrix, errors: Vector) -> list[int]:
    """Return, of the constants that each timing leans on, the one that the other timings lean on least.

    A layer's set-up may be most of a small probe's time, but a fault in it would show in every probe.
    """
    prior_effects = shares * errors
    notable = prior_effects >= _NOTABLE_EFFECT * prior_effects.max(axis=1, keepdims=True)
    columns: list[int] = (notable * shares / (shares.sum(axis=0) + _LEAST_SHARE)).argmax(axis=1).tolist()
    return columns
