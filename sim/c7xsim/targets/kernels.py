"""The kernels that run layers: what the planner may do with each, and its rates. cost/ has their formulas."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Literal

from msgspec import Struct

from c7xsim.targets.figure import Prior, Spec

Unit = Literal["mma", "c7x", "dma", "arm"]


class Rate(Struct, frozen=True):
    """The cycles of a kernel that works a vector at a time."""

    per_vector: Prior
    per_row: Prior | None = None
    scaled_by: Literal["vector_factor", "bilinear_cycles"] | None = "vector_factor"  # multiplies both


@dataclass(frozen=True, eq=False)
class Kernel:
    """The routine that computes a layer. The defaults allow the planner least, but for a split by rows."""

    name: str
    unit: Unit
    rate: Rate | None = None  # None if its formula takes its constants from the device's `timing`
    _: KW_ONLY
    in_place: bool = False  # it finishes one channel before the next, so it may write over its input
    keeps_pitch: bool = False  # its output is padded as its input is
    by_channel: bool = False  # a core can take some channels, and needs only those of the input
    mixes_channels: bool = False  # each output channel needs every input channel of its group
    by_rows: bool = True  # some rows of the output can be computed from only some rows of the input
    paced_by_input: bool = False  # its work follows the size of its input, and not of its output
    is_view: bool = False  # it only renames its input, and copies it only if the Arm must reach the result

    @cached_property
    def rate_key(self) -> str:
        """The key of its cycles for each vector, in a device file and for --set."""
        return f"kernels.{self.name}_cycles"

    @cached_property
    def row_key(self) -> str:
        """The key of its cycles for each row."""
        return f"kernels.{self.name}_row_cycles"

    @property
    def rate_is_assumed(self) -> bool:
        """Whether its time rests on a rate for which nothing is published."""
        return not self.is_view and self.rate is not None and self.rate.per_vector.status == "assumed"

    def __reduce__(self) -> str:
        """A kernel is pickled by name, so that `is` holds in a worker process."""
        return self.name.upper()


def _measured(cycles: float) -> Prior:
    return Prior(cycles, cycles / 2, cycles * 3, "derived", "MMALIB 9.0 cycle counts")


def _estimated(cycles: float) -> Prior:
    return Prior(cycles, cycles / 4, cycles * 4, "derived", "the cycle estimates of TI's compiler")


def _assumed(cycles: float) -> Prior:
    return Prior(cycles, cycles / 8, cycles * 8, "assumed", "no measurement or estimate is published")


ARM = Kernel("arm", "arm", by_rows=False)
DENSE = Kernel("dense", "mma", keeps_pitch=True, mixes_channels=True)
MATMUL = Kernel("matmul", "mma")
DEPTHWISE = Kernel("depthwise", "mma", in_place=True, by_channel=True)
DETECTION = Kernel("detection", "c7x", paced_by_input=True)
VIEW = Kernel("view", "dma", Rate(_assumed(1.0)), is_view=True)
COPY = Kernel("copy", "dma", Rate(_assumed(1.0)))
ELTWISE = Kernel(
    "eltwise", "c7x", Rate(_measured(1.0), scaled_by=None), in_place=True, keeps_pitch=True, by_channel=True
)
TRANSPOSE = Kernel("transpose", "c7x", Rate(_measured(1.25), scaled_by=None))
CONCAT = Kernel("concat", "c7x", Rate(_estimated(1.13)), in_place=True, keeps_pitch=True)
CONVERT = Kernel("convert", "c7x", Rate(_estimated(1.4)))
BATCHNORM = Kernel("batchnorm", "c7x", Rate(_estimated(2.4)), in_place=True, keeps_pitch=True, by_channel=True)
# The pool's rate is for each vector of input, with a 3x3 window.
POOL = Kernel("pool", "c7x", Rate(_estimated(1.05)), in_place=True, by_channel=True)
RESIZE_NEAREST = Kernel("resize_nearest", "c7x", Rate(_estimated(1.5)), by_channel=True)
RESIZE_LINEAR = Kernel(
    "resize_linear",
    "c7x",
    Rate(Prior(1.0, 0.25, 4, "derived", "timing.bilinear_cycles carries the whole rate"), scaled_by="bilinear_cycles"),
    by_channel=True,
)
REFORMAT = Kernel("reformat", "c7x", Rate(_estimated(0.75)))
REDUCE = Kernel("reduce", "c7x", Rate(_assumed(2.0), per_row=_assumed(8)), by_rows=False, paced_by_input=True)
ARGMAX = Kernel("argmax", "c7x", Rate(_assumed(2.0)), paced_by_input=True)
LOOKUP = Kernel("lookup", "c7x", Rate(_assumed(4.0)), in_place=True, keeps_pitch=True, by_channel=True)
# On a device that does not accelerate look-up tables, one element takes a cycle.
LOOKUP_UNAIDED = Kernel("lookup_unaided", "c7x", Rate(_assumed(32.0)), in_place=True, keeps_pitch=True, by_channel=True)
DIVIDE = Kernel("divide", "c7x", Rate(_assumed(16.0)), in_place=True)
LAYERNORM = Kernel("layernorm", "c7x", Rate(_assumed(12.0), per_row=_assumed(60)), in_place=True)
SOFTMAX = Kernel("softmax", "c7x", Rate(_assumed(40.0), per_row=_assumed(60)), in_place=True)

KERNELS = tuple(value for value in globals().values() if isinstance(value, Kernel))


def _rate_specs() -> dict[str, Spec]:
    specs = {}
    for kernel in KERNELS:
        if kernel.rate:
            specs[kernel.rate_key] = _spec(kernel, "vector", kernel.rate.per_vector)
            if kernel.rate.per_row:
                specs[kernel.row_key] = _spec(kernel, "row", kernel.rate.per_row)
    return specs


def _spec(kernel: Kernel, piece: str, prior: Prior) -> Spec:
    meaning = f"Cycles of the {kernel.name} kernel for each {piece}"
    return Spec("cycles", 0.01, 1e5, meaning, default=prior.figure, priors=(prior,))


RATE_SPECS = _rate_specs()  # the `kernels` section of a device, by dotted key
