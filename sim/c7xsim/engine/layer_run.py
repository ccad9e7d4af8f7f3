"""Simulate one layer, skipping over blocks once its pipeline is steady.

A layer starts and ends with an empty pipeline, so it runs the same wherever it stands in the network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

import simpy

from c7xsim.cost.transfers import DDR_ROUTES, Rates
from c7xsim.engine.fabric import Fabric
from c7xsim.engine.jobs import Job, Transfer
from c7xsim.engine.pipeline import Interval, Pipeline

Track = Literal["overhead", "dma_in", "compute", "dma_out"]
_FIRST_SAMPLE = 7  # blocks that are simulated before the pipeline's pace is trusted
_LARGEST_SAMPLE = 1792  # a pipeline that has not settled by then is taken at its mean pace
_LOOKAHEAD = 3  # the last blocks already feel that no more follow
_STEADY = 0.002  # the most by which the stages' paces may differ


class Span(NamedTuple):
    """A stretch of one track, in cycles from the layer's start."""

    track: Track
    start: float
    end: float
    busy_cycles: float  # less than its length where it stands for many blocks, with waits between them
    blocks: int = 0
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0


class Skip(NamedTuple):
    """Blocks that were not simulated. They repeat the `sampled` ones, and would come right after those."""

    blocks: int = 0
    sampled: range = range(0)
    block_cycles: float = 0

    @property
    def cycles(self) -> float:
        """The time that they take."""
        return self.blocks * self.block_cycles

    def total(self, by_block: Sequence[float]) -> float:
        """A sum over the simulated blocks, and the skipped ones."""
        return sum(by_block) + self.of_skipped(by_block)

    def of_skipped(self, by_block: Sequence[float]) -> float:
        """A sum over the skipped blocks alone."""
        if not self.blocks:
            return 0
        return sum(by_block[self.sampled.start : self.sampled.stop]) * self.blocks / len(self.sampled)


@dataclass(frozen=True)
class LayerRun:
    """Cycles and spans are one core's; the cores of a job run in step. Bytes are all cores'."""

    cycles: float
    compute_cycles: float
    ddr_wait_cycles: float
    on_chip_wait_cycles: float
    ddr_read_bytes: float
    ddr_write_bytes: float
    log: "Log"

    @property
    def spans(self) -> tuple[Span, ...]:
        """What each track did, and when."""
        return tuple(self.log.spans())


class Log(NamedTuple):
    """The times that one core's pipeline kept."""

    job: Job
    prologue: Sequence[Interval]
    loads: Sequence[Interval]
    computes: Sequence[Interval]
    stores: Sequence[Interval]
    drained: float
    skip: Skip

    def spans(self) -> Iterator[Span]:
        """With the skipped blocks put back in, as one span on each track."""
        job, block = self.job, self.job.block
        yield Span("overhead", 0, job.setup_cycles, job.setup_cycles)
        for transfer, (start, end) in zip(job.prologue, self.prologue, strict=True):
            yield Span("dma_in", start, end, end - start, 0, *_ddr_bytes([transfer], 1))
        if block.loads:
            yield from self._block_spans("dma_in", self.loads, block.loads)
        kernels = [Interval(start, start + block.kernel_cycles) for start, _ in self.computes]
        yield from self._block_spans("compute", kernels, ())
        if block.store:
            yield from self._block_spans("dma_out", self.stores, [block.store])
        drained = self.drained + self.skip.cycles
        yield Span("overhead", drained, drained + job.finish_cycles, job.finish_cycles)

    def _block_spans(self, track: Track, intervals: Sequence[Interval], moved: Sequence[Transfer]) -> Iterator[Span]:
        skip = self.skip
        shift = 0.0
        for index, (start, end) in enumerate(intervals):
            if skip.blocks and index == skip.sampled.stop:
                busy_cycles = skip.of_skipped([each.end - each.start for each in intervals])
                last_end = intervals[index - 1].end + skip.cycles
                yield Span(track, start, last_end, busy_cycles, skip.blocks, *_ddr_bytes(moved, skip.blocks))
                shift = skip.cycles
            yield Span(track, start + shift, end + shift, end - start, 1, *_ddr_bytes(moved, 1))


