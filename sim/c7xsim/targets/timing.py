"""The constants that set a device's speed, each with its meaning, its source, its prior and its bounds.

A constant is `fitted` only if published whole-network times can tell it from the others. The rest are held at what was
measured of them directly, or at an assumption. The bounds of held constants are judgements, not measurements.
"""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.targets.figure import Figure, Prior, constant, figure, specs_of
from c7xsim.targets.kernels import RATE_SPECS, RESIZE_LINEAR
from c7xsim.targets.releases import Trait
from c7xsim.targets.uncertainty import ARM_RATE_KEYS

_WIDE = ("c7100", "c7120")  # 512-bit cores, which come with A72s
_NARROW = ("c7504", "c7524")  # 256-bit cores, which come with A53s

_TRACES = "TI's board traces"
_MMALIB = "MMALIB 9.0 cycle counts"
_ESTIMATOR = "TI's estimator"
_SWEEP = "TI's sweep of thresholds on AM68A"
_TRANSFORMERS = "edgeai-tidl-tools, tidl_fsg_vtfr.md"

# How plans and times differ between releases
PADS_ON_THE_FLY = Trait({"8.0": False, "11.0": True}, "derived", "TI's compiled plans for AM62A, 10.0 and 11.1")
GROUPS_SHARE_A_CALL = Trait(
    {"8.0": False, "8.5": True}, "derived", "RegNetX-200MF on TDA4VM takes 2.96 ms on 8.4, and 2.02 ms on 8.5"
)
SHARE_OF_EXTRA_LAYER_COST = Trait(
    {"8.0": 0.0, "9.0": 0.5, "10.0": 1.0},
    "derived",
    "MobileNet v1, Pelee, RegNet and YOLOX-nano, each timed on one chip with several releases",
)
HAS_EXTRA_CHANNEL_COST = Trait(
    {"8.0": False, "10.0": True}, "derived", "the runtimes' later timings on AM68A, AM62A and AM67A, against TDA4VM's"
)


