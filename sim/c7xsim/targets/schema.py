"""The figures that describe a device. Each field here is a key of a device file, and can be overridden."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import KIB
from c7xsim.targets.figure import Figure, Spec, figure, optional_figure, specs_of
from c7xsim.targets.kernels import RATE_SPECS
from c7xsim.targets.media import Media
from c7xsim.targets.releases import Release
from c7xsim.targets.timing import Spread, Timing
from c7xsim.targets.uncertainty import Uncertainty

_HEAP_USE = "heap use of TI's MobileNet v1 demo on four devices"


def _capability(meaning: str, usual: int = 1) -> Any:
    return figure("flag", 0, 1, meaning, Figure(usual, "assumed", "as on most of TI's chips"))


class Core(Struct, frozen=True):
    """The C7x DSP."""

    clock_mhz: float = figure("MHz", 10, 20_000, "C7x clock")
    count: int = figure("cores", 1, 64, "C7x cores that have an MMA")
    vector_bits: int = figure("bits", 64, 8192, "Vector width")


class Mma(Struct, frozen=True):
    """The matrix accelerator beside each core."""

    panel: int = figure("elements", 4, 1024, "Side of the MMA's square panel at 8 bits")
    bias_in_weights: int = figure("flag", 0, 1, "Bias is one more column of the weights")
    pads_in_memory: int = figure("flag", 0, 1, "Column padding is stored, and computed over")
    depthwise_one_pass: int = figure("flag", 0, 1, "Stride-1 depthwise takes one pass, not one for each kernel row")
    weights_from_l3: int = figure("flag", 0, 1, "Kernels read weights from L3, not from L2")
    asymmetric: int = figure(
        "flag",
        0,
        1,
        "Quantisation may be asymmetric, with a scale for each channel",
        Figure(1, "documented", "edgeai-tidl-tools, tidl_fsg_quantization.md"),
    )

    def panel_at(self, bits: int) -> int:
        """Return the number of elements along a side of the panel, at this width."""
        return self.panel * 8 // bits


class Firmware(Struct, frozen=True):
    """What TIDL can do on some chips and not on others. A limit in compiler/rules names the flag that lifts it."""

    lookup_accelerated: int = _capability("Hardware speeds up look-up-table activations, such as Sigmoid")
    lookup_accelerated_on_9_2: int = _capability("Release 9.2 already uses that look-up hardware")
    softmax_on_9_1: int = _capability("Release 9.1 already accepts Softmax and GELU")
    conv_stride_3_on_10: int = _capability("Releases 10.0 and 10.1 accept a 3x3 convolution at stride 3")
    conv_stride_3: int = _capability("Releases from 11.0 accept a 3x3 convolution at stride 3")
    wide_padding: int = _capability("Releases from 11.2 accept padding that is wider than a convolution's input")
    deconv_16_bit: int = _capability("Releases from 9.0 accept a 16-bit deconvolution")
    depth_to_space: int = _capability("Releases 9.0 to 10.1 accept DepthToSpace")
    unsigned_matmul: int = _capability("A MatMul of two computed tensors accepts signed and unsigned inputs alike")
    max_pool_5x5: int = _capability("Releases from 11.2 accept a 5x5 MaxPool at stride 1", usual=0)
    box_head_softmax: int = _capability("Releases from 11.2 accept a YOLO box head's Softmax along channels", usual=0)


class L2(Struct, frozen=True):
    """The memory that kernels compute from."""

    size_kib: int = figure("KiB", 16, 2**20, "L2 that TIDL takes on each core")


class L3(Struct, frozen=True):
    """The on-chip memory that holds tensors between layers."""

    size_kib: int = figure("KiB", 0, 2**22, "L3 that TIDL takes on each core")
    reserved_kib: int = figure("KiB", 0, 2**20, "Top of L3 that the compiler leaves unused")

    @property
    def usable_bytes(self) -> int:
        """Return the bytes of L3 that a plan may fill."""
        return max(0, self.size_kib - self.reserved_kib) * KIB


class Ddr(Struct, frozen=True):
    """The external memory, which the whole chip shares."""

    mts: float = figure("MT/s", 100, 100_000, "DDR transfer rate")
    bus_bits: int = figure("bits", 8, 4096, "Width of all DDR interfaces together")

    @property
    def peak_gb_s(self) -> float:
        """Return the rate of the pins, which no traffic sustains."""
        return self.mts * self.bus_bits / 8 / 1e3


class Arm(Struct, frozen=True):
    """The Arm cores, which run the layers that TIDL refuses."""

    count: int = figure("cores", 1, 256, "Arm cores that run Linux")
    gmac_s: float = figure("GMAC/s", 0.01, 10_000, "Float multiply-accumulates under ONNX Runtime")
    tensor_gb_s: float = figure("GB/s", 0.01, 1000, "Tensor bytes that Arm layers read and write")


class Heaps(Struct, frozen=True):
    """The parts of DDR that the firmware sets aside for TIDL."""

    persistent_mib: float = figure("MiB", 0, 2**20, "Local heap of each core: weights and network structure")
    scratch_mib: float = figure("MiB", 0, 2**20, "Scratch heap of each core")
    shared_mib: float = figure("MiB", 0, 2**20, "Region shared with the Arm: inputs, outputs, the network file")
    nc_persistent_mib: float | None = optional_figure("MiB", 0, 2**20, "Non-cacheable local heap: intermediate tensors")
    nc_scratch_mib: float | None = optional_figure("MiB", 0, 2**20, "Non-cacheable scratch heap")


class Records(Struct, frozen=True):
    """The sizes of TIDL's memory records that hold no tensor. TI publishes what they hold, but not how much."""

    layer_state_kib: float = figure("KiB", 0, 2**20, "State of each layer", Figure(40, "derived", _HEAP_USE))
    statistics_kib: float = figure(
        "KiB", 0, 2**20, "Statistics of each layer", Figure(1, "assumed", "too small to see in the heap use")
    )
    context_kib: float = figure(
        "KiB", 0, 2**20, "Pre-emption context, besides a copy of L3", Figure(150, "derived", _HEAP_USE)
    )


