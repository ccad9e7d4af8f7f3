"""What is known of each constant before any fit to whole networks.

A constant is fitted only if whole-network times can tell it from the others. The rest are held at what was measured
of them directly, or at an assumption.
"""

from msgspec import Struct

GENERATIONS = ("c7100", "c7120", "c7504", "c7524")
_ALL = GENERATIONS
_WIDE = ("c7100", "c7120")  # 512-bit cores, which come with A72s
_NARROW = ("c7504", "c7524")  # 256-bit cores, which come with A53s


class Prior(Struct, frozen=True):
    """A fitted constant: who shares it, where it starts, and its bounds."""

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


class Held(Struct, frozen=True):
    """A constant that no fit moves."""

    name: str
    generations: tuple[str, ...]
    value: float
    status: str
    source: str


_TRACES = "TI's board traces"
_MMALIB = "MMALIB 9.0 cycle counts"
_ESTIMATOR = "TI's estimator"
_SWEEP = "TI's sweep of thresholds on AM68A"

PRIORS = (
    Prior("layer_setup_cycles", _WIDE, 6500, 3000, 13_000, _TRACES),
    Prior("layer_setup_cycles", _NARROW, 7100, 3000, 16_000, _ESTIMATOR),
    Prior("layer_extra_cycles", _ALL, 5000, 1000, 15_000, "single networks timed on several releases"),
    Prior("ddr_efficiency", _ALL, 0.7, 0.45, 0.92, f"{_ESTIMATOR} has 0.6; AM68A's DMA reaches 0.75 of one interface"),
    Prior("ddr_latency_ns", _ALL, 100, 30, 300, "assumed"),
    Prior("dma_ddr_gb_s", _WIDE, 12.8, 8, 20, "AM68A's DMA on one channel, DDR to MSMC"),
    Prior("dma_ddr_gb_s", _NARROW, 7.7, 3, 13, _ESTIMATOR),
    Prior("dma_write_factor", _NARROW, 1.0, 0.6, 2.5, _ESTIMATOR),
    Prior("l3_store_bytes_per_cycle", _NARROW, 16, 4, 64, "assumed: a vector every second cycle"),
    Prior("mma_stall_factor", _NARROW, 1.12, 1.0, 1.45, _ESTIMATOR),
    Prior("strided_factor", _ALL, 2.3, 1.0, 3.5, f"{_TRACES} and {_ESTIMATOR}"),
    Prior("group_call_cycles", _ALL, 1300, 400, 6500, f"the lightest set-ups in {_TRACES}"),
    Prior("depthwise_channel_cycles", _ALL, 40, 10, 150, f"{_MMALIB}, loosely"),
    Prior("bilinear_cycles", _ALL, 8, 2, 36, "assumed: four taps on elements of twice the width"),
    Prior("detection_vector_cycles", _ALL, 8, 1, 40, "assumed"),
    Prior("tensor_us", _ALL, 30, 5, 200, "assumed: a few system calls"),
    Prior("python_call_us", _WIDE, 400, 100, 1500, "wall less C7x time on TDA4VM"),
    Prior("python_call_us", ("c7504",), 600, 200, 3000, "wall less invoke time on AM62A"),
    Prior("python_call_us", ("c7524",), 2000, 500, 4000, "wall less C7x time on AM67A"),
)

HELD = (
    Held("layer_finish_cycles", _ALL, 5100, "derived", _TRACES),
    Held("pad_fill_cycles", _ALL, 1000, "derived", "TI's 8-layer board trace; its 2-layer trace has 7,000"),
    Held("dma_start_cycles", _ALL, 2300, "derived", f"the shortest pipe-up in {_TRACES}"),
    Held("core_sync_cycles", _ALL, 5000, "assumed", "as much as closing a layer"),
    Held("dma_block_cycles", _ALL, 150, "derived", f"half of core loop less kernel time in {_TRACES}"),
    Held("kernel_dispatch_cycles", _ALL, 150, "derived", "the other half"),
    Held("ddr_write_factor", _ALL, 1.15, "derived", f"{_ESTIMATOR}: mixed traffic is 10 to 20% slower"),
    Held("ddr_row_bytes", _ALL, 64, "assumed", "half of the 128 bytes that the DMA is tuned for"),
    Held("dma_write_factor", _WIDE, 0.75, "derived", "AM68A's DMA copies 16.1 GB/s into DDR, and 12.0 GB/s out"),
    Held("weight_lead_kib", _ALL, 324, "derived", "TI's plans for TDA4VM load weights up to this size whole"),
    Held("l3_port_bytes_per_cycle", _WIDE, 52, "derived", f"{_ESTIMATOR}, and a Concat's pipe-up in {_TRACES}"),
    Held("l3_port_bytes_per_cycle", _NARROW, 26, "assumed", "half the wide cores'"),
    Held("l3_store_bytes_per_cycle", _WIDE, 256, "assumed", "a vector to each of MSMC's four banks"),
    Held("vector_store_bytes_per_cycle", _WIDE, 256, "assumed", "a vector to each of MSMC's four banks"),
    Held("vector_store_bytes_per_cycle", _NARROW, 128, "assumed", "half the wide cores'"),
    Held("mma_stall_factor", _WIDE, 1.05, "derived", _MMALIB),
    Held("kernel_call_cycles", _ALL, 480, "derived", _MMALIB),
    Held("group_cycles", _ALL, 780, "assumed", "as much as a call, with its dispatch and its block's trigger"),
    Held("matmul_call_cycles", _ALL, 380, "derived", _MMALIB),
    Held("depthwise_call_cycles", ("c7100",), 100, "derived", _MMALIB),
    Held("depthwise_call_cycles", ("c7120", *_NARROW), 400, "derived", f"{_MMALIB} for AM68A"),
    Held("depthwise_factor", _WIDE, 1.02, "derived", _MMALIB),
    Held("depthwise_factor", _NARROW, 1.18, "derived", f"{_ESTIMATOR}, release 11.1"),
    Held("vector_call_cycles", _ALL, 175, "derived", _MMALIB),
    Held("vector_factor", _ALL, 1, "assumed", "TI's estimates hold"),
    Held("strided_pool_factor", _ALL, 3.4, "derived", "the one pool in TI's board traces"),
    Held("detection_cycles", _ALL, 80_000, "assumed", "TI's estimates run from 23,000 to 2,000,000"),
    Held("sigmoid_candidates_cycles", _ALL, 30_000, "derived", f"{_SWEEP}: YOLOv7-tiny"),
    Held("softmax_candidates_cycles", _ALL, 770_000, "derived", f"{_SWEEP}: one SSD"),
    Held("message_us", _ALL, 100, "assumed", "about half of invoke less C7x time on TDA4VM"),
    Held("cache_us_per_mib", _ALL, 60, "assumed", "a cache line every 4 ns"),
    Held("copy_us_per_mib", _WIDE, 400, "derived", "twice the Arm's STREAM copy"),
    Held("copy_us_per_mib", _NARROW, 550, "derived", "twice the Arm's STREAM copy"),
    Held("arm_node_us", _ALL, 5, "assumed", "no measurement is published"),
)