class Timing(Struct, frozen=True):
    """The `timing` section of a device. device_configs/fitted/constants.yaml has its values for each generation."""

    # A layer's fixed costs
    layer_setup_cycles: float = constant(
        "cycles",
        0,
        1e6,
        "Setting up a layer; a Concat pays it once for each input",
        Prior(6500, 3000, 13_000, "derived", _TRACES, _WIDE, fitted=True),
        Prior(7100, 3000, 16_000, "derived", _ESTIMATOR, _NARROW, fitted=True),
    )
    layer_finish_cycles: float = constant(
        "cycles", 0, 1e6, "Closing a layer: handles and bookkeeping", Prior(5100, 2500, 10_000, "derived", _TRACES)
    )
    layer_extra_cycles: float = constant(
        "cycles",
        0,
        1e6,
        "Unexplained further cost of a layer from release 10; half of it in 9",
        Prior(5000, 1000, 15_000, "derived", "single networks timed on several releases", fitted=True),
    )
    channel_extra_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Unexplained further cost of a dense convolution's output channel, from release 10 under the runtimes",
        Prior(20, 2, 200, "assumed", "seen on the chips that have a scale for each channel", fitted=True),
    )
    pad_fill_cycles: float = constant(
        "cycles",
        0,
        1e6,
        "Zeroing the padding around an output",
        Prior(1000, 300, 8000, "derived", "TI's 8-layer board trace; its 2-layer trace has 7,000"),
    )
    dma_start_cycles: float = constant(
        "cycles",
        0,
        1e6,
        "Starting a layer's DMA channels",
        Prior(2300, 1000, 5000, "derived", f"the shortest pipe-up in {_TRACES}"),
    )
    core_sync_cycles: float = constant(
        "cycles",
        0,
        1e6,
        "Cores meeting after a layer that they share",
        Prior(5000, 1000, 25_000, "assumed", "as much as closing a layer"),
    )

    # Moving data
    dma_block_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "The C7x triggering one block's transfers",
        Prior(150, 50, 450, "derived", f"half of core loop less kernel time in {_TRACES}"),
    )
    ddr_efficiency: float = constant(
        "fraction",
        0.01,
        1,
        "Share of peak DDR bandwidth that the whole chip sustains",
        Prior(
            0.7, 0.45, 0.92, "derived", f"{_ESTIMATOR} has 0.6; AM68A's DMA reaches 0.75 of one interface", fitted=True
        ),
    )
    ddr_write_factor: float = constant(
        "ratio",
        1,
        10,
        "DDR bandwidth that a written byte takes, with bus turn-around",
        Prior(1.15, 1.0, 1.5, "derived", f"{_ESTIMATOR}: mixed traffic is 10 to 20% slower"),
    )
    ddr_row_bytes: float = constant(
        "bytes",
        0,
        4096,
        "DDR bandwidth lost on each row of a transfer, to part-used bursts",
        Prior(64, 16, 256, "assumed", "half of the 128 bytes that the DMA is tuned for"),
    )
    ddr_latency_ns: float = constant(
        "ns",
        1,
        1e5,
        "A kernel's wait for one 128-byte cache line from DDR",
        Prior(100, 30, 300, "assumed", "no measurement is published", fitted=True),
    )
    dma_ddr_gb_s: float = constant(
        "GB/s",
        0.1,
        1e4,
        "Fastest that one core's DMA reads DDR",
        Prior(12.8, 8, 20, "derived", "AM68A's DMA on one channel, DDR to MSMC", _WIDE, fitted=True),
        Prior(7.7, 3, 13, "derived", _ESTIMATOR, _NARROW, fitted=True),
    )
    dma_write_factor: float = constant(
        "ratio",
        0.1,
        10,
        "The DMA's time to write a byte to DDR, over its time to read one",
        Prior(0.75, 0.5, 1.5, "derived", "AM68A's DMA copies 16.1 GB/s into DDR, and 12.0 GB/s out", _WIDE),
        Prior(1.0, 0.6, 2.5, "derived", _ESTIMATOR, _NARROW, fitted=True),
    )
    weight_lead_kib: float = constant(
        "KiB",
        1,
        1e6,
        "Streamed weights that a layer waits for before it starts",
        Prior(324, 80, 1300, "derived", "TI's plans for TDA4VM load weights up to this size whole"),
    )
    l3_port_bytes_per_cycle: float = constant(
        "B/cycle",
        1,
        4096,
        "Rate at which the L3 port serves the DMA",
        Prior(52, 26, 104, "derived", f"{_ESTIMATOR}, and a Concat's pipe-up in {_TRACES}", _WIDE),
        Prior(26, 6, 104, "assumed", "half the wide cores'", _NARROW),
    )
    l3_store_bytes_per_cycle: float = constant(
        "B/cycle",
        1,
        4096,
        "Rate at which L3 takes the MMA's scattered results",
        Prior(256, 64, 1024, "assumed", "a vector to each of MSMC's four banks", _WIDE),
        Prior(16, 4, 64, "assumed", "a vector every second cycle", _NARROW, fitted=True),
    )
    vector_store_bytes_per_cycle: float = constant(
        "B/cycle",
        1,
        4096,
        "Rate at which L3 takes the vector unit's results",
        Prior(256, 64, 1024, "assumed", "a vector to each of MSMC's four banks", _WIDE),
        Prior(128, 32, 512, "assumed", "half the wide cores'", _NARROW),
    )

    # Kernels on the MMA
    mma_stall_factor: float = constant(
        "ratio",
        1,
        10,
        "Cycles of one panel multiplication over the ideal",
        Prior(1.05, 1.0, 1.45, "derived", _MMALIB, _WIDE),
        Prior(1.12, 1.0, 1.45, "derived", _ESTIMATOR, _NARROW, fitted=True),
    )
    conv_16_bit_factor: float = constant(
        "ratio",
        0.25,
        10,
        "Cycles of a dense convolution at 16 bits, over those that its halved panel implies",
        Prior(1, 0.8, 1.6, "assumed", "MMALIB publishes no 16-bit convolution", fitted=True),
    )
    strided_factor: float = constant(
        "ratio",
        1,
        10,
        "Further slow-down of panels gathered at a stride",
        Prior(2.3, 1.0, 3.5, "derived", f"{_TRACES} and {_ESTIMATOR}", fitted=True),
    )
    kernel_call_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Filling and draining the MMA on each convolution call",
        Prior(480, 240, 960, "derived", _MMALIB),
    )
    matmul_call_cycles: float = constant(
        "cycles", 0, 1e5, "Filling and draining the MMA on each matmul call", Prior(380, 190, 760, "derived", _MMALIB)
    )
    depthwise_call_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Filling and draining the MMA on each depthwise call",
        Prior(100, 50, 200, "derived", _MMALIB, ("c7100",)),
        Prior(400, 200, 800, "derived", f"{_MMALIB} for AM68A", ("c7120", *_NARROW)),
    )
    kernel_dispatch_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "TIDL's own work around each kernel call",
        Prior(150, 50, 450, "derived", f"half of core loop less kernel time in {_TRACES}"),
    )
    group_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Pointing the MMA at the next group within a call",
        Prior(780, 200, 3000, "assumed", "as much as a call, with its dispatch and its block's trigger"),
    )
    group_call_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Setting up a group that needs a call of its own",
        Prior(1300, 400, 6500, "derived", f"the lightest set-ups in {_TRACES}", fitted=True),
    )
    depthwise_factor: float = constant(
        "ratio",
        1,
        10,
        "Cycles of a depthwise row over the ideal",
        Prior(1.02, 1.0, 1.6, "derived", _MMALIB, _WIDE),
        Prior(1.18, 1.0, 1.6, "derived", f"{_ESTIMATOR}, release 11.1", _NARROW),
    )
    depthwise_channel_cycles: float = constant(
        "cycles",
        0,
        1e5,
        "Loading one depthwise channel's weights into the MMA",
        Prior(40, 10, 150, "derived", f"{_MMALIB}, loosely", fitted=True),
    )

    # Kernels on the vector unit; each one's own rate is on its row in kernels.py
    vector_call_cycles: float = constant(
        "cycles", 0, 1e5, "Starting a vector kernel's loop", Prior(175, 80, 400, "derived", _MMALIB)
    )
    vector_factor: float = constant(
        "ratio",
        0.1,
        10,
        "Vector kernels' cycles over TI's estimates of them",
        Prior(1, 0.5, 2, "assumed", "TI's estimates hold"),
    )
    strided_pool_factor: float = constant(
        "ratio",
        1,
        100,
        "A strided pool's cycles for each input vector, over stride 1",
        Prior(3.4, 1.5, 7, "derived", f"the one pool in {_TRACES}"),
    )
    bilinear_cycles: float = constant(
        "cycles",
        0,
        1e4,
        "Interpolating one vector of a linear resize",
        Prior(8, 1, 64, "assumed", "four taps on elements of twice the width", fitted=True),
    )

    # Detection
    detection_cycles: float = constant(
        "cycles",
        0,
        1e8,
        "A detection layer's fixed work",
        Prior(80_000, 20_000, 2_000_000, "assumed", "TI's estimates run from 23,000 to 2,000,000"),
    )
    detection_vector_cycles: float = constant(
        "cycles",
        0,
        1e4,
        "Scanning one vector of a detection head",
        Prior(8, 1, 40, "assumed", "no measurement is published", fitted=True),
    )
    sigmoid_candidates_cycles: float = constant(
        "cycles",
        0,
        1e9,
        "Scale of the cost of a threshold below 0.3, with an objectness score (YOLOv5, YOLOX) and top_k 200",
        Prior(23_000, 5000, 120_000, "derived", f"{_SWEEP}: YOLOv7-tiny and YOLOX-s"),
    )
    sigmoid_ssd_candidates_cycles: float = constant(
        "cycles",
        0,
        1e9,
        "Scale of the cost of a threshold below 0.3, with an SSD's sigmoid scores and top_k 200",
        Prior(203_000, 40_000, 1_000_000, "derived", f"{_SWEEP}: one SSD"),
    )
    anchor_free_candidates_cycles: float = constant(
        "cycles",
        0,
        1e9,
        "Scale of the cost of a threshold below 0.3, with YOLOv8's heads and top_k 200",
        Prior(1_600_000, 320_000, 8_000_000, "derived", f"{_SWEEP}: one YOLOv8"),
    )
    softmax_candidates_cycles: float = constant(
        "cycles",
        0,
        1e9,
        "Scale of the cost of a threshold below 0.3, with softmax scores and top_k 200",
        Prior(500_000, 100_000, 2_500_000, "derived", f"{_SWEEP}: the geometric mean of two SSDs"),
    )
    softmax_candidates_exponent: float = constant(
        "ratio",
        0.1,
        4,
        "Power of 0.3 over the threshold by which that cost grows",
        Prior(1.15, 0.8, 1.6, "derived", f"{_SWEEP}: two SSDs"),
    )
    detection_sort_boxes: float = constant(
        "boxes",
        0,
        1e5,
        "Boxes whose suppression costs as much as sorting the candidates, with softmax scores",
        Prior(100, 25, 400, "derived", f"{_SWEEP}: two SSDs"),
    )
    softmax_scan_factor: float = constant(
        "ratio",
        1,
        100,
        "Cycles to scan softmax scores, over sigmoid scores",
        Prior(2, 1, 6, "assumed", "a softmax needs the sum over the classes first"),
    )

    # Kernels that TI reported to be slow on some release. The rule that finds such a layer names its constant.
    patch_embedding_slowdown: float = constant(
        "ratio",
        1,
        1000,
        "Slow-down of a patch embedding on release 9.1",
        Prior(30, 10, 90, "documented", _TRANSFORMERS),
    )
    matmul_slowdown: float = constant(
        "ratio",
        1,
        1000,
        "Slow-down of a MatMul of two variables on release 9.1",
        Prior(5, 2, 15, "documented", _TRANSFORMERS),
    )
    softmax_slowdown: float = constant(
        "ratio", 1, 1000, "Slow-down of Softmax on release 9.1", Prior(30, 10, 90, "documented", _TRANSFORMERS)
    )
    layernorm_slowdown: float = constant(
        "ratio",
        1,
        1000,
        "Slow-down of layer normalisation on release 9.1",
        Prior(4, 1.5, 12, "documented", _TRANSFORMERS),
    )

    # The Arm
    message_us: float = constant(
        "us",
        0,
        1e5,
        "Arm-to-C7x message and reply, for each subgraph",
        Prior(100, 25, 400, "assumed", "about half of invoke less C7x time on TDA4VM"),
    )
    tensor_us: float = constant(
        "us",
        0,
        1e5,
        "Mapping and unmapping one input or output of a subgraph",
        Prior(30, 5, 200, "assumed", "a few system calls", fitted=True),
    )
    cache_us_per_mib: float = constant(
        "us/MiB",
        0,
        1e5,
        "Cache upkeep of a subgraph's inputs and outputs",
        Prior(60, 15, 240, "assumed", "a cache line every 4 ns"),
    )
    python_call_us: float = constant(
        "us",
        0,
        1e6,
        "Python's and the runtime's own work on a call",
        Prior(400, 100, 1500, "derived", "wall less C7x time on TDA4VM", _WIDE, fitted=True),
        Prior(1200, 300, 4000, "derived", "wall less invoke time on AM62A and AM67A", _NARROW, fitted=True),
    )
    copy_us_per_mib: float = constant(
        "us/MiB",
        0,
        1e6,
        "Copying inputs and outputs to and from shared memory",
        Prior(400, 200, 800, "derived", "twice the Arm's STREAM copy", _WIDE),
        Prior(550, 275, 1100, "derived", "twice the Arm's STREAM copy", _NARROW),
    )
    arm_node_us: float = constant(
        "us",
        0,
        1e5,
        "The runtime's dispatch of one node on the Arm",
        Prior(5, 1, 25, "assumed", "no measurement is published"),
    )
    arm_function_ns: float = constant(
        "ns",
        0,
        1e4,
        "The Arm's exponential, error function or the like, for one element",
        Prior(5, 1, 25, "assumed", "a polynomial of about ten terms; ViT-B/16's GELU allows up to 11"),
    )
    arm_matmul_factor: float = constant(
        "ratio",
        0.1,
        100,
        "The Arm's time for a MAC of a MatMul or Gemm, over a convolution's",
        Prior(1.8, 0.7, 4, "derived", "ViT-B/16 on TDA4VM under ONNX Runtime 1.7; the cause is not known"),
    )

    def slowdown(self, name: str) -> float:
        """Return the value of the slow-down that a layer names, or 1 if it names none."""
        factor: float = getattr(self, name) if name else 1
        return factor


