"""The record of a layer's pipeline, and the spans that reports draw from it."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from c7xsim.engine.jobs import Job, Transfer, ddr_bytes
from c7xsim.engine.pipeline import Intervals

Track = Literal["overhead", "dma_in", "compute", "dma_out"]


class Span(Struct, frozen=True):
    """An interval of work on one track, in cycles from the layer's start."""

    track: Track
    start: float
    end: float
    busy_cycles: float  # less than its length where it stands for many blocks, with waits between them
    blocks: int = 0
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0


class Skip(Struct, frozen=True):
    """Blocks that were not simulated. They repeat the `sampled` ones, and would come right after those."""

    blocks: int = 0
    sampled: range = range(0)
    block_cycles: float = 0

    @property
    def cycles(self) -> float:
        """The time that the skipped blocks take."""
        return self.blocks * self.block_cycles

    def total(self, by_block: Sequence[float]) -> float:
        """Sum a quantity over all blocks, given its value for each simulated block."""
        return sum(by_block) + self.of_skipped(by_block)

    def of_skipped(self, by_block: Sequence[float]) -> float:
        """Sum a quantity over the skipped blocks, given its value for each simulated block."""
        if not self.blocks:
            return 0
        return sum(by_block[self.sampled.start : self.sampled.stop]) * self.blocks / len(self.sampled)


class Log(Struct, frozen=True):
    """When one core loaded, computed and stored each simulated block."""

    job: Job
    prologue: Intervals
    loads: Intervals
    computes: Intervals
    stores: Intervals
    drained: float
    skip: Skip

    def spans(self) -> Iterator[Span]:
        """Yield the spans of every track. The skipped blocks are one span on each."""
        job, block = self.job, self.job.block
        yield Span("overhead", 0, job.setup_cycles, job.setup_cycles)
        for transfer, start, end in zip(job.prologue, *self.prologue, strict=True):
            yield Span("dma_in", start, end, end - start, 0, *ddr_bytes([(transfer, 1)]))
        if block.loads:
            yield from self._block_spans("dma_in", self.loads, block.loads)
        kernel_ends = [start + block.kernel_cycles for start in self.computes.starts]
        yield from self._block_spans("compute", Intervals(self.computes.starts, kernel_ends), ())
        if block.store:
            yield from self._block_spans("dma_out", self.stores, [block.store])
        drained = self.drained + self.skip.cycles
        yield Span("overhead", drained, drained + job.finish_cycles, job.finish_cycles)

    def _block_spans(self, track: Track, times: Intervals, moved: Sequence[Transfer]) -> Iterator[Span]:
        skip = self.skip
        lengths = [end - start for start, end in zip(*times, strict=True)]
        block_bytes = ddr_bytes((transfer, 1) for transfer in moved)
        shift = 0.0
        for index, (start, end) in enumerate(zip(*times, strict=True)):
            if skip.blocks and index == skip.sampled.stop:
                last_end = times.ends[index - 1] + skip.cycles
                busy_cycles = skip.of_skipped(lengths)
                skipped_bytes = ddr_bytes((transfer, skip.blocks) for transfer in moved)
                yield Span(track, start, last_end, busy_cycles, skip.blocks, *skipped_bytes)
                shift = skip.cycles
            yield Span(track, start + shift, end + shift, lengths[index], 1, *block_bytes)