@dataclass(frozen=True)
class Device:
    """A chip or a board, as it is on one release. `figures` has each value's status and source, by dotted key."""

    name: str
    chip: str  # the built-in chip whose field reports apply, or the device's own name if its file gives no chip
    generation: str  # the core whose fitted constants apply
    description: str
    aliases: tuple[str, ...]
    first_sdk: Release
    skipped_sdks: tuple[Release, ...]  # TI made none for this chip
    patch_only_sdks: tuple[Release, ...]  # they reach this chip only as a firmware patch on an earlier SDK
    core: Core
    mma: Mma
    firmware: Firmware
    l2: L2
    l3: L3
    ddr: Ddr
    arm: Arm
    media: Media
    heaps: Heaps
    records: Records
    timing: Timing
    spread: Spread
    figures: Mapping[str, Figure] = field(compare=False)
    uncertainty: Uncertainty = field(default=Uncertainty(), compare=False)

    @property
    def tops(self) -> float:
        """Return the peak 8-bit operations of all cores, in 10^12 a second."""
        return 2 * self.mma.panel**2 * self.core.clock_mhz * self.core.count / 1e6

    @property
    def sustained_ddr_gb_s(self) -> float:
        return self.ddr.peak_gb_s * self.timing.ddr_efficiency

    def to_ms(self, cycles: float) -> float:
        """Convert C7x cycles to milliseconds."""
        return cycles / self.core.clock_mhz / 1e3


def with_constants(device: Device, constants: Mapping[str, float]) -> Device:
    """Return the device with other values of some constants, which are given by dotted key."""
    figures = dict(device.figures)
    by_section: defaultdict[str, dict[str, float]] = defaultdict(dict)
    for key, value in constants.items():
        figures[key] = figures[key]._replace(value=value)
        section, _, name = key.partition(".")
        if section != "kernels":  # their rates are read from the figures
            by_section[section][name] = value
    sections = {name: replace(getattr(device, name), **values) for name, values in by_section.items()}
    return dataclasses.replace(device, figures=figures, **sections)


SECTIONS: dict[str, Any] = {
    "core": Core,
    "mma": Mma,
    "firmware": Firmware,
    "l2": L2,
    "l3": L3,
    "ddr": Ddr,
    "arm": Arm,
    "media": Media,
    "heaps": Heaps,
    "records": Records,
    "timing": Timing,
    "spread": Spread,
}


def _specs() -> dict[str, Spec]:
    specs: dict[str, Spec] = {}
    for section, kind in SECTIONS.items():
        specs |= specs_of(section, kind)
    return specs | RATE_SPECS


SPECS = _specs()  # by dotted key