@lru_cache(maxsize=2048)
def run_layer(job: Job, rates: Rates, exact: bool = False) -> LayerRun:
    """With `exact`, every block is simulated."""
    sample = job.blocks if exact else _FIRST_SAMPLE
    while True:
        # An even number is skipped, since two buffers can make the pipeline repeat only every second block.
        skipped = max(0, job.blocks - sample) // 2 * 2
        pipeline = _simulated(job._replace(blocks=job.blocks - skipped), rates)
        skip = _steady_skip(pipeline, skipped) if skipped else Skip()
        if skip is not None:
            return _summary(job, pipeline, skip)
        sample *= 2


def _simulated(job: Job, rates: Rates) -> Pipeline:
    """The first core's pipeline, once all have run."""
    env = simpy.Environment()
    fabric = Fabric(env, rates)
    pipelines = [Pipeline(env, fabric, core, job) for core in range(job.cores)]
    for pipeline in pipelines:
        env.process(pipeline.run())
    env.run()
    return pipelines[0]


def _steady_skip(pipeline: Pipeline, blocks: int) -> Skip | None:
    """None unless all stages keep the same pace."""
    simulated = len(pipeline.compute.intervals)
    gives_up = simulated >= _LARGEST_SAMPLE
    window = simulated // 4 * 2 if gives_up else 2
    last = simulated - _LOOKAHEAD
    paces = []
    for stage in (pipeline.compute, pipeline.dma_in, pipeline.dma_out):
        if stage.intervals:
            paces.append((stage.intervals[last].end - stage.intervals[last - window].end) / window)
    if max(paces) - min(paces) > _STEADY * paces[0] and not gives_up:
        return None
    return Skip(blocks, range(last + 1 - window, last + 1), paces[0])


def _summary(job: Job, pipeline: Pipeline, skip: Skip) -> LayerRun:
    loads, computes = pipeline.dma_in.intervals, pipeline.compute.intervals
    cycles = pipeline.drained + skip.cycles + job.finish_cycles
    compute_cycles = job.blocks * job.block.kernel_cycles
    ddr_wait_cycles = _ddr_wait_cycles(job, pipeline, skip)
    working_cycles = cycles - job.setup_cycles - job.finish_cycles

    read_bytes = write_bytes = 0.0
    for transfer, count in job.transfers():
        read, written = _ddr_bytes([transfer], count * job.cores)
        read_bytes += read
        write_bytes += written
    return LayerRun(
        cycles=cycles,
        compute_cycles=compute_cycles,
        ddr_wait_cycles=ddr_wait_cycles,
        on_chip_wait_cycles=max(0.0, working_cycles - compute_cycles - ddr_wait_cycles),
        ddr_read_bytes=read_bytes,
        ddr_write_bytes=write_bytes,
        log=Log(job, pipeline.prologue, loads, computes, pipeline.dma_out.intervals, pipeline.drained, skip),
    )


def _ddr_wait_cycles(job: Job, pipeline: Pipeline, skip: Skip) -> float:
    """The kernel stands idle for DDR in the prologue, before each block, and while the last block drains."""
    cycles = 0.0
    ready = job.setup_cycles
    for transfer, interval in zip(job.prologue, pipeline.prologue, strict=True):
        ready = interval.end
        if transfer.route in DDR_ROUTES:
            cycles += interval.end - interval.start

    loads = pipeline.dma_in.intervals
    ddr_share = 0.0  # of a wait for a load
    if pipeline.ddr_load_cycles:
        ddr_share = pipeline.ddr_load_cycles / sum(load.end - load.start for load in loads)
    waits = []
    for load, compute in zip(loads, pipeline.compute.intervals, strict=True):
        for_input = max(0.0, load.end - ready)
        for_output_buffer = compute.start - ready - for_input
        waits.append(for_input * ddr_share + for_output_buffer)
        ready = compute.end
    return cycles + skip.total(waits) + pipeline.drained - ready


def _ddr_bytes(transfers: Sequence[Transfer], count: int) -> tuple[float, float]:
    """Read, and written."""
    read = written = 0.0
    for transfer in transfers:
        if transfer.route == "ddr_write":
            written += transfer.bytes * count
        elif transfer.route in DDR_ROUTES:
            read += transfer.bytes * count
    return read, written
