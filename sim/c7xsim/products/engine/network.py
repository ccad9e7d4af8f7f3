"""One network on the chip: frames queue, one call is in flight, and a higher priority pre-empts it between layers."""

from bisect import bisect_right
from collections import deque
from collections.abc import Sequence
from random import Random

import simpy
from msgspec import Struct

from c7xsim.products.engine.chip import Chip, Claim, Pass, Process
from c7xsim.products.engine.segments import ArmPart, CallPart, Segment, context_move
from c7xsim.products.engine.sharing import ChipWork


class ScheduledNetwork(Struct, frozen=True):
    """A compiled network, with its cores, priority and rate."""

    parts: Sequence[CallPart]
    cores: Sequence[int]
    priority: int
    queue: int  # the number of entries that may wait
    period_cycles: float | None  # the time between its calls, or None if cameras or another network feed it
    slowdown: float = 1  # scales all its work, to reach the ends of its latency range
    batch: int = 1
    cameras: int = 1  # the number of cameras that each give a call a frame
    per_frame: tuple[int, int] = (1, 1)  # the least and the most crops in a result of the stage before
    crop_passes: Sequence[Pass] = ()  # what makes one crop into a tensor
    application_cycles: float = 0  # the application's work on each result


class QueueEntry(Struct):
    """The record of one entry of a network's queue: a call or, in a later stage, all the calls on a frame's crops."""

    arrival: float
    results: int
    start: float = 0
    end: float = 0
    core_cycles: float = 0
    arm_cycles: float = 0
    crop_cycles: float = 0
    context_bus_cycles: float = 0  # DDR's time for saving and restoring L3

    @property
    def latency_cycles(self) -> float:
        return self.end - self.arrival


