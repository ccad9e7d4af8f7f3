"""One network on the chip: frames queue, one call is in flight, and a higher priority pre-empts it between layers."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence

from msgspec import Struct

from c7xsim.engine.pipeline import Pipeline, Process
from c7xsim.products.engine.chip import Chip, Claim
from c7xsim.products.engine.segments import ArmPhase, Phase, Segment, context_move
from c7xsim.products.engine.sharing import Activity


class ScheduledNetwork(Struct, frozen=True):
    """A compiled network, with its cores, priority and rate."""

    phases: Sequence[Phase]
    cores: Sequence[int]
    priority: int
    queue: int  # the number of calls that may wait
    period_cycles: float | None  # the time between its calls, or None if a camera feeds it
    slowdown: float = 1  # scales all its work, to reach the ends of its latency range


class Call(Struct):
    """The record of one call of a network."""

    arrival: float
    start: float
    end: float = 0
    core_cycles: float = 0
    arm_cycles: float = 0
    context_bus_cycles: float = 0  # DDR's time for saving and restoring L3


class NetworkRun:
    """Runs a network's calls as they are offered, and keeps their record."""

    def __init__(self, network: ScheduledNetwork, chip: Chip) -> None:
        self.network = network
        self.calls: list[Call] = []  # those that have ended
        self.waiting: deque[float] = deque()  # when each queued call arrived
        self.drops: list[float] = []  # when each dropped call arrived
        self.preemptions = 0
        self.busy_since: float | None = None  # None while the network is idle
        self._chip = chip
        self._top_rate = 1 / network.slowdown
        self._claim = Claim(network.cores, network.priority, self._stop_after_this_layer)
        self._activity: Activity | None = None
        self._layers = range(0)  # the layers of its segment that are running, or that ran last

    def offer(self, arrival: float) -> None:
        """Start or queue a call whose input is ready. If the queue is full, its oldest call is dropped."""
        if self.busy_since is None:
            self.busy_since = self._chip.env.now
            self._chip.env.process(self._serve(arrival))
            return
        self.waiting.append(arrival)
        if len(self.waiting) > self.network.queue:
            self.drops.append(self.waiting.popleft())

    def offer_every(self, period_cycles: float) -> Process:
        """Offer calls at a fixed rate, for a network that no camera feeds."""
        for tick in self._chip.ticks(period_cycles):
            yield tick
            self.offer(self._chip.env.now)

    def _serve(self, arrival: float) -> Process:
        env = self._chip.env
        yield from self._run_call(Call(arrival, env.now))
        while self.waiting:
            yield from self._run_call(Call(self.waiting.popleft(), env.now))
        self.busy_since = None

    def _run_call(self, call: Call) -> Process:
        for phase in self.network.phases:
            if isinstance(phase, ArmPhase):
                self._chip.cores.release(self._claim)
                yield from self._run_on_arm(phase, call)
            else:
                yield from self._run_segment(phase, call)
        self._chip.cores.release(self._claim)
        call.end = self._chip.env.now
        self.calls.append(call)

    def _run_on_arm(self, phase: ArmPhase, call: Call) -> Process:
        chip = self._chip
        if not phase.cycles:
            return
        start = chip.env.now
        threads = min(phase.threads, chip.units["arm"])
        yield chip.sharing.start(Activity(phase.ddr_bytes / phase.cycles, threads, self._top_rate, left=phase.cycles))
        call.arm_cycles += chip.env.now - start
        chip.ddr_bytes["arm"] += phase.ddr_bytes

    def _run_segment(self, segment: Segment, call: Call) -> Process:
        cores = self._chip.cores
        index = 0
        while index < len(segment.layers):
            if not self._claim.held:
                yield from cores.acquire(self._claim)
            elif cores.is_outranked(self._claim):
                yield from self._give_way(segment.layers[index].live_l3_bytes, call)
            one_layer_only = self._chip.exact or cores.is_outranked(self._claim)
            stop = index + 1 if one_layer_only else len(segment.layers)
            yield from self._run_layers(segment, range(index, stop), call)
            index = self._layers.stop

    def _give_way(self, live_bytes: int, call: Call) -> Process:
        """Save what is live in L3 to DDR, lend the cores to the higher priority, and then restore L3."""
        chip = self._chip
        self.preemptions += 1
        save = context_move("ddr_write", live_bytes, len(self.network.cores), chip.rates)
        restore = context_move("ddr_read", live_bytes, len(self.network.cores), chip.rates)
        call.context_bus_cycles += save.bus_cycles + restore.bus_cycles
        yield from self._run_layers(save, range(1), call)
        chip.cores.release(self._claim)
        yield from chip.cores.acquire(self._claim)
        yield from self._run_layers(restore, range(1), call)

    def _run_layers(self, segment: Segment, layers: range, call: Call) -> Process:
        """Run some of a segment's layers. A higher priority may cut `self._layers` short meanwhile."""
        chip = self._chip
        self._layers = layers
        if not segment.cycles:
            return
        start = chip.env.now
        yield from self._run_block_by_block(segment) if chip.exact else self._run_as_one_activity(segment)
        busy_cycles = chip.env.now - start
        call.core_cycles += busy_cycles
        for core in self.network.cores:
            chip.core_busy_cycles[core] += busy_cycles
        chip.ddr_bytes["c7x"] += segment.bytes_before[self._layers.stop] - segment.bytes_before[layers.start]

    def _run_block_by_block(self, segment: Segment) -> Process:
        env = self._chip.env
        job = segment.layers[self._layers.start].job
        pipelines = [Pipeline(env, self._chip.sharing.fabric, core, job) for core in self.network.cores[: job.cores]]
        yield env.all_of([env.process(pipeline.run()) for pipeline in pipelines])

    def _run_as_one_activity(self, segment: Segment) -> Process:
        chip = self._chip
        cycles = segment.cycles_before[self._layers.stop] - segment.cycles_before[self._layers.start]
        self._activity = Activity(segment=segment, top_rate=self._top_rate, started=chip.env.now, left=cycles)
        yield chip.sharing.start(self._activity)
        self._activity = None

    def _stop_after_this_layer(self) -> None:
        activity = self._activity
        if not activity or not activity.segment:
            return
        self._chip.sharing.interrupt()
        boundaries = activity.segment.cycles_before
        reached = boundaries[self._layers.stop] - activity.left
        stop = bisect_right(boundaries, reached, self._layers.start + 1, self._layers.stop)
        self._layers = range(self._layers.start, stop)
        activity.left = boundaries[stop] - reached
