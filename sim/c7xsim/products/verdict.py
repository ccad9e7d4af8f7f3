"""Whether a placed product keeps every rate up for ever, and meets its deadlines.

It does if no resource is loaded past its capacity, and if in every trial no frame is dropped or late and every network
catches up. The trials differ in their phases: the moments at which the cameras and streams start. Their length follows
from the rates, so the verdict does not depend on how long a run the user asked to see.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import inf, lcm

from msgspec import Struct

from c7xsim.products.loads import Loads, entry_cost, fits, loads_of, starvable_networks, uncontended_loads
from c7xsim.products.product import Estimate, Placement, Product, ProductRun

_SLOWEST_PERIODS = 3  # A trial covers at least so many periods of the slowest stream, and enough for these frames.
_FEWEST_FRAMES = 24
_MOST_FRAMES = 4000  # in a trial
_FRAMES_IF_SAFE = 600  # the most spent on the rates' pattern, where no wait comes near dropping a frame
_SAFE_SLOWDOWN = 1.5  # A wait is safe if it would drop nothing with every call this much longer.
_FEWEST_TRIALS = 3
_MOST_TRIALS = 8
_FRAMES_IN_ALL_TRIALS = 2000  # Long trials already see many meetings of frames, so there are fewer of them.


class RateVerdict(Struct, frozen=True):
    """What some trials show. Networks and cameras are given by their indices."""

    trials: Sequence[ProductRun]  # by seed
    loads: Loads
    networks_behind: frozenset[int]
    cameras_behind: frozenset[int]
    worst_ms: Sequence[float | None]  # each network's longest latency; None if no entry of it ended
    networks_late: frozenset[int]
    obstacles: Sequence[str]

    @property
    def keeps_rates(self) -> bool:
        return self.loads.highest <= 1 and not (self.networks_behind or self.cameras_behind or self.obstacles)

    @property
    def holds(self) -> bool:
        return self.keeps_rates and not self.networks_late


def judge(
    product: Product, placement: Placement, estimate: Estimate = "central", seen: Sequence[ProductRun] = ()
) -> RateVerdict:
    """Judge the placed product at its largest crowd. A frame that was dropped or late in a run `seen` counts too.

    The first trial that fails is the last, since no other could change the verdict.
    """
    product = product.crowded
    trials: list[ProductRun] = []
    for seed in _seeds(product, placement):
        trials.append(trial_of(product, placement, estimate, seed))
        verdict = _verdict(product, placement, estimate, trials, seen)
        if not verdict.holds:
            break
    return verdict


def _verdict(
    product: Product, placement: Placement, estimate: Estimate, trials: Sequence[ProductRun], seen: Sequence[ProductRun]
) -> RateVerdict:
    runs = [*trials, *seen]
    worst_ms = []
    late = set()
    for index, network in enumerate(product.networks):
        latencies = [entry.end - entry.arrival for run in runs for entry in run.networks[index].calls]
        longest_ms = product.device.to_ms(max(latencies, default=inf))
        worst_ms.append(longest_ms if latencies else None)
        if network.stream.deadline_ms and longest_ms > network.stream.deadline_ms:
            late.add(index)
    loads = max((_loads_in(trial, product, placement, estimate) for trial in trials), key=lambda each: each.highest)

    cameras = _cameras_behind(product, loads, runs)
    behind = _networks_behind(product, loads, trials, seen)
    camera_names = {product.workload.cameras[index].name for index in cameras}
    behind |= {index for index, network in enumerate(product.networks) if camera_names & {*network.stream.cameras}}
    behind |= _last_in_line(product, placement, loads, behind)
    behind |= _later_stages(product, behind)
    return RateVerdict(
        trials, loads, frozenset(behind), frozenset(cameras), worst_ms, frozenset(late), product.frames.obstacles
    )


def _loads_in(trial: ProductRun, product: Product, placement: Placement, estimate: Estimate) -> Loads:
    pairs = zip(product.networks, trial.networks, strict=True)
    costs = [entry_cost(network, estimate, run.calls) for network, run in pairs]
    return loads_of(product, placement, costs, estimate)


def holds(product: Product, placement: Placement, estimate: Estimate = "central") -> bool:
    """Return whether the placed product holds. A plain overload is ruled out without a trial."""
    if product.frames.obstacles or uncontended_loads(product.crowded, placement, estimate).highest > 1:
        return False
    return judge(product, placement, estimate).holds


def fits_and_holds(product: Product, placement: Placement) -> bool:
    """Return whether the placed product fits the heaps, and holds."""
    return fits(product, placement) and holds(product, placement)


def _seeds(product: Product, placement: Placement) -> range:
    """Return the seeds of the product's phases. With a single source of frames, all phases are the same."""
    free_running = sum(not (stream.cameras or stream.after) for stream in product.workload.streams)
    if free_running + len(product.camera_groups) == 1:
        return range(1)
    affordable = int(_FRAMES_IN_ALL_TRIALS / trial_frames(product, placement))
    return range(min(max(affordable, _FEWEST_TRIALS), _MOST_TRIALS))


