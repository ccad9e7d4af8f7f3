"""The kernels that run layers: what the planner and the cost model need to know of each."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

from msgspec import Struct

from c7xsim.targets.figure import Figure

Unit = Literal["mma", "c7x", "dma", "arm"]
# products: runs of output positions, across all input channels.  rows: each row of each output plane.
# flat: each output plane as one run.  input: each input plane as one run.
Walk = Literal["products", "rows", "flat", "input", "none"]


class Rate(Struct, frozen=True):
    """The speed of a kernel that works a vector at a time."""

    cycles_per_vector: Figure  # unless the device gives its own
    cycles_per_row: float
    scaled_by: Literal["vector_factor", "bilinear_cycles"] | None  # the fitted constant that multiplies both


@dataclass(frozen=True, eq=False)
class Kernel:
    name: str
    unit: Unit
    walk: Walk
    rate: Rate | None  # None if it has a formula of its own in cost/
    _: KW_ONLY
    in_place: bool  # it finishes one channel before the next, so it may write over its input
    keeps_pitch: bool  # its output is padded as its input is
    by_channel: bool  # a core can take some channels, and needs only those of the input

    @property
    def rate_key(self) -> str:
        """Its rate's name in a device file and for --set."""
        return f"kernels.{self.name}_cycles"

    def __reduce__(self) -> str:
        """Pickled by name, so that `is` holds in a worker process."""
        return self.name.upper()


def _measured(cycles: float) -> Rate:
    return Rate(Figure(cycles, "derived", "MMALIB 9.0 cycle counts"), 0, None)


def _estimated(cycles: float) -> Rate:
    return Rate(Figure(cycles, "derived", "the cycle estimates of TI's compiler"), 0, "vector_factor")


def _assumed(cycles: float, cycles_per_row: float = 0) -> Rate:
    return Rate(Figure(cycles, "assumed", "no measurement or estimate is published"), cycles_per_row, "vector_factor")


ARM = Kernel("arm", "arm", "none", None, in_place=False, keeps_pitch=False, by_channel=False)
DENSE = Kernel("dense", "mma", "products", None, in_place=False, keeps_pitch=False, by_channel=False)
MATMUL = Kernel("matmul", "mma", "products", None, in_place=False, keeps_pitch=False, by_channel=False)
DEPTHWISE = Kernel("depthwise", "mma", "rows", None, in_place=True, keeps_pitch=False, by_channel=True)
DETECTION = Kernel("detection", "c7x", "flat", None, in_place=False, keeps_pitch=False, by_channel=False)
# A reshape, which copies only if its result must reach shared memory.
VIEW = Kernel("view", "dma", "flat", _assumed(1.0), in_place=False, keeps_pitch=False, by_channel=False)
COPY = Kernel("copy", "dma", "flat", _assumed(1.0), in_place=False, keeps_pitch=False, by_channel=False)
ELTWISE = Kernel("eltwise", "c7x", "flat", _measured(1.0), in_place=True, keeps_pitch=True, by_channel=True)
TRANSPOSE = Kernel("transpose", "c7x", "flat", _measured(1.25), in_place=False, keeps_pitch=False, by_channel=False)
CONCAT = Kernel("concat", "c7x", "flat", _estimated(1.13), in_place=True, keeps_pitch=True, by_channel=False)
CONVERT = Kernel("convert", "c7x", "flat", _estimated(1.4), in_place=False, keeps_pitch=False, by_channel=False)
BATCHNORM = Kernel("batchnorm", "c7x", "flat", _estimated(2.4), in_place=True, keeps_pitch=True, by_channel=True)
# Its rate is for each vector of input, at 3x3.
POOL = Kernel("pool", "c7x", "rows", _estimated(1.05), in_place=True, keeps_pitch=False, by_channel=True)
RESIZE_NEAREST = Kernel(
    "resize_nearest", "c7x", "rows", _estimated(1.5), in_place=False, keeps_pitch=False, by_channel=True
)
RESIZE_LINEAR = Kernel(
    "resize_linear",
    "c7x",
    "rows",
    Rate(Figure(1.0, "fitted", "timing.bilinear_cycles carries the fit"), 0, "bilinear_cycles"),
    in_place=False,
    keeps_pitch=False,
    by_channel=True,
)
REFORMAT = Kernel("reformat", "c7x", "flat", _estimated(0.75), in_place=False, keeps_pitch=False, by_channel=False)
REDUCE = Kernel(
    "reduce", "c7x", "input", _assumed(2.0, cycles_per_row=8), in_place=False, keeps_pitch=False, by_channel=False
)
ARGMAX = Kernel("argmax", "c7x", "input", _assumed(2.0), in_place=False, keeps_pitch=False, by_channel=False)
LOOKUP = Kernel("lookup", "c7x", "flat", _assumed(4.0), in_place=True, keeps_pitch=True, by_channel=True)
# A look-up table on a device that does not accelerate it: one element a cycle.
LOOKUP_UNAIDED = Kernel(
    "lookup_unaided", "c7x", "flat", _assumed(32.0), in_place=True, keeps_pitch=True, by_channel=True
)
DIVIDE = Kernel("divide", "c7x", "flat", _assumed(16.0), in_place=True, keeps_pitch=False, by_channel=False)
LAYERNORM = Kernel(
    "layernorm", "c7x", "rows", _assumed(12.0, cycles_per_row=60), in_place=True, keeps_pitch=False, by_channel=False
)
SOFTMAX = Kernel(
    "softmax", "c7x", "rows", _assumed(40.0, cycles_per_row=60), in_place=True, keeps_pitch=False, by_channel=False
)

KERNELS = tuple(value for value in globals().values() if isinstance(value, Kernel))