class NetworkRun:
    """Runs a network's calls as they are offered, and keeps their record."""

    def __init__(self, network: ScheduledNetwork, chip: Chip, seed: int = 0) -> None:
        self.network = network
        self.next_stages: list[NetworkRun] = []
        self.ended: list[QueueEntry] = []
        self.waiting: deque[QueueEntry] = deque()
        self.drops: list[float] = []  # when each dropped entry arrived
        self.preemptions = 0
        self.busy_since: float | None = None  # None while the network is idle
        self._chip = chip
        self._crowds = Random(seed)
        self._gathered: dict[int, list[tuple[float, bool]]] = {}
        self._application = simpy.Resource(chip.env, chip.units["arm"])  # It has a thread for each Arm core.
        self._top_rate = 1 / network.slowdown
        self._claim = Claim(network.cores, network.priority, self._stop_after_this_layer)
        self._activity: ChipWork | None = None
        self._layers = range(0)  # the layers of its segment that are running, or that ran last

    def offer(self, arrival: float, results: int | None = None) -> None:
        """Start or queue an entry whose input is ready. If the queue is full, its oldest entry is dropped."""
        entry = QueueEntry(arrival, results or self.network.batch)
        if self.busy_since is None:
            self.busy_since = self._chip.env.now
            self._chip.env.process(self._serve(entry))
            return
        self.waiting.append(entry)
        if len(self.waiting) > self.network.queue:
            self.drops.append(self.waiting.popleft().arrival)

    def offer_every(self, period_cycles: float, first_cycle: float) -> Process:
        """Offer calls at a fixed rate, for a network that nothing feeds."""
        for tick in self._chip.ticks(period_cycles, first_cycle):
            yield tick
            self.offer(self._chip.env.now)

    def gather(self, number: int, arrival: float, is_lost: bool = False) -> None:
        """Take one camera's frame. A call needs that frame of every camera, and is timed from the oldest of them."""
        frames = self._gathered.setdefault(number, [])
        frames.append((arrival, is_lost))
        if len(frames) < self.network.cameras:
            return
        arrivals, losses = zip(*self._gathered.pop(number), strict=True)
        if any(losses):
            self.drops.append(min(arrivals))
        else:
            self.offer(min(arrivals))

    def start_on(self, earlier: QueueEntry) -> None:
        """Offer the crops in the results of the stage before, if there are any."""
        crops = sum(self._crowds.randint(*self.network.per_frame) for _ in range(earlier.results))
        if crops:
            self.offer(earlier.arrival, crops)

    def _serve(self, entry: QueueEntry) -> Process:
        yield from self._run_entry(entry)
        while self.waiting:
            yield from self._run_entry(self.waiting.popleft())
        self.busy_since = None

    def _run_entry(self, entry: QueueEntry) -> Process:
        env = self._chip.env
        network = self.network
        entry.start = env.now
        application = []  # It works on one call's results while the next call runs.
        for done in range(0, entry.results, network.batch):
            results = min(network.batch, entry.results - done)
            yield from self._crop(results, entry)
            yield from self._run_call(entry)
            if network.application_cycles:
                application += [env.process(self._work_on_result()) for _ in range(results)]
        if application:
            env.all_of(application).callbacks.append(lambda _: self._finish(entry))
        else:
            self._finish(entry)

    def _crop(self, crops: int, entry: QueueEntry) -> Process:
        start = self._chip.env.now
        for frame_pass in [*self.network.crop_passes] * crops:
            yield from self._chip.run_pass(frame_pass)
        entry.crop_cycles += self._chip.env.now - start

    def _work_on_result(self) -> Process:
        with self._application.request() as thread:
            yield thread
            yield from self._chip.run_pass(Pass("arm", self.network.application_cycles, 0))

    def _finish(self, entry: QueueEntry) -> None:
        entry.end = self._chip.env.now
        self.ended.append(entry)
        for stage in self.next_stages:
            stage.start_on(entry)

    def _run_call(self, entry: QueueEntry) -> Process:
        for part in self.network.parts:
            if isinstance(part, ArmPart):
                self._chip.cores.release(self._claim)
                yield from self._run_on_arm(part, entry)
            else:
                yield from self._run_segment(part, entry)
        self._chip.cores.release(self._claim)

    def _run_on_arm(self, part: ArmPart, entry: QueueEntry) -> Process:
        chip = self._chip
        if not part.cycles:
            return
        start = chip.env.now
        threads = min(part.threads, chip.units["arm"])
        yield chip.sharing.start(ChipWork(part.ddr_bytes / part.cycles, threads, self._top_rate, left=part.cycles))
        entry.arm_cycles += chip.env.now - start
        chip.ddr_bytes["arm"] += part.ddr_bytes

    def _run_segment(self, segment: Segment, entry: QueueEntry) -> Process:
        cores = self._chip.cores
        index = 0
        while index < len(segment.layers):
            if not self._claim.held:
                yield from cores.acquire(self._claim)
            elif cores.is_outranked(self._claim):
                yield from self._give_way(segment.layers[index].live_l3_bytes, entry)
            one_layer_only = self._chip.exact or cores.is_outranked(self._claim)
            stop = index + 1 if one_layer_only else len(segment.layers)
            yield from self._run_layers(segment, range(index, stop), entry)
            index = self._layers.stop

    def _give_way(self, live_bytes: int, entry: QueueEntry) -> Process:
        """Save what is live in L3 to DDR, lend the cores to the higher priority, and then restore L3."""
        chip = self._chip
        self.preemptions += 1
        save = context_move("ddr_write", live_bytes, len(self.network.cores), chip.rates)
        restore = context_move("ddr_read", live_bytes, len(self.network.cores), chip.rates)
        entry.context_bus_cycles += save.bus_cycles + restore.bus_cycles
        yield from self._run_layers(save, range(1), entry)
        chip.cores.release(self._claim)
        yield from chip.cores.acquire(self._claim)
        yield from self._run_layers(restore, range(1), entry)

    def _run_layers(self, segment: Segment, layers: range, entry: QueueEntry) -> Process:
        """Run some of a segment's layers. A higher priority may cut `self._layers` short meanwhile."""
        chip = self._chip
        self._layers = layers
        if not segment.cycles:
            return
        start = chip.env.now
        yield from self._run_block_by_block(segment) if chip.exact else self._run_as_one_activity(segment)
        busy_cycles = chip.env.now - start
        entry.core_cycles += busy_cycles
        for core in self.network.cores:
            chip.core_busy_cycles[core] += busy_cycles
        chip.ddr_bytes["c7x"] += segment.bytes_before[self._layers.stop] - segment.bytes_before[layers.start]

    def _run_block_by_block(self, segment: Segment) -> Process:
        job = segment.layers[self._layers.start].job
        yield self._chip.sharing.fabric.start(job)
        yield self._chip.env.timeout(job.finish_cycles)

    def _run_as_one_activity(self, segment: Segment) -> Process:
        chip = self._chip
        cycles = segment.cycles_before[self._layers.stop] - segment.cycles_before[self._layers.start]
        self._activity = ChipWork(segment=segment, top_rate=self._top_rate, started=chip.env.now, left=cycles)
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
