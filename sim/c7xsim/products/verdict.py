"""Whether a placed product keeps every rate up for ever, and meets its deadlines.

It does if no resource is loaded past its capacity, and if in every trial no frame is dropped or late and every network
catches up.
"""

from collections.abc import Sequence
from math import inf

from msgspec import Struct

from c7xsim.products.loads import Loads
from c7xsim.products.product import Placement, Product, ProductRun


class Trial(Struct, frozen=True):
    """A run at the largest crowd, and the long-run loads that its calls imply."""

    run: ProductRun
    loads: Loads


class ProductVerdict(Struct, frozen=True):
    """What some trials show. Networks and cameras are given by their indices."""

    trials: Sequence[Trial]  # by seed
    loads: Loads  # of the worst trial
    networks_dropping: set[int]
    networks_behind: set[int]  # those that drop frames, and all others that cannot keep their rates
    cameras_behind: set[int]
    worst_ms: Sequence[float | None]  # each network's longest latency; None if no entry of it ended
    networks_late: set[int]
    obstacles: Sequence[str]

    @property
    def keeps_rates(self) -> bool:
        return self.loads.highest <= 1 and not (self.networks_behind or self.cameras_behind or self.obstacles)

    @property
    def holds(self) -> bool:
        return self.keeps_rates and not self.networks_late


def judge(
    product: Product, placement: Placement, trials: Sequence[Trial], other_runs: Sequence[ProductRun] = ()
) -> ProductVerdict:
    """Judge the placed product by its trials. A frame that was dropped or late in one of the other runs counts too."""
    runs = [*(trial.run for trial in trials), *other_runs]
    loads = max((trial.loads for trial in trials), key=lambda each: each.highest)
    worst_ms = []
    late = set()
    dropping = set()
    for index, stream in enumerate(product.workload.streams):
        latencies = [entry.latency_cycles for run in runs for entry in run.networks[index].ended]
        longest_ms = product.device.to_ms(max(latencies, default=inf))
        worst_ms.append(longest_ms if latencies else None)
        if stream.deadline_ms and longest_ms > stream.deadline_ms:
            late.add(index)
        if any(run.networks[index].drops for run in runs):
            dropping.add(index)

    cameras = _cameras_behind(product, loads, runs)
    behind = dropping | _too_slow(product, loads, trials) | _fed_by(product, cameras)
    behind |= _last_in_line(product, placement, loads, behind)
    behind |= _later_stages(product, behind)
    return ProductVerdict(trials, loads, dropping, behind, cameras, worst_ms, late, product.media.obstacles)


def _cameras_behind(product: Product, loads: Loads, runs: Sequence[ProductRun]) -> set[int]:
    """Return the cameras that dropped a frame, or will because a processor on their way is overloaded."""
    behind = set()
    for index, root in enumerate(product.media.cameras):
        if any(run.cameras[index].drops for run in runs):
            behind.add(index)
        for branch in root.walk():
            if any(loads.processors[frame_pass.processor] > 1 for frame_pass in branch.passes):
                behind.add(index)
    return behind


def _too_slow(product: Product, loads: Loads, trials: Sequence[Trial]) -> set[int]:
    """Return the networks whose own work is too much for their rates, or that never idle in a trial's second half."""
    slow = set()
    for index, network in enumerate(product.networks):
        if loads.networks[index] > 1 or (network.stream.arm_ms and loads.processors["arm"] > 1):
            slow.add(index)
        for run in (trial.run for trial in trials):
            busy_since = run.networks[index].busy_since
            longest_cycles = max(run.cycles / 2, product.period_cycles(network))
            if busy_since is not None and run.cycles - busy_since > longest_cycles:
                slow.add(index)
    return slow


def _fed_by(product: Product, cameras: set[int]) -> set[int]:
    """Return the networks that take frames from any of these cameras."""
    names = {product.workload.cameras[index].name for index in cameras}
    return {index for index, stream in enumerate(product.workload.streams) if names.intersection(stream.cameras)}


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
