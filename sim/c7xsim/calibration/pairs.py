"""Hold the timing of a network that ran beside another against the model of a whole chip. No fit uses these."""

from c7xsim.base.errors import InputError, errors_placed_at
from c7xsim.pipeline import simulate
from c7xsim.products.system import simulate_system
from c7xsim.products.workloads.reading import read_workload
from c7xsim.readers.timings import BoardTiming
from c7xsim.request import Request
from c7xsim.results.simulation import Latency
from c7xsim.results.validation import ScoredPoint

_CALLS = 50  # of the slower network, in the simulated run
_DIGITS = 6


def scored_pair(timing: BoardTiming) -> ScoredPoint:
    """Simulate both networks as if each were called back to back, and score the mean time of the timed one's calls."""
    neighbour = timing.neighbour
    assert neighbour is not None, "Only a row with a second network is a pair."
    with errors_placed_at(timing.place):
        alone, other_alone = _alone(timing.path, timing), _alone(neighbour.path, timing)
        networks = [
            {"name": "timed", "model": timing.path, "core": neighbour.timed_core - 1, "fps": 1e3 / alone.python},
            {"name": "beside", "model": neighbour.path, "core": neighbour.core - 1, "fps": 1e3 / other_alone.python},
        ]
        duration_s = _CALLS * (alone.python + other_alone.python) / 1e3
        workload = read_workload({"duration_s": duration_s, "networks": networks})
        simulated_ms = 1e3 / simulate_system(workload, timing.options).networks[0].fps
    return ScoredPoint(
        model=timing.model,
        family=timing.family,
        device=timing.device,
        bits=timing.options.bits or 8,
        timer=timing.timer,
        measured_ms=timing.latency_ms,
        simulated_ms=round(simulated_ms, _DIGITS),
        error=round(simulated_ms / timing.latency_ms - 1, _DIGITS),
        kind="pair",
        beside=neighbour.model,
        slowdown=round(timing.latency_ms / neighbour.alone_ms, _DIGITS) if neighbour.alone_ms else None,
        simulated_slowdown=round(simulated_ms / alone.python, _DIGITS),
    )


def _alone(path: str, timing: BoardTiming) -> Latency:
    result = simulate(Request.read(path, timing.options))
    if result.latency_ms is None:
        raise InputError(f"{result.model} does not run. {result.reason}")
    return result.latency_ms
