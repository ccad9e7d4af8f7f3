"""Whether a placed product keeps every rate up for ever.

It does if no resource is loaded past its capacity, and if in a trial no frame is dropped and every network catches up.
The trial's length follows from the rates, so the verdict does not depend on how long a run the user asked to see.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from msgspec import Struct

from c7xsim.products.loads import Loads, call_cost, loads_of, starvable_networks, uncontended_loads
from c7xsim.products.product import Estimate, Placement, Product, ProductRun

_SLOWEST_PERIODS = 8  # A trial covers at least so many periods of the slowest stream.
_MOST_FRAMES = 4000  # in a trial
_FRAMES_IF_SAFE = 600  # the most spent on the rates' pattern, where no wait comes near dropping a frame
_SAFE_SLOWDOWN = 1.5  # A wait is safe if it would drop nothing with every call this much longer.


class RateVerdict(Struct, frozen=True):
    """A trial, the loads that it shows, and the indices of the networks and cameras that do not keep up."""

    trial: ProductRun
    loads: Loads
    networks_behind: frozenset[int]
    cameras_behind: frozenset[int]

    @property
    def holds(self) -> bool:
        return self.loads.highest <= 1 and not self.networks_behind and not self.cameras_behind


def judge(
    product: Product, placement: Placement, estimate: Estimate = "central", seen: ProductRun | None = None
) -> RateVerdict:
    """Judge the placed product by a trial. A frame that was dropped in the run `seen` counts against it too."""
    trial = trial_of(product, placement, estimate)
    costs = []
    for network, run in zip(product.networks, trial.networks, strict=True):
        costs.append(call_cost(network, estimate, run.calls))
    loads = loads_of(product, placement, costs, estimate)

    runs = [trial, seen] if seen else [trial]
    cameras = _cameras_behind(product, loads, runs)
    behind = _networks_behind(product, loads, runs)
    camera_names = {product.workload.cameras[index].name for index in cameras}
    behind |= {index for index, network in enumerate(product.networks) if network.stream.camera in camera_names}
    behind |= _last_in_line(product, placement, loads, behind)
    return RateVerdict(trial, loads, frozenset(behind), frozenset(cameras))


def holds(product: Product, placement: Placement, estimate: Estimate = "central") -> bool:
    """Return whether the placed product holds. A plain overload is ruled out without a trial."""
    return uncontended_loads(product, placement, estimate).highest <= 1 and judge(product, placement, estimate).holds


def trial_of(product: Product, placement: Placement, estimate: Estimate) -> ProductRun:
    """Return the trial run. It is simulated once, however often it is asked for."""
    if (placement, estimate) not in product.trials:
        product.trials[placement, estimate] = product.run(placement, _trial_s(product, placement), estimate)
    return product.trials[placement, estimate]


def _trial_s(product: Product, placement: Placement) -> float:
    """Return a duration in which the pattern of the frames' arrivals repeats twice, within the limits above."""
    rates = [network.calls_per_s for network in product.networks]
    rates += [camera.fps for camera in product.workload.cameras]
    pattern_s = 2 * _common_period_s(rates)
    if not _may_wait_too_long(product, placement):
        pattern_s = min(pattern_s, _FRAMES_IF_SAFE / sum(rates))
    return min(max(pattern_s, _SLOWEST_PERIODS / min(rates)), _MOST_FRAMES / sum(rates))


def _may_wait_too_long(product: Product, placement: Placement) -> bool:
    for core in range(product.device.core.count):
        if starvable_networks(list(product.on_core(core, placement).values()), product, _SAFE_SLOWDOWN):
            return True
    return False


def _common_period_s(rates: Sequence[float]) -> float:
    """Return the time after which all streams start a frame together again, capped at the longest trial."""
    ratios = [Fraction(rate / min(rates)).limit_denominator(10_000) for rate in rates]
    slowest_periods = lcm(*(ratio.denominator for ratio in ratios))
    return min(slowest_periods, _MOST_FRAMES) / min(rates)


def _cameras_behind(product: Product, loads: Loads, runs: Sequence[ProductRun]) -> set[int]:
    """Return the cameras that dropped a frame, or will because a processor on their way is overloaded."""
    behind = set()
    for index, root in enumerate(product.frames.cameras):
        if any(run.cameras[index].drops for run in runs):
            behind.add(index)
        for branch in root.walk():
            if any(loads.processors[frame_pass.processor] > 1 for frame_pass in branch.passes):
                behind.add(index)
    return behind


def _networks_behind(product: Product, loads: Loads, runs: Sequence[ProductRun]) -> set[int]:
    """Return the networks that dropped a frame, are too slow, or were never idle in the trial's second half."""
    trial = runs[0]
    behind = set()
    for index, network in enumerate(product.networks):
        if loads.networks[index] > 1 or any(run.networks[index].drops for run in runs):
            behind.add(index)
        busy_since = trial.networks[index].busy_since
        period_cycles = product.period_cycles(network)
        if busy_since is not None and trial.cycles - busy_since > max(trial.cycles / 2, period_cycles):
            behind.add(index)
    return behind


def _last_in_line(product: Product, placement: Placement, loads: Loads, behind: set[int]) -> set[int]:
    """A slight overload takes longer than the trial to show. It falls on the core's lowest priority."""
    last = set()
    for core, load in enumerate(loads.cores):
        priorities = {index: network.stream.priority for index, network in product.on_core(core, placement).items()}
        if load > 1 and behind.isdisjoint(priorities):
            lowest = min(priorities.values())
            last |= {index for index, priority in priorities.items() if priority == lowest}
    return last
