"""What a layer costs however little it does."""

from c7xsim.compiler.program import Layer
from c7xsim.cost.schedule import Schedule
from c7xsim.graph import layer_kinds as kinds
from c7xsim.targets import performance
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device


def setup_cycles(layer: Layer, schedule: Schedule, frames: int, device: Device, release: Release) -> float:
    """Before its first transfer.

    Each of the stitched `frames` is assumed to need its own: TI quotes a gain of 30 to 50% from stitching, and with one
    set-up for all of them MobileNet would gain 150%.
    """
    timing = device.timing
    cycles = timing.layer_setup_cycles
    if layer.kind is kinds.CONCAT:
        cycles *= len(layer.inputs)  # as TI's estimator has it, and its board trace
    if schedule.blocks:
        cycles += timing.dma_start_cycles
    cycles += timing.layer_extra_cycles * performance.SHARE_OF_EXTRA_LAYER_COST.on(release)
    return frames * cycles


def finish_cycles(device: Device, fills_padding: bool, synchronises: bool) -> float:
    """After its last transfer."""
    timing = device.timing
    cycles = timing.layer_finish_cycles
    if fills_padding:
        cycles += timing.pad_fill_cycles
    if synchronises:
        cycles += timing.core_sync_cycles
    return cycles
