"""The figures that describe a device. Each field here is a key of the device file and of --set."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple

from c7xsim.base.releases import Release
from c7xsim.base.units import KIB

STATUSES = ("documented", "derived", "fitted", "assumed", "given")


class Spec(NamedTuple):
    unit: str
    low: float
    high: float
    meaning: str
    whole: bool = False
    required: bool = True


class Figure(NamedTuple):
    value: float
    status: str  # "given" is the user's own
    source: str


def _figure(unit: str, low: float, high: float, meaning: str, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"spec": Spec(unit, low, high, meaning, required=default is MISSING)})


@dataclass(frozen=True)
class Core:
    clock_mhz: float = _figure("MHz", 10, 20_000, "C7x clock")
    count: int = _figure("cores", 1, 64, "C7x cores that have an MMA")
    vector_bits: int = _figure("bits", 64, 8192, "Vector width")


@dataclass(frozen=True)
class Mma:
    panel: int = _figure("elements", 4, 1024, "Side of the MMA's square panel at 8 bits")
    bias_in_weights: int = _figure("flag", 0, 1, "Bias is one more column of the weights")
    pads_in_memory: int = _figure("flag", 0, 1, "Column padding is stored, and computed over")
    depthwise_one_pass: int = _figure("flag", 0, 1, "Stride-1 depthwise takes one pass, not one for each kernel row")
    weights_from_l3: int = _figure("flag", 0, 1, "Kernels read weights from L3, not from L2")

    def panel_at(self, bits: int) -> int:
        return self.panel * 8 // bits


@dataclass(frozen=True)
class L2:
    size_kib: int = _figure("KiB", 16, 2**20, "L2 that TIDL takes on each core")


@dataclass(frozen=True)
class L3:
    size_kib: int = _figure("KiB", 0, 2**22, "L3 that TIDL takes on each core")
    reserved_kib: int = _figure("KiB", 0, 2**20, "Top of L3 that the compiler leaves unused")

    @property
    def usable_bytes(self) -> int:
        return max(0, self.size_kib - self.reserved_kib) * KIB


@dataclass(frozen=True)
class Ddr:
    mts: float = _figure("MT/s", 100, 100_000, "DDR transfer rate")
    bus_bits: int = _figure("bits", 8, 4096, "Width of all DDR interfaces together")

    @property
    def peak_gb_s(self) -> float:
        return self.mts * self.bus_bits / 8 / 1e3


@dataclass(frozen=True)
class Arm:
    gmac_s: float = _figure("GMAC/s", 0.01, 10_000, "Float multiply-accumulates under ONNX Runtime")
    tensor_gb_s: float = _figure("GB/s", 0.01, 1000, "Tensor bytes that Arm layers read and write")


@dataclass(frozen=True)
class Heaps:
    persistent_mib: float = _figure("MiB", 0, 2**20, "Local heap of each core: weights and network structure")
    scratch_mib: float = _figure("MiB", 0, 2**20, "Scratch heap of each core")
    shared_mib: float = _figure("MiB", 0, 2**20, "Region shared with the Arm: inputs, outputs, the network file")
    nc_persistent_mib: float | None = _figure("MiB", 0, 2**20, "Non-cacheable local heap: intermediate tensors", None)
    nc_scratch_mib: float | None = _figure("MiB", 0, 2**20, "Non-cacheable scratch heap", None)


@dataclass(frozen=True)
class Timing:
    """The constants that `c7xsim calibrate` fits."""

    layer_setup_cycles: float = _figure("cycles", 0, 1e6, "Setting up a layer; a Concat, once for each input")
    layer_finish_cycles: float = _figure("cycles", 0, 1e6, "Closing a layer: handles and bookkeeping")
    layer_extra_cycles: float = _figure("cycles", 0, 1e6, "Further cost of every layer from release 10")
    pad_fill_cycles: float = _figure("cycles", 0, 1e6, "Zeroing the padding around an output")
    dma_start_cycles: float = _figure("cycles", 0, 1e6, "Starting a layer's DMA channels")
    dma_block_cycles: float = _figure("cycles", 0, 1e5, "Triggering one block's transfer and seeing it finish")
    ddr_row_bytes: float = _figure(
        "bytes", 0, 4096, "DDR bandwidth lost on each row of a transfer, to part-used bursts"
    )
    ddr_efficiency: float = _figure("fraction", 0.01, 1, "Share of peak DDR bandwidth that can be sustained")
    ddr_write_factor: float = _figure("ratio", 1, 10, "DDR bandwidth that a written byte takes, with bus turn-around")
    dma_ddr_gb_s: float = _figure("GB/s", 0.1, 1e4, "Fastest that one core's DMA reads DDR")
    l3_port_bytes_per_cycle: float = _figure("B/cycle", 1, 4096, "Rate of the L3 port that the DMA uses")
    l3_store_bytes_per_cycle: float = _figure(
        "B/cycle", 1, 4096, "Bytes that a kernel stores to L3 for each cycle that it stalls"
    )
    mma_stall_factor: float = _figure("ratio", 1, 10, "Cycles of a panel product over the ideal")
    strided_factor: float = _figure("ratio", 1, 10, "Further slow-down of panels gathered at a stride")
    kernel_call_cycles: float = _figure("cycles", 0, 1e5, "Filling and draining the MMA on each convolution call")
    kernel_dispatch_cycles: float = _figure("cycles", 0, 1e5, "TIDL's own work around each kernel call")
    group_cycles: float = _figure("cycles", 0, 1e5, "Pointing the MMA at the next group within a call")
    group_call_cycles: float = _figure("cycles", 0, 1e5, "Setting up a group that needs a call of its own")
    depthwise_factor: float = _figure("ratio", 1, 10, "Cycles of a depthwise row over the ideal")
    depthwise_channel_cycles: float = _figure("cycles", 0, 1e5, "Loading one depthwise channel's weights into the MMA")
    vector_factor: float = _figure("ratio", 0.1, 10, "Vector kernels' cycles over TI's estimates of them")
    bilinear_cycles: float = _figure("cycles", 0, 1e4, "Interpolating one vector of a linear resize")
    detection_cycles: float = _figure("cycles", 0, 1e8, "Sorting and suppressing candidate boxes")
    detection_vector_cycles: float = _figure("cycles", 0, 1e4, "Scanning one vector of a detection head")
    message_us: float = _figure("us", 0, 1e5, "Arm-to-C7x message and reply, for each subgraph")
    cache_us_per_mib: float = _figure("us/MiB", 0, 1e5, "Cache upkeep of a subgraph's inputs and outputs")
    python_call_us: float = _figure("us", 0, 1e6, "Python's and the runtime's own work on a call")
    copy_us_per_mib: float = _figure("us/MiB", 0, 1e6, "Copying inputs and outputs to and from shared memory")


@dataclass(frozen=True)
class Spread:
    """Measured over simulated time on networks that the constants were not fitted to."""

    low: float = _figure("ratio", 0.01, 1, "Low end of the range that holds 80% of boards' times")
    high: float = _figure("ratio", 1, 100, "High end of that range")


@dataclass(frozen=True)
class Device:
    name: str
    chip: str  # whose SDK rules apply
    generation: str  # whose fitted constants apply
    description: str
    aliases: tuple[str, ...]
    first_sdk: Release
    core: Core
    mma: Mma
    l2: L2
    l3: L3
    ddr: Ddr
    arm: Arm
    heaps: Heaps
    timing: Timing
    spread: Spread
    figures: Mapping[str, Figure] = field(compare=False)

    @property
    def tops(self) -> float:
        return 2 * self.mma.panel**2 * self.core.clock_mhz * self.core.count / 1e6

    @property
    def sustained_ddr_gb_s(self) -> float:
        return self.ddr.peak_gb_s * self.timing.ddr_efficiency

    def to_ms(self, cycles: float) -> float:
        return cycles / self.core.clock_mhz / 1e3


SECTIONS: dict[str, Any] = {
    "core": Core,
    "mma": Mma,
    "l2": L2,
    "l3": L3,
    "ddr": Ddr,
    "arm": Arm,
    "heaps": Heaps,
    "timing": Timing,
    "spread": Spread,
}
SPECS: dict[str, Spec] = {
    f"{section}.{entry.name}": entry.metadata["spec"]._replace(whole=entry.type is int)
    for section, kind in SECTIONS.items()
    for entry in fields(kind)
}
