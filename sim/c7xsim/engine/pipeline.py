"""One layer on one core: DMA in, compute and DMA out, with two buffers between each and the next."""

from collections.abc import Generator
from typing import Any, NamedTuple

import simpy
from simpy import Timeout

from c7xsim.cost.schedule import BUFFERS
from c7xsim.engine.fabric import Fabric
from c7xsim.engine.jobs import Job, Transfer

Process = Generator[simpy.Event, Any, None]


class Intervals(NamedTuple):
    """When each piece of some work began and ended, in cycles."""

    starts: list[float]
    ends: list[float]


class Stage:
    """One stage of the pipeline, and when it worked on each block."""

    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._next_block_done: simpy.Event | None = None
        self.times = Intervals([], [])
        self.blocks_done = 0

    def record(self, start: float) -> None:
        """Note that the stage has just finished a block, and wake the stages that wait for it."""
        self.times.starts.append(start)
        self.times.ends.append(self._env.now)
        self.blocks_done += 1
        if self._next_block_done is not None:
            self._next_block_done.succeed()
            self._next_block_done = None

    def next_block_done(self) -> simpy.Event:
        """Return the event of this stage finishing its next block."""
        if self._next_block_done is None:
            self._next_block_done = simpy.Event(self._env)
        return self._next_block_done


class Pipeline:
    """Runs a job on one core, and records when each stage worked."""

    def __init__(self, env: simpy.Environment, fabric: Fabric, core: int, job: Job) -> None:
        self._env = env
        self._fabric = fabric
        self._core = core
        self._job = job
        self.prologue = Intervals([], [])
        self.dma_in = Stage(env)
        self.compute = Stage(env)
        self.dma_out = Stage(env)
        self.ddr_load_cycles = 0.0  # the time that DMA in spent reading DDR
        self.drained = 0.0  # when the last block was out

    def run(self) -> Process:
        """Run the whole layer as a SimPy process."""
        env, job = self._env, self._job
        yield Timeout(env, job.setup_cycles)
        for transfer in job.prologue:
            self.prologue.starts.append(env.now)
            yield self._move(transfer)
            self.prologue.ends.append(env.now)
        env.process(self._load_blocks())
        if job.block.store:
            env.process(self._compute_blocks())
            yield from self._store_blocks(job.block.store)
        else:
            yield from self._compute_blocks()
        self.drained = env.now
        yield Timeout(env, job.finish_cycles)

    def _load_blocks(self) -> Process:
        env = self._env
        for index in range(self._job.blocks):
            if self.compute.blocks_done <= index - BUFFERS:
                yield self.compute.next_block_done()
            start = env.now
            for transfer in self._job.block.loads:
                before = env.now
                yield self._move(transfer)
                if transfer.route != "l3_read":
                    self.ddr_load_cycles += env.now - before
            self.dma_in.record(start)

    def _compute_blocks(self) -> Process:
        env, block = self._env, self._job.block
        for index in range(self._job.blocks):
            if self.dma_in.blocks_done <= index:
                yield self.dma_in.next_block_done()
            if block.store and self.dma_out.blocks_done <= index - BUFFERS:
                yield self.dma_out.next_block_done()
            start = env.now
            if block.result is None:
                yield Timeout(env, block.kernel_cycles)
            elif block.waits_for_stores:
                yield Timeout(env, block.kernel_cycles)
                yield self._move(block.result)
            else:
                stored = self._move(block.result)
                yield Timeout(env, block.kernel_cycles)
                yield stored
            self.compute.record(start)

    def _store_blocks(self, store: Transfer) -> Process:
        for index in range(self._job.blocks):
            if self.compute.blocks_done <= index:
                yield self.compute.next_block_done()
            start = self._env.now
            yield self._move(store)
            self.dma_out.record(start)

    def _move(self, transfer: Transfer) -> simpy.Event:
        return self._fabric.transfer(self._core, transfer.route, transfer.link_bytes)
