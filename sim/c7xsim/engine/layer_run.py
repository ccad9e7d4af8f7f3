"""Simulate one layer, skipping over identical blocks once its pipeline is steady.

A layer starts and ends with an empty pipeline, so it runs the same wherever it stands in the network.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import simpy

from c7xsim.engine.fabric import Fabric, Rates
from c7xsim.engine.jobs import Job, Transfer
from c7xsim.engine.pipeline import Interval, Pipeline

Track = Literal["overhead", "dma_in", "compute", "dma_out"]
_FIRST_SAMPLE = 8  # blocks of a long run that are simulated before its period is trusted
_LARGEST_SAMPLE = 2048  # a pipeline that has not settled by then is taken at its mean pace
_LOOKAHEAD = 3  # the last blocks of a run already feel what follows it
_STEADY = 0.002


class Span(NamedTuple):
    track: Track
    start: float  # cycles from the layer's start
    end: float
    blocks: int = 0  # more than one for a run that was skipped over
    ddr_read_bytes: float = 0
    ddr_write_bytes: float = 0


@dataclass(frozen=True)
class LayerRun:
    """Spans are one core's; the cores of a job run in step. Bytes are all cores'."""

    cycles: float
    compute_cycles: float
    ddr_wait_cycles: float
    on_chip_wait_cycles: float
    ddr_read_bytes: float
    ddr_write_bytes: float
    spans: tuple[Span, ...]


class _Skip(NamedTuple):
    blocks: int
    period: float  # cycles for each block


@lru_cache(maxsize=2048)
def run_layer(job: Job, rates: Rates, exact: bool = False) -> LayerRun:
    sample = max(job.repeats, default=0) if exact else _FIRST_SAMPLE
    while True:
        # An even number is skipped, since two buffers can make the pipeline repeat only every second block.
        repeats = [count if count <= sample + 2 else sample + (count - sample) % 2 for count in job.repeats]
        env = simpy.Environment()
        fabric = Fabric(env, rates)
        pipelines = [Pipeline(env, fabric, core, job, repeats) for core in range(job.cores)]
        for pipeline in pipelines:
            env.process(pipeline.run())
        env.run()
        skips = _skips(pipelines[0], job.repeats, repeats)
        if skips is not None:
            return _summary(job, pipelines[0], skips, env.now)
        sample *= 4


def _skips(pipeline: Pipeline, wanted: Sequence[int], simulated: Sequence[int]) -> dict[int, _Skip] | None:
    """By the block before which they go. None unless all three stages of each shortened run keep the same pace."""
    skips = {}
    for count, done, end in zip(wanted, simulated, accumulate(simulated), strict=True):
        if count > done:
            pivot = end - _LOOKAHEAD
            stages = (pipeline.computes, pipeline.loads, pipeline.stores)
            window = done // 4 * 2 if done >= _LARGEST_SAMPLE else 2
            periods = [(stage[pivot][1] - stage[pivot - window][1]) / window for stage in stages if stage]
            if max(periods) - min(periods) > _STEADY * periods[0] and done < _LARGEST_SAMPLE:
                return None
            skips[pivot] = _Skip(count - done, periods[0])
    return skips


def _summary(job: Job, pipeline: Pipeline, skips: dict[int, _Skip], simulated_cycles: float) -> LayerRun:
    skipped_cycles = sum(skip.blocks * skip.period for skip in skips.values())
    spans = [Span("overhead", 0, job.setup_cycles)]
    waits = [0.0, 0.0]
    for transfer, (start, end) in zip(job.prologue, pipeline.prologue, strict=True):
        spans.append(_span("dma_in", (start, end), [transfer], 0))
        waits[transfer.route == "l3_read"] += end - start
    spans += _block_spans(pipeline, skips)
    for index, wait in enumerate(pipeline.waits):
        repeated = skips[index].blocks / 2 if index in skips else 0
        for kind in (0, 1):
            waits[kind] += wait[kind] + repeated * (wait[kind] + pipeline.waits[index - 1][kind])
    if pipeline.computes:
        waits[0] += pipeline.drained - pipeline.computes[-1][1]
    spans.append(Span("overhead", pipeline.drained + skipped_cycles, simulated_cycles + skipped_cycles))
    return LayerRun(
        cycles=simulated_cycles + skipped_cycles,
        compute_cycles=sum(block.compute_cycles * count for block, count in zip(job.blocks, job.repeats, strict=True)),
        ddr_wait_cycles=waits[0],
        on_chip_wait_cycles=waits[1],
        ddr_read_bytes=job.cores * sum(span.ddr_read_bytes for span in spans),
        ddr_write_bytes=job.cores * sum(span.ddr_write_bytes for span in spans),
        spans=tuple(spans),
    )


def _block_spans(pipeline: Pipeline, skips: dict[int, _Skip]) -> Iterator[Span]:
    shift = 0.0
    for index, block in enumerate(pipeline.blocks):
        stages: list[tuple[Track, Interval, Sequence[Transfer]]] = [
            ("dma_in", pipeline.loads[index], block.loads),
            ("compute", pipeline.computes[index], ()),
        ]
        if block.store:
            stages.append(("dma_out", pipeline.stores[index], [block.store]))
        if skip := skips.get(index):
            for track, (start, end), transfers in stages:
                last_end = min(end - skip.period, start) + skip.blocks * skip.period
                yield _span(track, (start + shift, last_end + shift), transfers, skip.blocks)
            shift += skip.blocks * skip.period
        for track, (start, end), transfers in stages:
            yield _span(track, (start + shift, end + shift), transfers, 1)


def _span(track: Track, interval: Interval, transfers: Sequence[Transfer], blocks: int) -> Span:
    read = written = 0.0
    for transfer in transfers:
        read += transfer.bytes * (transfer.route == "ddr_read")
        written += transfer.bytes * (transfer.route == "ddr_write")
    return Span(track, *interval, blocks, read * (blocks or 1), written * (blocks or 1))