class Spread(Struct, frozen=True):
    """The range of measured over simulated time, on networks that the constants were not fitted to."""

    low: float = figure("ratio", 0.01, 1, "Low end of the range that holds 80% of boards' times")
    high: float = figure("ratio", 1, 100, "High end of that range")


def _priors() -> tuple[Prior, ...]:
    priors = []
    for key, spec in (specs_of("timing", Timing) | RATE_SPECS).items():
        priors += [replace(prior, key=key) for prior in spec.priors]
    return tuple(priors)


PRIORS = _priors()  # of every timing constant and every kernel's rate

# Each of these only multiplies other constants, so no timing can tell it from them. A fit moves the others.
REDUNDANT_KEYS = ("timing.vector_factor", RESIZE_LINEAR.rate_key)

_ARM_RATE_BOUND = 4  # times either way; two boards with the same cores differ by 1.9


def priors_of(generation: str, figures: Mapping[str, Figure]) -> tuple[Prior, ...]:
    """Return the priors of all that timings can tell about a device, given its generation and its figures.

    The Arm's two rates are figures of each chip, so their priors lie around the device's own values.
    """
    priors = [prior for prior in PRIORS if generation in prior.generations and prior.key not in REDUNDANT_KEYS]
    for key in ARM_RATE_KEYS:
        value, status, source = figures[key]
        priors.append(
            Prior(value, value / _ARM_RATE_BOUND, value * _ARM_RATE_BOUND, status, source, (generation,), key=key)
        )
    return tuple(priors)
