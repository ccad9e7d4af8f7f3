"""A planned step with the device's constants applied: the time of each kernel call, the weight of each transfer."""

from typing import NamedTuple

from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Block, Move, Route, Step
from c7xsim.targets import performance
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device

_SYNC_CYCLES = 5000  # assumed: cores meet after every layer that they share


class Transfer(NamedTuple):
    route: Route
    bytes: float
    link_bytes: float  # with the bandwidth that part-used bursts waste


class TimedBlock(NamedTuple):
    loads: tuple[Transfer, ...]
    compute_cycles: float
    store: Transfer | None


class Job(NamedTuple):
    setup_cycles: float
    prologue: tuple[Transfer, ...]
    blocks: tuple[TimedBlock, ...]
    repeats: tuple[int, ...]  # of each block
    finish_cycles: float
    trigger_cycles: float = 0  # before each block's transfers
    stores_directly: bool = False
    cores: int = 1


def job_of(step: Step, device: Device, release: Release, replicas: int) -> Job:
    timing, schedule = device.timing, step.schedule
    # TI's estimator sets a Concat up once for each input.
    setup = timing.layer_setup_cycles * (len(step.layer.inputs) if step.layer.kind is kinds.CONCAT else 1)
    setup += timing.layer_extra_cycles * performance.LAYERS_COST_MORE.on(release) + timing.dma_start_cycles * bool(
        schedule.runs
    )
    return Job(
        setup_cycles=setup,
        prologue=tuple(_transfer(move, device) for move in schedule.prologue),
        blocks=tuple(_timed(run.block, device, step.layer.slowdown) for run in schedule.runs),
        repeats=tuple(run.repeats for run in schedule.runs),
        finish_cycles=timing.layer_finish_cycles
        + timing.pad_fill_cycles * step.fills_padding
        + _SYNC_CYCLES * step.synchronises,
        trigger_cycles=timing.dma_block_cycles,
        stores_directly=schedule.stores_directly,
        cores=step.part.cores * replicas,
    )


def _timed(block: Block, device: Device, slowdown: float) -> TimedBlock:
    timing = device.timing
    # The kernels' published cycles are for results that stay in L2. TIDL has them store to L3, which stalls them.
    kernel_cycles = block.call.cycles(device) * slowdown + block.result_bytes / timing.l3_store_bytes_per_cycle
    return TimedBlock(
        tuple(_transfer(move, device) for move in block.loads),
        kernel_cycles + block.call.calls(device) * timing.kernel_dispatch_cycles,
        _transfer(block.store, device) if block.store else None,
    )


def _transfer(move: Move, device: Device) -> Transfer:
    wasted_bytes = 0 if move.route == "l3_read" else move.rows * device.timing.ddr_row_bytes
    return Transfer(move.route, move.bytes, move.bytes + wasted_bytes)
