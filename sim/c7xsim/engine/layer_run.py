"""Simulate one layer, skipping over blocks once its pipeline is steady.

A layer starts and ends with an empty pipeline, so it runs the same wherever it stands in the network.
"""

from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.cost.schedule import BUFFERS
from c7xsim.cost.transfers import DDR_ROUTES, Rates
from c7xsim.engine.jobs import Job, ddr_bytes
from c7xsim.engine.log import Log, Skip, Span
from c7xsim.engine.pipeline import Pipeline

_LARGEST_SAMPLE = 1500  # blocks; a pipeline that has not settled by then is taken at its mean pace
_STEADY = 0.003  # the most by which the stages' paces may differ


class LayerRun(Struct, frozen=True):
    """A simulated layer. Its cores run in step, so cycles and spans describe one core. Bytes are summed over all."""

    cycles: float
    compute_cycles: float
    ddr_wait_cycles: float
    on_chip_wait_cycles: float
    ddr_read_bytes: float
    ddr_write_bytes: float
    log: Log

    @property
    def spans(self) -> tuple[Span, ...]:
        """What each track did, and when."""
        return tuple(self.log.spans())


@lru_cache(maxsize=512)
def run_layer(job: Job, rates: Rates, exact: bool = False) -> LayerRun:
    """Simulate a layer that has the links to itself. With `exact`, no block is skipped."""
    # DMA in runs this far ahead of the last stage. So many blocks fill the pipeline, and as many feel it drain.
    lead = 2 * BUFFERS if job.block.store else BUFFERS
    sample = job.blocks if exact else 2 * lead + 3
    core_rates = rates.for_one_of(job.cores)
    while True:
        # An even number is skipped, since two buffers can make the pipeline repeat only every second block.
        skipped = max(0, job.blocks - sample) // 2 * 2
        pipeline = Pipeline(replace(job, blocks=job.blocks - skipped))
        pipeline.run(core_rates)
        skip = _steady_skip(pipeline, skipped, lead) if skipped else Skip()
        if skip is not None:
            return _summary(job, pipeline, skip)
        sample *= 2


def _steady_skip(pipeline: Pipeline, blocks: int, lead: int) -> Skip | None:
    """Extrapolate over `blocks` more blocks, or return None if the stages do not yet keep the same pace."""
    simulated = pipeline.compute.blocks_done
    last = simulated - lead - 1
    window = max(2, last // 4 * 2)  # A long window averages out a slow beat between the stages.
    paces = []
    for stage in (pipeline.compute, pipeline.dma_in, pipeline.dma_out):
        if stage.blocks_done:
            paces.append((stage.times.ends[last] - stage.times.ends[last - window]) / window)
    if max(paces) - min(paces) > _STEADY * paces[0] and simulated < _LARGEST_SAMPLE:
        return None
    return Skip(blocks, range(last + 1 - window, last + 1), max(paces))


def _summary(job: Job, pipeline: Pipeline, skip: Skip) -> LayerRun:
    cycles = pipeline.now + skip.cycles + job.finish_cycles
    compute_cycles = job.blocks * job.block.kernel_cycles
    ddr_wait_cycles = _ddr_wait_cycles(job, pipeline, skip)
    working_cycles = cycles - job.setup_cycles - job.finish_cycles
    read_bytes, write_bytes = ddr_bytes(job.transfers(), job.cores)
    stages = pipeline.dma_in.times, pipeline.compute.times, pipeline.dma_out.times
    return LayerRun(
        cycles=cycles,
        compute_cycles=compute_cycles,
        ddr_wait_cycles=ddr_wait_cycles,
        on_chip_wait_cycles=max(0.0, working_cycles - compute_cycles - ddr_wait_cycles),
        ddr_read_bytes=read_bytes,
        ddr_write_bytes=write_bytes,
        log=Log(job, pipeline.prologue, *stages, pipeline.now, skip),
    )


def _ddr_wait_cycles(job: Job, pipeline: Pipeline, skip: Skip) -> float:
    """Return how long the kernel waits for DDR: in the prologue, before each block, and while the last drains."""
    cycles = 0.0
    ready = job.setup_cycles
    for transfer, start, end in zip(job.prologue, *pipeline.prologue, strict=True):
        ready = end
        if transfer.route in DDR_ROUTES:
            cycles += end - start

    loads = pipeline.dma_in.times
    ddr_share = 0.0  # the part of a wait for a load that is due to DDR
    if pipeline.ddr_load_cycles:
        ddr_share = pipeline.ddr_load_cycles / (sum(loads.ends) - sum(loads.starts))
    waits = []
    for loaded, start, end in zip(loads.ends, *pipeline.compute.times, strict=True):
        for_input = max(0.0, loaded - ready)
        for_output_buffer = start - ready - for_input
        waits.append(for_input * ddr_share + for_output_buffer)
        ready = end
    return cycles + skip.total(waits) + pipeline.now - ready
