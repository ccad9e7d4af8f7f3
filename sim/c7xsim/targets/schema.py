"""The figures that describe a device. Each field here is a key of the device file and of --set."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from c7xsim.base.units import KIB
from c7xsim.targets.figure import Figure, Spec, figure
from c7xsim.targets.releases import Release
from c7xsim.targets.timing import Spread, Timing


@dataclass(frozen=True)
class Core:
    clock_mhz: float = figure("MHz", 10, 20_000, "C7x clock")
    count: int = figure("cores", 1, 64, "C7x cores that have an MMA")
    vector_bits: int = figure("bits", 64, 8192, "Vector width")


@dataclass(frozen=True)
class Mma:
    panel: int = figure("elements", 4, 1024, "Side of the MMA's square panel at 8 bits")
    bias_in_weights: int = figure("flag", 0, 1, "Bias is one more column of the weights")
    pads_in_memory: int = figure("flag", 0, 1, "Column padding is stored, and computed over")
    depthwise_one_pass: int = figure("flag", 0, 1, "Stride-1 depthwise takes one pass, not one for each kernel row")
    weights_from_l3: int = figure("flag", 0, 1, "Kernels read weights from L3, not from L2")

    def panel_at(self, bits: int) -> int:
        return self.panel * 8 // bits


@dataclass(frozen=True)
class L2:
    size_kib: int = figure("KiB", 16, 2**20, "L2 that TIDL takes on each core")


@dataclass(frozen=True)
class L3:
    size_kib: int = figure("KiB", 0, 2**22, "L3 that TIDL takes on each core")
    reserved_kib: int = figure("KiB", 0, 2**20, "Top of L3 that the compiler leaves unused")

    @property
    def usable_bytes(self) -> int:
        return max(0, self.size_kib - self.reserved_kib) * KIB


@dataclass(frozen=True)
class Ddr:
    mts: float = figure("MT/s", 100, 100_000, "DDR transfer rate")
    bus_bits: int = figure("bits", 8, 4096, "Width of all DDR interfaces together")

    @property
    def peak_gb_s(self) -> float:
        return self.mts * self.bus_bits / 8 / 1e3


@dataclass(frozen=True)
class Arm:
    gmac_s: float = figure("GMAC/s", 0.01, 10_000, "Float multiply-accumulates under ONNX Runtime")
    tensor_gb_s: float = figure("GB/s", 0.01, 1000, "Tensor bytes that Arm layers read and write")


@dataclass(frozen=True)
class Heaps:
    persistent_mib: float = figure("MiB", 0, 2**20, "Local heap of each core: weights and network structure")
    scratch_mib: float = figure("MiB", 0, 2**20, "Scratch heap of each core")
    shared_mib: float = figure("MiB", 0, 2**20, "Region shared with the Arm: inputs, outputs, the network file")
    nc_persistent_mib: float | None = figure("MiB", 0, 2**20, "Non-cacheable local heap: intermediate tensors", None)
    nc_scratch_mib: float | None = figure("MiB", 0, 2**20, "Non-cacheable scratch heap", None)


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