def trial_of(product: Product, placement: Placement, estimate: Estimate, seed: int = 0) -> ProductRun:
    """Return a trial run. It is simulated once, however often it is asked for."""
    key = (placement, estimate, seed)
    if key not in product.trials:
        product.trials[key] = product.run(placement, trial_s(product, placement), estimate, seed=seed)
    return product.trials[key]


def trial_frames(product: Product, placement: Placement) -> float:
    """Return the number of frames and crops in a trial, which its cost follows."""
    return trial_s(product, placement) * product.workload.frames_per_s


def trial_s(product: Product, placement: Placement) -> float:
    """Return a duration in which the pattern of the frames' arrivals repeats twice, within the limits above."""
    streams = product.workload.streams
    rates = [network.entries_per_s for network in product.networks]
    rates += [camera.fps for camera in product.workload.cameras]
    pattern_s = 2 * _common_period_s(rates)
    deadline_s = max((stream.deadline_ms or 0 for stream in streams), default=0) / 1e3
    if not deadline_s and not _may_wait_too_long(product, placement):
        pattern_s = min(pattern_s, _FRAMES_IF_SAFE / sum(rates))
    # A frame can be seen to meet its deadline only if the trial lasts until its last stage ends.
    stages_ms = sum(each.calls_per_entry * each.compiled.alone_ms + each.stream.arm_ms for each in product.networks)
    last_frame_s = min(deadline_s, 2 * stages_ms / 1e3)
    wanted_s = max(pattern_s, _SLOWEST_PERIODS / min(rates), _FEWEST_FRAMES / sum(rates)) + last_frame_s
    longest_s = _MOST_FRAMES / product.workload.frames_per_s
    if any(stream.after for stream in streams):  # However large the crowd, some whole frames of it must pass.
        longest_s = max(longest_s, min(_SLOWEST_PERIODS / min(rates), _MOST_FRAMES / sum(rates)))
    return min(wanted_s, longest_s)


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


def _networks_behind(
    product: Product, loads: Loads, trials: Sequence[ProductRun], seen: Sequence[ProductRun]
) -> set[int]:
    """Return the networks that dropped a frame, are too slow, or were never idle in a trial's second half."""
    behind = set()
    for index, network in enumerate(product.networks):
        if loads.networks[index] > 1 or any(run.networks[index].drops for run in (*trials, *seen)):
            behind.add(index)
        if network.stream.arm_ms and loads.processors["arm"] > 1:
            behind.add(index)
        for trial in trials:
            busy_since = trial.networks[index].busy_since
            longest_cycles = max(trial.cycles / 2, product.period_cycles(network))
            if busy_since is not None and trial.cycles - busy_since > longest_cycles:
                behind.add(index)
    return behind


def _later_stages(product: Product, behind: set[int]) -> set[int]:
    """Return the stages that lose frames because a stage before them does."""
    streams = product.workload.streams
    names = {streams[index].name for index in behind}
    later = set()
    for index, stream in enumerate(streams):
        if any(earlier.name in names for earlier in product.workload.stages_before(stream)):
            later.add(index)
    return later


def _last_in_line(product: Product, placement: Placement, loads: Loads, behind: set[int]) -> set[int]:
    """Return the lowest priorities on each core whose overload is too slight to show within a trial."""
    last = set()
    for core, load in enumerate(loads.cores):
        priorities = {index: network.stream.priority for index, network in product.on_core(core, placement).items()}
        if load > 1 and behind.isdisjoint(priorities):
            lowest = min(priorities.values())
            last |= {index for index, priority in priorities.items() if priority == lowest}
    return last
