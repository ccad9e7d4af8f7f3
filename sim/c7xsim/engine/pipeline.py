"""One layer on one core: DMA in, compute and DMA out, with two buffers between each and the next.

Each stage is a process that yields one activity after another. The end of an activity is an event: the process goes
on, and the links are shared out again. The cores that share a layer run in step, so one stands for all.
"""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from c7xsim.cost.schedule import BUFFERS
from c7xsim.cost.transfers import DDR_ROUTES, Rates
from c7xsim.engine.fabric import Activity, fair_rates
from c7xsim.engine.jobs import Job

Process = Iterator[tuple[Activity, float]]  # each activity, with its bytes or its cycles
_WAIT: tuple[Activity, float] = ("wait", inf)
_NEGLIGIBLE = 1e-6  # an activity with less than this left has ended


class Intervals(NamedTuple):
    """When each piece of some work began and ended, in cycles."""

    starts: list[float]
    ends: list[float]


class Stage:
    """One stage of the pipeline: what it is doing, and when it worked on each block."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.activity, self.left = _WAIT
        self.rate = 1.0
        self.times = Intervals([], [])
        self.blocks_done = 0

    def record(self, start: float, end: float) -> None:
        """Note that the stage has just finished a block."""
        self.times.starts.append(start)
        self.times.ends.append(end)
        self.blocks_done += 1


class Pipeline:
    """Runs a job from its set-up until its last block is out, and records when each stage worked."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.now = 0.0
        self.prologue = Intervals([], [])
        self.ddr_load_cycles = 0.0  # the time that DMA in spent reading DDR
        self.dma_in = Stage(self._load_blocks())
        self.compute = Stage(self._compute_blocks())
        self.dma_out = Stage(self._store_blocks())
        self.stages = self.dma_in, self.compute, self.dma_out
        self.dma_in.activity, self.dma_in.left = "delay", job.setup_cycles

    @property
    def uses_ddr(self) -> bool:
        """Whether a transfer to or from DDR is under way."""
        return any(stage.activity in DDR_ROUTES for stage in self.stages)

    def run(self, rates: Rates) -> None:
        """Run to the end, on links that nothing else uses."""
        while (cycles := self.share_links(rates)) < inf:
            self.advance(cycles)

    def share_links(self, rates: Rates) -> float:
        """Give each stage its rate. Return the cycles until the next event, or infinity if the last block is out."""
        dma_in, compute, dma_out = self.stages
        activities = dma_in.activity, compute.activity, dma_out.activity
        dma_in.rate, compute.rate, dma_out.rate = fair_rates(activities, rates)
        return min(dma_in.left / dma_in.rate, compute.left / compute.rate, dma_out.left / dma_out.rate)

    def advance(self, cycles: float) -> None:
        """Let time pass, at most until the next event. Stages that end an activity go on, and may free the others."""
        self.now += cycles
        for stage in self.stages:
            stage.left -= stage.rate * cycles
            if stage.left < _NEGLIGIBLE:
                stage.activity, stage.left = next(stage.process, _WAIT)
        for stage in self.stages:
            if stage.left == inf:
                stage.activity, stage.left = next(stage.process, _WAIT)

    def _load_blocks(self) -> Process:
        job = self.job
        for transfer in job.prologue:
            self.prologue.starts.append(self.now)
            yield transfer.route, transfer.link_bytes
            self.prologue.ends.append(self.now)
        for index in range(job.blocks):
            while self.compute.blocks_done <= index - BUFFERS:
                yield _WAIT
            start = self.now
            for transfer in job.block.loads:
                before = self.now
                yield transfer.route, transfer.link_bytes
                if transfer.route != "l3_read":
                    self.ddr_load_cycles += self.now - before
            if not job.block.loads:
                yield "delay", 0  # a block that is ready at once is still an event for the kernel
            self.dma_in.record(start, self.now)

    def _compute_blocks(self) -> Process:
        block = self.job.block
        result = block.result
        for index in range(self.job.blocks):
            while self.dma_in.blocks_done <= index:
                yield _WAIT
            while block.store and self.dma_out.blocks_done <= index - BUFFERS:
                yield _WAIT
            start = self.now
            if result is None:
                yield "delay", block.kernel_cycles
            elif block.waits_for_stores:
                yield "delay", block.kernel_cycles
                yield result.route, result.link_bytes
            else:  # The stores overlap the kernel, so the longer of the two ends the block.
                yield result.route, result.link_bytes
                if self.now < start + block.kernel_cycles:
                    yield "delay", start + block.kernel_cycles - self.now
            self.compute.record(start, self.now)

    def _store_blocks(self) -> Process:
        store = self.job.block.store
        if store is None:
            return
        for index in range(self.job.blocks):
            while self.compute.blocks_done <= index:
                yield _WAIT
            start = self.now
            yield store.route, store.link_bytes
            self.dma_out.record(start, self.now)
