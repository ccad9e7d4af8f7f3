"""What one layer asks of one core: its set-up, its transfers and its kernel's work in blocks, and its closing."""

from typing import ClassVar, Literal, Protocol

from msgspec import Struct

from c7xsim.compiler.program import Layer
from c7xsim.compiler.target import Target
from c7xsim.cost.transfers import Move
from c7xsim.targets import kernels
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import HAS_EXTRA_CHANNEL_COST, SHARE_OF_EXTRA_LAYER_COST

BUFFERS = 2  # between two stages: one is filled while the other is emptied
Mode = Literal["resident", "streamed", "staged"]


class KernelWork(Protocol):
    """What a kernel computes for one layer, once that is cut into blocks."""

    on_mma: ClassVar[bool]

    @property
    def calls(self) -> int:
        """How often the kernel is called."""

    def cycles(self, device: Device) -> float:
        """Return the cycles of all the kernel's calls."""


class WeightPath(Struct, frozen=True):
    """How a layer's weights reach its kernel."""

    # resident: loaded whole before the first block.
    # streamed: a chunk at a time, while the chunk before is used; again from the source for every further pass.
    # staged: streamed, but kept whole in L3 for any further pass.
    mode: Mode
    memory: str = "L2"  # where the kernel reads them
    passes: int = 1
    source: str = "DDR"

    def __str__(self) -> str:
        times = "once" if self.passes == 1 else f"{self.passes} times"
        if self.mode == "resident":
            return f"{self.source} to {self.memory}, once"
        if self.mode == "staged":
            return "DDR through L3 and L2, once" if self.passes == 1 else f"DDR to L3 once, then through L2 {times}"
        return f"{self.source} through {self.memory}, {times}"


class Schedule(Struct, frozen=True):
    """A layer cut into blocks. Loads, work and results are the layer's totals. Every block takes an equal share."""

    blocks: int = 0
    work: KernelWork | None = None
    prologue: tuple[Move, ...] = ()  # done before the first block
    loads: tuple[Move, ...] = ()
    result_bytes: float = 0  # which the kernel stores to L3
    store: Move | None = None  # from there to DDR; None if L3 is where the output lives
    l2_bytes: int = 0
    l3_work_bytes: int = 0  # for weights, and for blocks on their way to DDR
    weights: WeightPath | None = None
    rereads_halo: bool = False  # L2 cannot keep the input rows that neighbouring blocks share
    extra_channels: int = 0  # output channels that each pay `channel_extra_cycles`

    @property
    def weights_path(self) -> str:
        """The path that the weights take, in words."""
        return str(self.weights) if self.weights else "none"


class Compute(Struct, frozen=True):
    """The compute stage of a whole layer."""

    kernel_cycles: float
    port_bytes: float  # what its stores take from the L3 port, counted in bytes that the DMA could have moved
    waits_for_stores: bool  # the kernel stands still while they pass


def compute_of(schedule: Schedule, device: Device) -> Compute:
    """Return the cost of the kernel's calls, of TIDL's work around them, and of its stores."""
    work, timing = schedule.work, device.timing
    assert work is not None, "A schedule with blocks has a kernel."
    cycles = work.cycles(device) + work.calls * timing.kernel_dispatch_cycles
    cycles += schedule.blocks * timing.dma_block_cycles
    store_rate = timing.l3_store_bytes_per_cycle if work.on_mma else timing.vector_store_bytes_per_cycle
    port_bytes = schedule.result_bytes * timing.l3_port_bytes_per_cycle / store_rate
    # An MMA that reads its weights from L3 has none to work on while its results hold the port.
    return Compute(cycles, port_bytes, work.on_mma and bool(device.mma.weights_from_l3))


def setup_cycles(layer: Layer, schedule: Schedule, frames: int, device: Device, release: Release) -> float:
    """Return the cycles before the layer's first transfer.

    Each of the stitched `frames` is assumed to need its own set-up: TI quotes a gain of 30 to 50% from stitching, and
    with one set-up for all of them MobileNet would gain 150%.
    """
    timing = device.timing
    cycles = timing.layer_setup_cycles
    if layer.kind.joins_inputs:
        cycles *= len(layer.inputs)  # as TI's estimator has it, and its board trace
    if schedule.blocks:
        cycles += timing.dma_start_cycles
    cycles += timing.layer_extra_cycles * SHARE_OF_EXTRA_LAYER_COST.on(release)
    return frames * cycles + schedule.extra_channels * timing.channel_extra_cycles


def pays_for_channels(layer: Layer, target: Target) -> bool:
    """Return whether each of the layer's output channels pays `channel_extra_cycles`.

    Published timings show that cost where TI's models are quantised with a scale for each channel. That may be its
    cause, but no timing states its scale type, so the option is not consulted.
    """
    is_affected = target.device.mma.asymmetric and target.flow == "osrt" and HAS_EXTRA_CHANNEL_COST.on(target.rules)
    return bool(is_affected) and layer.kernel is kernels.DENSE


def finish_cycles(device: Device, fills_padding: bool, synchronises: bool) -> float:
    """Return the cycles after a layer's last transfer."""
    timing = device.timing
    cycles = timing.layer_finish_cycles
    if fills_padding:
        cycles += timing.pad_fill_cycles
    if synchronises:
        cycles += timing.core_sync_cycles
    return cycles
