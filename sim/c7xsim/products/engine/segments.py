"""A network's call, divided into parts: work on the Arm, and segments of consecutive C7x layers."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby
from math import floor, log

from msgspec import Struct

from c7xsim.cost.transfers import DDR_ROUTES, Rates, Route
from c7xsim.engine.call import Task, Timeline
from c7xsim.engine.jobs import Job, Transfer
from c7xsim.engine.layer_run import run_layer
from c7xsim.planner.plan import Plan

_SEGMENTS_IN_A_CALL = 12
_SHORT_SEGMENT_CYCLES = 1_000_000  # A short call has fewer segments, since each costs a run the same.
_GRID_STEP = 2**0.5  # the ratio between the DDR slowdowns at which layers are simulated
_ARM_LAYER_THREADS = 2  # The Arm's rates were measured with two threads.


class ArmPart(Struct, frozen=True):
    """What the Arm does between two subgraphs, or at either end of a call."""

    cycles: float
    ddr_bytes: float
    threads: int


class C7xLayer(Struct, frozen=True):
    job: Job
    live_l3_bytes: int  # what must be saved if the network is pre-empted just before this layer


class Segment:
    """Consecutive C7x layers, and how their time grows as DDR slows. Every figure comes from the block-level engine."""

    def __init__(self, layers: Sequence[C7xLayer], rates: Rates) -> None:
        self.layers = layers
        self.cores = max(layer.job.cores for layer in layers)
        self._rates = rates
        runs = [run_layer(layer.job, rates) for layer in layers]
        # These running totals have an entry before each layer, and one after the last.
        self.cycles_before = list(accumulate((run.cycles for run in runs), initial=0.0))
        self.bytes_before = list(accumulate((run.ddr_read_bytes + run.ddr_write_bytes for run in runs), initial=0.0))
        self.cycles = self.cycles_before[-1]
        self._grid = {0: self.cycles}

    def cycles_at(self, ddr_slowdown: float) -> float:
        """Return the segment's cycles if every DDR transfer takes so many times as long."""
        if ddr_slowdown <= 1:
            return self.cycles
        point = floor(log(ddr_slowdown, _GRID_STEP))
        beyond = (ddr_slowdown / _GRID_STEP**point - 1) / (_GRID_STEP - 1)
        return (1 - beyond) * self._on_grid(point) + beyond * self._on_grid(point + 1)

    @cached_property
    def bus_cycles(self) -> float:
        """The time for which the segment's transfers, on all its cores, would fill DDR, part-used bursts included."""
        bus_bytes = 0.0
        for layer in self.layers:
            for route, link_bytes in _ddr_transfers(layer.job):
                factor = self._rates.ddr_write_factor if route == "ddr_write" else 1
                bus_bytes += layer.job.cores * link_bytes * factor
        return bus_bytes / self._rates.ddr

    @cached_property
    def transfer_cycles(self) -> float:
        """The time for which the segment has a DDR transfer under way, if nothing else uses DDR."""
        one_core_cycles = 0.0
        for layer in self.layers:
            for route, link_bytes in _ddr_transfers(layer.job):
                one_core_cycles += link_bytes / self._rates.alone(route)
        return max(one_core_cycles, self.bus_cycles)

    def _on_grid(self, point: int) -> float:
        if point not in self._grid:
            rates = self._rates.with_ddr_share(_GRID_STEP**-point)
            self._grid[point] = sum(run_layer(layer.job, rates).cycles for layer in self.layers)
        return self._grid[point]


CallPart = ArmPart | Segment


def parts_of(plan: Plan, timeline: Timeline, rates: Rates) -> list[CallPart]:
    """Divide one call, as the `invoke` timer sees it, into parts."""
    live_l3_bytes = _live_l3_bytes(plan)
    segment_cycles = max(timeline.cycles("c7x") / _SEGMENTS_IN_A_CALL, _SHORT_SEGMENT_CYCLES)
    tasks = [entry.task for entry in timeline.entries if entry.task.timer != "python"]
    parts: list[CallPart] = []
    for threads, group in groupby(tasks, _arm_threads):
        if threads:
            parts.append(_arm_part(list(group), threads))
        else:
            layers = [C7xLayer(task.job, live_l3_bytes[task.step or 0]) for task in group if task.job]
            parts += _segments(layers, segment_cycles, rates)
    return parts


@lru_cache(maxsize=1024)
def context_move(route: Route, size_bytes: int, cores: int, rates: Rates) -> Segment:
    """Return the segment in which each core saves its live L3 to DDR, or restores it."""
    job = Job(0, (Transfer(route, size_bytes, size_bytes),), 0, cores=cores)
    return Segment([C7xLayer(job, 0)], rates)


def _ddr_transfers(job: Job) -> Iterator[tuple[Route, float]]:
    """Yield the route of each of one core's DDR transfers, and all the bytes that it takes from the links."""
    for transfer, count in job.transfers():
        if transfer.route in DDR_ROUTES:
            yield transfer.route, transfer.link_bytes * count


def _arm_threads(task: Task) -> int:
    if task.job:
        return 0
    return 1 if task.step is None else _ARM_LAYER_THREADS


def _arm_part(tasks: Sequence[Task], threads: int) -> ArmPart:
    cycles = sum(task.arm_cycles for task in tasks)
    ddr_bytes = sum(task.arm_read_bytes + task.arm_write_bytes for task in tasks)
    return ArmPart(cycles, ddr_bytes, threads)


def _segments(layers: Iterable[C7xLayer], most_cycles: float, rates: Rates) -> list[Segment]:
    groups: list[list[C7xLayer]] = []
    cycles = 0.0
    for layer in layers:
        layer_cycles = run_layer(layer.job, rates).cycles
        if not groups or cycles + layer_cycles > most_cycles:
            groups.append([])
            cycles = 0.0
        groups[-1].append(layer)
        cycles += layer_cycles
    return [Segment(group, rates) for group in groups]


def _live_l3_bytes(plan: Plan) -> list[int]:
    """Return the bytes that are live in L3 before each step."""
    changes = [0] * (len(plan.steps) + 1)
    for buffer in plan.buffers.values():
        if buffer.memory == "l3":
            changes[buffer.first_step + 1] += buffer.size_bytes
            changes[buffer.last_step + 1] -= buffer.size_bytes
    return list(accumulate(changes))
