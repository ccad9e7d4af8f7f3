"""One layer on one core: DMA in, compute and DMA out, with two buffers between each and the next."""

from collections.abc import Generator, Sequence
from typing import Any

import simpy

from c7xsim.engine.fabric import Fabric
from c7xsim.engine.jobs import Job, TimedBlock, Transfer

Process = Generator[simpy.Event, Any, None]
Interval = tuple[float, float]
_BUFFERS = 2


class Pipeline:
    """Runs a job, and keeps the times of all that happened."""

    def __init__(self, env: simpy.Environment, fabric: Fabric, core: int, job: Job, repeats: Sequence[int]) -> None:
        self._env, self._fabric, self._core, self._job = env, fabric, core, job
        self.blocks: list[TimedBlock] = [
            block for block, count in zip(job.blocks, repeats, strict=True) for _ in range(count)
        ]
        self._loaded, self._computed, self._stored = ([env.event() for _ in self.blocks] for _ in range(3))
        self.prologue: list[Interval] = []
        self.loads: list[Interval] = []
        self.computes: list[Interval] = []
        self.stores: list[Interval] = []
        self._ddr_shares: list[float] = []  # of each load's time
        self.waits: list[tuple[float, float]] = []  # before each block: cycles waiting for DDR, and for on-chip moves
        self.drained = 0.0

    def run(self) -> Process:
        env, job = self._env, self._job
        yield env.timeout(job.setup_cycles)
        for transfer in job.prologue:
            start = env.now
            yield self._move(transfer)
            self.prologue.append((start, env.now))
        env.process(self._dma_in())
        writer = env.process(self._dma_out()) if self.blocks and self.blocks[0].store else None
        yield from self._compute(1 if job.stores_directly else _BUFFERS, writer is not None)
        if writer:
            yield writer
        self.drained = env.now
        yield env.timeout(job.finish_cycles)

    def _dma_in(self) -> Process:
        env = self._env
        for index, block in enumerate(self.blocks):
            if index >= _BUFFERS:
                yield self._computed[index - _BUFFERS]
            start, on_ddr = env.now, 0.0
            yield env.timeout(self._job.trigger_cycles)
            moving = env.now
            for transfer in block.loads:
                before = env.now
                yield self._move(transfer)
                on_ddr += (env.now - before) * (transfer.route != "l3_read")
            self._ddr_shares.append(on_ddr / (env.now - moving) if on_ddr else 0)
            self.loads.append((start, env.now))
            self._loaded[index].succeed()

    def _compute(self, output_buffers: int, stores: bool) -> Process:
        env = self._env
        for index, block in enumerate(self.blocks):
            ready = env.now
            yield self._loaded[index]
            starved = env.now - ready
            if stores and index >= output_buffers:
                yield self._stored[index - output_buffers]
            start, on_chip = env.now, starved * (1 - self._ddr_shares[index])
            self.waits.append((start - ready - on_chip, on_chip))
            yield env.timeout(block.compute_cycles)
            self.computes.append((start, env.now))
            self._computed[index].succeed()

    def _dma_out(self) -> Process:
        env = self._env
        for index, block in enumerate(self.blocks):
            yield self._computed[index]
            start = env.now
            yield env.timeout(self._job.trigger_cycles)
            if block.store:
                yield self._move(block.store)
            self.stores.append((start, env.now))
            self._stored[index].succeed()

    def _move(self, transfer: Transfer) -> simpy.Event:
        return self._fabric.transfer(self._core, transfer.route, transfer.link_bytes)
