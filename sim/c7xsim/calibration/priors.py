"""What is known of each constant before any fit to whole networks: its value, its bounds, and who shares it."""

from typing import NamedTuple

GENERATIONS = ("c7100", "c7120", "c7504", "c7524")
_ALL, _WIDE, _NARROW = (
    GENERATIONS,
    GENERATIONS[:2],
    GENERATIONS[2:],
)  # the wide cores come with A72s, the narrow with A53s


class Prior(NamedTuple):
    name: str  # a field of Timing
    generations: tuple[str, ...]
    value: float
    low: float
    high: float
    basis: str

    @property
    def is_rate(self) -> bool:
        """Time goes as one over it."""
        return self.name.endswith(("efficiency", "gb_s", "per_cycle"))


def _measured(name: str, generations: tuple[str, ...], value: float, basis: str) -> Prior:
    return Prior(name, generations, value, 0.75 * value, 1.25 * value, f"measured: {basis}")


_TRACES = "TI's board traces"
_MMALIB = "MMALIB 9.0 cycle counts"
PRIORS = (
    _measured("layer_setup_cycles", _ALL, 6500, _TRACES),
    _measured("layer_finish_cycles", _ALL, 5100, _TRACES),
    _measured("dma_start_cycles", _ALL, 2300, f"shortest pipe-up in {_TRACES}"),
    _measured("pad_fill_cycles", _WIDE[:1], 7000, _TRACES),
    Prior("pad_fill_cycles", _ALL[1:], 2000, 500, 8000, "assumed: rows only"),
    Prior("layer_extra_cycles", _ALL, 2500, 500, 12_000, "assumed"),
    Prior("dma_block_cycles", _ALL, 150, 40, 600, "assumed"),
    Prior("ddr_row_bytes", _ALL, 64, 16, 256, "assumed: half of the 128 bytes that the DMA is tuned for"),
    Prior("ddr_efficiency", _WIDE, 0.6, 0.4, 0.9, "TI's estimator"),
    Prior("ddr_efficiency", _NARROW, 0.6, 0.3, 0.9, "TI's estimator"),
    Prior("ddr_write_factor", _WIDE, 1.15, 1.0, 2.0, "TI's estimator: mixed traffic is 10 to 20% slower"),
    Prior("ddr_write_factor", _NARROW, 1.3, 1.0, 3.5, "TI's estimator: mixed traffic is 10 to 20% slower"),
    _measured("dma_ddr_gb_s", _WIDE, 12.0, "AM68A's DMA, DDR to MSMC"),
    Prior("dma_ddr_gb_s", _NARROW, 12.0, 5, 15, "assumed: as on AM68A"),
    Prior(
        "l3_port_bytes_per_cycle",
        _WIDE,
        52,
        21,
        64,
        "TI's estimator; between the measured MSMC copy and the port's width",
    ),
    Prior("l3_port_bytes_per_cycle", _NARROW, 20, 8, 52, "assumed: between half AM68A's MSMC copy and TI's estimator"),
    Prior("l3_store_bytes_per_cycle", _WIDE, 64, 21, 256, "assumed: one vector a cycle"),
    Prior("l3_store_bytes_per_cycle", _NARROW, 32, 8, 128, "assumed: one vector a cycle"),
    Prior("mma_stall_factor", _WIDE, 1.04, 1.0, 1.08, f"measured: {_MMALIB}"),
    Prior("mma_stall_factor", _NARROW, 1.12, 1.0, 1.45, "TI's estimator"),
    Prior("strided_factor", _WIDE[:1], 1.5, 1.0, 3.0, "assumed"),
    Prior("strided_factor", _WIDE[1:], 1.02, 1.0, 1.05, f"measured: {_MMALIB}"),
    Prior("strided_factor", _NARROW, 2.0, 1.0, 3.5, "TI's estimator"),
    _measured("kernel_call_cycles", _ALL, 480, _MMALIB),
    _measured("kernel_dispatch_cycles", _ALL, 420, f"core loop less kernel time in {_TRACES}"),
    Prior("group_call_cycles", _ALL, 1300, 400, 6500, f"assumed: the lightest set-ups in {_TRACES}"),
    Prior("group_cycles", _ALL, 480, 120, 3000, "assumed: as much as a call"),
    Prior("depthwise_factor", _WIDE, 1.02, 1.0, 1.05, f"measured: {_MMALIB}"),
    Prior("depthwise_factor", _NARROW, 1.3, 1.0, 3.0, "TI's estimator"),
    Prior("depthwise_channel_cycles", _WIDE, 40, 10, 75, f"measured, loosely: {_MMALIB}"),
    Prior("depthwise_channel_cycles", _NARROW, 70, 16, 250, "TI's estimator"),
    Prior("vector_factor", _ALL, 1.0, 0.6, 2.0, "TI's estimator"),
    Prior("bilinear_cycles", _ALL, 6, 2, 24, "assumed: two multiply-adds on widened elements"),
    Prior("detection_cycles", _ALL, 150_000, 20_000, 2_000_000, "TI's estimates run from 23,000 to 2,000,000"),
    Prior("detection_vector_cycles", _ALL, 8, 1, 40, "assumed"),
    Prior("message_us", _WIDE, 100, 30, 300, "invoke less C7x time on TDA4VM"),
    Prior("message_us", _NARROW, 200, 60, 600, "invoke less C7x time on AM62A"),
    Prior("cache_us_per_mib", _ALL, 60, 15, 300, "assumed"),
    Prior("python_call_us", _WIDE, 400, 100, 1500, "wall less C7x time on TDA4VM"),
    Prior("python_call_us", _NARROW[:1], 600, 200, 3000, "wall less invoke time on AM62A"),
    Prior("python_call_us", _NARROW[1:], 2000, 500, 4000, "wall less C7x time on AM67A"),
    Prior("copy_us_per_mib", _WIDE, 400, 150, 2000, "twice the Arm's STREAM copy"),
    Prior("copy_us_per_mib", _NARROW, 600, 250, 3000, "twice the Arm's STREAM copy"),
)
