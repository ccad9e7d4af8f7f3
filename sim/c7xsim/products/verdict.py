"""Whether a placed product keeps every rate up for ever.

It does if no resource is loaded past its capacity, and if in a trial no frame is lost and every network catches up.
The trial's length follows from the rates, so the verdict does not depend on how long a run the user asked to see.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm

from msgspec import Struct

from c7xsim.products.engine.run import ProductRun
from c7xsim.products.loads import Loads, call_cost, least_loads, loads_of
from c7xsim.products.product import Estimate, Placement, Product
from c7xsim.products.waits import kept_waiting

_SLOWEST_PERIODS = 8  # that a trial covers
_MOST_FRAMES = 4000  # in a trial
_FRAMES_IF_SAFE = 600  # spent on the rates' pattern, where it cannot matter much
_SAFE_SLOWDOWN = 1.5  # a wait is harmless if it would be so with every call this much longer


class Verdict(Struct, frozen=True):
    """Networks and cameras are given by their indices."""

    trial: ProductRun
    loads: Loads
    losing_networks: frozenset[int]
    losing_cameras: frozenset[int]

    @property
    def holds(self) -> bool:
        return self.loads.highest <= 1 and not self.losing_networks and not self.losing_cameras


def judge(
    product: Product, placement: Placement, estimate: Estimate = "central", seen: ProductRun | None = None
) -> Verdict:
    """A frame that was lost in the run `seen` counts too."""
    trial = trial_of(product, placement, estimate)
    costs = []
    for member, network in zip(product.members, trial.networks, strict=True):
        costs.append(call_cost(member, estimate, network.inferences))
    loads = loads_of(product, placement, costs, estimate)

    runs = [trial, seen] if seen else [trial]
    cameras = _losing_cameras(product, loads, runs)
    networks = _networks_behind(product, loads, runs)
    camera_names = {product.workload.cameras[index].name for index in cameras}
    networks |= {index for index, member in enumerate(product.members) if member.stream.camera in camera_names}
    networks |= _last_in_line(product, placement, loads, networks)
    return Verdict(trial, loads, frozenset(networks), frozenset(cameras))


def holds(product: Product, placement: Placement, estimate: Estimate = "central") -> bool:
    """The verdict alone. A plain overload needs no trial."""
    return least_loads(product, placement, estimate).highest <= 1 and judge(product, placement, estimate).holds


def trial_of(product: Product, placement: Placement, estimate: Estimate) -> ProductRun:
    """Run once, however often it is asked for."""
    if (placement, estimate) not in product.trials:
        product.trials[placement, estimate] = product.run(placement, _trial_s(product, placement), estimate)
    return product.trials[placement, estimate]


def _trial_s(product: Product, placement: Placement) -> float:
    """Long enough for the pattern in which the frames meet to come round twice."""
    rates = [member.calls_a_second for member in product.members]
    rates += [camera.fps for camera in product.workload.cameras]
    pattern_s = 2 * _common_period_s(rates)
    if not _may_wait_too_long(product, placement):
        pattern_s = min(pattern_s, _FRAMES_IF_SAFE / sum(rates))
    return min(max(pattern_s, _SLOWEST_PERIODS / min(rates)), _MOST_FRAMES / sum(rates))


def _may_wait_too_long(product: Product, placement: Placement) -> bool:
    for core in range(product.device.core.count):
        if kept_waiting(list(product.on_core(core, placement).values()), product, _SAFE_SLOWDOWN):
            return True
    return False


def _common_period_s(rates: Sequence[float]) -> float:
    """After this, all streams start a frame together again; or as good as never."""
    ratios = [Fraction(rate / min(rates)).limit_denominator(10_000) for rate in rates]
    slowest_periods = lcm(*(ratio.denominator for ratio in ratios))
    return min(slowest_periods, _MOST_FRAMES) / min(rates)


def _losing_cameras(product: Product, loads: Loads, runs: Sequence[ProductRun]) -> set[int]:
    """Those that lost a frame, or will, since a block on their way is overloaded."""
    losing = set()
    for index, root in enumerate(product.frames.cameras):
        if any(run.cameras[index].drops for run in runs):
            losing.add(index)
        for branch in root.walk():
            if any(loads.blocks[one.block] > 1 for one in branch.passes):
                losing.add(index)
    return losing


def _networks_behind(product: Product, loads: Loads, runs: Sequence[ProductRun]) -> set[int]:
    """Those that lost a frame, are too slow for their rate, or were never idle in the second half of the trial."""
    trial = runs[0]
    behind = set()
    for index, member in enumerate(product.members):
        if loads.networks[index] > 1 or any(run.networks[index].drops for run in runs):
            behind.add(index)
        busy_since = trial.networks[index].busy_since
        period_cycles = product.cycles_a_second / member.calls_a_second
        if busy_since is not None and trial.cycles - busy_since > max(trial.cycles / 2, period_cycles):
            behind.add(index)
    return behind


def _last_in_line(product: Product, placement: Placement, loads: Loads, losing: set[int]) -> set[int]:
    """A slight overload takes longer than the trial to show. It falls on the core's lowest priority."""
    last = set()
    for core, load in enumerate(loads.cores):
        priorities = {index: member.stream.priority for index, member in product.on_core(core, placement).items()}
        if load > 1 and losing.isdisjoint(priorities):
            lowest = min(priorities.values())
            last |= {index for index, priority in priorities.items() if priority == lowest}
    return last
