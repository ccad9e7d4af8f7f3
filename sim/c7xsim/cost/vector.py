"""Layers on the C7x's vector unit: so many cycles for each vector of elements."""

from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.targets.kernels import Kernel
from c7xsim.targets.schema import Device

CALL_CYCLES = 175  # derived: MMALIB 9.0's element-wise multiply, at all three widths


class VectorCall(NamedTuple):
    kernel: Kernel
    rows: int
    width: int  # elements in a row; a part-filled vector costs as much as a full one
    bits: int
    passes: float = 1

    def cycles(self, device: Device) -> float:
        rate = self.kernel.rate
        assert rate is not None, f"{self.kernel.name} is no vector kernel"
        factor = getattr(device.timing, rate.scaled_by) if rate.scaled_by else 1.0
        vector_cycles = device.figures.get(self.kernel.rate_key, rate.cycles_per_vector).value
        row_cycles = vectors(self.width, self.bits, device) * vector_cycles * self.passes + rate.cycles_per_row
        return self.rows * row_cycles * factor + CALL_CYCLES

    def calls(self, device: Device) -> int:
        return 1


def vectors(elements: int, bits: int, device: Device) -> int:
    return ceil_div(elements * bits, device.core.vector_bits)
