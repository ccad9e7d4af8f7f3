"""The times that a layer's pipeline kept, and the spans that reports draw from them."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from c7xsim.cost.transfers import DDR_ROUTES
from c7xsim.engine.jobs import Job, Transfer
from c7xsim.engine.pipeline import Times

Track = Literal["overhead", "dma_in", "compute", "dma_out"]


class Span(Struct, frozen=True):
    """A stretch of one track, in cycles from the layer's start."""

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


class Log(Struct, frozen=True):
    """One core's, of the blocks that were simulated."""

    job: Job
    prologue: Times
    loads: Times
    computes: Times
    stores: Times
    drained: float
    skip: Skip

    def spans(self) -> Iterator[Span]:
        """With the skipped blocks put back in, as one span on each track."""
        job, block = self.job, self.job.block
        yield Span("overhead", 0, job.setup_cycles, job.setup_cycles)
        for transfer, start, end in zip(job.prologue, *self.prologue, strict=True):
            yield Span("dma_in", start, end, end - start, 0, *_ddr_bytes([transfer], 1))
        if block.loads:
            yield from self._block_spans("dma_in", self.loads, block.loads)
        kernel_ends = [start + block.kernel_cycles for start in self.computes.starts]
        yield from self._block_spans("compute", Times(self.computes.starts, kernel_ends), ())
        if block.store:
            yield from self._block_spans("dma_out", self.stores, [block.store])
        drained = self.drained + self.skip.cycles
        yield Span("overhead", drained, drained + job.finish_cycles, job.finish_cycles)

    def _block_spans(self, track: Track, times: Times, moved: Sequence[Transfer]) -> Iterator[Span]:
        skip = self.skip
        lengths = [end - start for start, end in zip(*times, strict=True)]
        shift = 0.0
        for index, (start, end) in enumerate(zip(*times, strict=True)):
            if skip.blocks and index == skip.sampled.stop:
                last_end = times.ends[index - 1] + skip.cycles
                busy_cycles = skip.of_skipped(lengths)
                yield Span(track, start, last_end, busy_cycles, skip.blocks, *_ddr_bytes(moved, skip.blocks))
                shift = skip.cycles
            yield Span(track, start + shift, end + shift, lengths[index], 1, *_ddr_bytes(moved, 1))


def _ddr_bytes(transfers: Sequence[Transfer], count: int) -> tuple[float, float]:
    """Read, and written."""
    read = written = 0.0
    for transfer in transfers:
        if transfer.route == "ddr_write":
            written += transfer.bytes * count
        elif transfer.route in DDR_ROUTES:
            read += transfer.bytes * count
    return read, written
