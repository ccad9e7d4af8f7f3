"""One network on the chip: frames queue, one call is in flight, and a higher priority cuts in between layers."""

from collections import deque
from collections.abc import Sequence

from msgspec import Struct

from c7xsim.engine.pipeline import Process
from c7xsim.products.engine.chip import Chip
from c7xsim.products.engine.cores import Claim
from c7xsim.products.engine.execution import Executor, Progress
from c7xsim.products.engine.layers import ArmWork, Phase, Stretch, context_move
from c7xsim.products.engine.sharing import Activity


class Network(Struct, frozen=True):
    """A compiled network, and how it is scheduled."""

    phases: Sequence[Phase]
    cores: Sequence[int]
    priority: int
    queue: int  # calls that may wait
    period_cycles: float | None  # between its calls; None if a camera feeds it
    slowdown: float = 1  # of all its work, for the ends of its latency range


class Inference(Struct):
    """What happened to one call."""

    arrival: float
    start: float
    end: float = 0
    core_cycles: float = 0
    arm_cycles: float = 0
    context_bus_cycles: float = 0  # DDR's time for saving and restoring L3


class NetworkRun:
    """Runs a network's calls as they are offered, and keeps their record."""

    def __init__(self, network: Network, chip: Chip) -> None:
        self.network = network
        self.inferences: list[Inference] = []  # that have ended
        self.drops: list[float] = []  # when each lost call arrived
        self.preemptions = 0
        self.busy_since: float | None = None  # when it last had nothing to do; None while that is so
        self._chip = chip
        self._executor: Executor = chip.executor(network.cores, network.slowdown)
        self._claim = Claim(network.cores, network.priority, self._executor.stop_soon)
        self._waiting: deque[float] = deque()

    def offer(self, arrival: float) -> None:
        """A call's input is ready. If the queue is full, the oldest that waits is dropped."""
        if self.busy_since is None:
            self.busy_since = self._chip.env.now
            self._chip.env.process(self._serve(arrival))
            return
        self._waiting.append(arrival)
        if len(self._waiting) > self.network.queue:
            self.drops.append(self._waiting.popleft())

    def offer_every(self, period_cycles: float) -> Process:
        """Frames that come from outside the model."""
        for tick in self._chip.ticks(period_cycles):
            yield tick
            self.offer(self._chip.env.now)

    def _serve(self, arrival: float) -> Process:
        env = self._chip.env
        yield from self._call(Inference(arrival, env.now))
        while self._waiting:
            yield from self._call(Inference(self._waiting.popleft(), env.now))
        self.busy_since = None

    def _call(self, inference: Inference) -> Process:
        for phase in self.network.phases:
            if isinstance(phase, ArmWork):
                self._chip.cores.release(self._claim)
                yield from self._on_arm(phase, inference)
            else:
                yield from self._on_c7x(phase, inference)
        self._chip.cores.release(self._claim)
        inference.end = self._chip.env.now
        self.inferences.append(inference)

    def _on_arm(self, work: ArmWork, inference: Inference) -> Process:
        chip = self._chip
        if not work.cycles:
            return
        start = chip.env.now
        threads = min(work.threads, chip.arm_cores)
        top_pace = 1 / self.network.slowdown
        yield chip.sharing.run(Activity(work.cycles, work.ddr_bytes / work.cycles, threads, top_pace=top_pace))
        inference.arm_cycles += chip.env.now - start
        chip.ddr_bytes["arm"] += work.ddr_bytes

    def _on_c7x(self, stretch: Stretch, inference: Inference) -> Process:
        cores = self._chip.cores
        index = 0
        while index < len(stretch.layers):
            if not self._claim.held:
                yield from cores.acquire(self._claim)
            elif cores.is_outranked(self._claim):
                yield from self._give_way(stretch.layers[index].live_l3_bytes, inference)
            last = index if cores.is_outranked(self._claim) else len(stretch.layers) - 1
            index = yield from self._run_layers(stretch, index, last, inference)

    def _give_way(self, live_bytes: int, inference: Inference) -> Process:
        """What is live in L3 goes to DDR, and comes back when the cores do."""
        chip = self._chip
        self.preemptions += 1
        save = context_move("ddr_write", live_bytes, len(self.network.cores), chip.rates)
        restore = context_move("ddr_read", live_bytes, len(self.network.cores), chip.rates)
        inference.context_bus_cycles += save.bus_cycles + restore.bus_cycles
        yield from self._run_layers(save, 0, 0, inference)
        chip.cores.release(self._claim)
        yield from chip.cores.acquire(self._claim)
        yield from self._run_layers(restore, 0, 0, inference)

    def _run_layers(self, stretch: Stretch, first: int, last: int, inference: Inference) -> Progress:
        chip = self._chip
        if not stretch.cycles:
            return last + 1
        start = chip.env.now
        following = yield from self._executor.run(stretch, first, last)
        busy_cycles = chip.env.now - start
        inference.core_cycles += busy_cycles
        for core in self.network.cores:
            chip.core_busy_cycles[core] += busy_cycles
        chip.ddr_bytes["c7x"] += stretch.bytes_before[following] - stretch.bytes_before[first]
        return following
