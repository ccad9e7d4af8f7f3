"""One layer on one core: DMA in, compute and DMA out, with two buffers between each and the next."""

from functools import partial
from typing import NamedTuple

from c7xsim.cost.schedule import BUFFERS
from c7xsim.engine.clock import Event, Process, Then, resume
from c7xsim.engine.fabric import Fabric, Flow
from c7xsim.engine.jobs import Job, Transfer


class Intervals(NamedTuple):
    """When each piece of some work began and ended, in cycles."""

    starts: list[float]
    ends: list[float]


class Stage:
    """One stage of the pipeline, and when it worked on each block."""

    def __init__(self) -> None:
        self.times = Intervals([], [])
        self.blocks_done = 0
        self.next_block_done = Event()

    def record(self, start: float, end: float) -> None:
        """Note that the stage has just finished a block, and wake the stages that wait for it."""
        self.times.starts.append(start)
        self.times.ends.append(end)
        self.blocks_done += 1
        done, self.next_block_done = self.next_block_done, Event()
        done.succeed()


class Pipeline:
    """Runs a job on one core, and records when each stage worked."""

    def __init__(self, fabric: Fabric, core: int, job: Job) -> None:
        self._clock = fabric.clock
        self._fabric = fabric
        self._core = core
        self._job = job
        self.prologue = Intervals([], [])
        self.dma_in = Stage()
        self.compute = Stage()
        self.dma_out = Stage()
        self.ddr_load_cycles = 0.0  # the time that DMA in spent reading DDR
        self.drained = 0.0  # when the last block was out

    def start(self, on_end: Then = lambda: None) -> None:
        """Start the layer, and call `on_end` once it has closed."""
        self._fabric.after(self._job.setup_cycles, partial(resume, self._run(on_end)))

    def _run(self, on_end: Then) -> Process:
        clock, job = self._clock, self._job
        for transfer in job.prologue:
            self.prologue.starts.append(clock.now)
            yield self._move(transfer)
            self.prologue.ends.append(clock.now)
        resume(self._load_blocks())
        if job.block.store:
            resume(self._compute_blocks())
            yield from self._store_blocks(job.block.store)
        else:
            yield from self._compute_blocks()
        self.drained = clock.now
        clock.after(job.finish_cycles, on_end)

    def _load_blocks(self) -> Process:
        clock = self._clock
        for index in range(self._job.blocks):
            if self.compute.blocks_done <= index - BUFFERS:
                yield self.compute.next_block_done
            start = clock.now
            for transfer in self._job.block.loads:
                before = clock.now
                yield self._move(transfer)
                if transfer.route != "l3_read":
                    self.ddr_load_cycles += clock.now - before
            self.dma_in.record(start, clock.now)

    def _compute_blocks(self) -> Process:
        clock, block = self._clock, self._job.block
        for index in range(self._job.blocks):
            if self.dma_in.blocks_done <= index:
                yield self.dma_in.next_block_done
            if block.store and self.dma_out.blocks_done <= index - BUFFERS:
                yield self.dma_out.next_block_done
            start = clock.now
            if block.result is None:
                yield self._kernel()
            elif block.waits_for_stores:
                yield self._kernel()
                yield self._move(block.result)
            else:
                stored = self._move(block.result)
                yield self._kernel()
                yield stored
            self.compute.record(start, clock.now)

    def _store_blocks(self, store: Transfer) -> Process:
        for index in range(self._job.blocks):
            if self.compute.blocks_done <= index:
                yield self.compute.next_block_done
            start = self._clock.now
            yield self._move(store)
            self.dma_out.record(start, self._clock.now)

    def _kernel(self) -> Event:
        done = Event()
        self._fabric.after(self._job.block.kernel_cycles, done.succeed)
        return done

    def _move(self, transfer: Transfer) -> Event:
        done = Event()
        self._fabric.follow_with(Flow((self._core, transfer.route), left=transfer.link_bytes), done.succeed)
        return done
