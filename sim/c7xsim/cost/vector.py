"""Layers on the C7x's vector unit: so many cycles for each vector of elements."""

from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.targets.schema import Device

CALL_CYCLES = 175  # derived: MMALIB 9.0's element-wise multiply, at all three widths


class Rate(NamedTuple):
    cycles_per_vector: float
    status: str  # "measured" on a board, "estimated" by TI's compiler, "fitted" or "assumed"
    cycles_per_row: float = 0


RATES = {
    "eltwise": Rate(1.0, "measured"),
    "transpose": Rate(1.25, "measured"),
    "concat": Rate(1.13, "estimated"),
    "convert": Rate(1.4, "estimated"),
    "batchnorm": Rate(2.4, "estimated"),
    "pool": Rate(1.05, "estimated"),  # for each vector of input, at 3x3
    "resize_nearest": Rate(1.5, "estimated"),
    "resize_linear": Rate(1.0, "fitted"),
    "reformat": Rate(0.75, "estimated"),
    "copy": Rate(1.0, "assumed"),
    "reduce": Rate(2.0, "assumed", 8),
    "argmax": Rate(2.0, "assumed"),
    "lookup": Rate(4.0, "assumed"),
    "lookup_unaided": Rate(32.0, "assumed"),  # one element a cycle
    "divide": Rate(16.0, "assumed"),
    "layernorm": Rate(12.0, "assumed", 60),
    "softmax": Rate(40.0, "assumed", 60),
}


class VectorCall(NamedTuple):
    kind: str
    rows: int
    width: int  # elements in a row; a part-filled vector costs as much as a full one
    bits: int
    passes: float = 1

    def cycles(self, device: Device) -> float:
        rate = RATES[self.kind]
        timing = device.timing
        factor = {"measured": 1, "fitted": timing.bilinear_cycles}.get(rate.status, timing.vector_factor)
        row_cycles = vectors(self.width, self.bits, device) * rate.cycles_per_vector * self.passes + rate.cycles_per_row
        return self.rows * row_cycles * factor + CALL_CYCLES

    def calls(self, device: Device) -> int:
        return 1


def vectors(elements: int, bits: int, device: Device) -> int:
    return ceil_div(elements * bits, device.core.vector_bits)
