"""Layers on the C7x's vector unit: so many cycles for each vector of elements."""

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.targets.kernels import Kernel
from c7xsim.targets.schema import Device


class VectorWork(Struct, frozen=True):
    """A kernel's walk over `rows` runs of elements."""

    kernel: Kernel
    rows: int
    width: int  # elements in a row; a part-filled vector costs as much as a full one
    bits: int
    passes: float = 1
    strided: bool = False  # a pool that must also drop columns
    calls: int = 1
    slowdown: float = 1

    def cycles(self, device: Device) -> float:
        """Of all its calls."""
        rate, timing = self.kernel.rate, device.timing
        assert rate is not None, f"{self.kernel.name} is no vector kernel"
        passes = max(self.passes, timing.strided_pool_factor) if self.strided else self.passes
        vector_cycles = device.figures.get(self.kernel.rate_key, rate.cycles_per_vector).value * passes
        row_cycles = vectors(self.width, self.bits, device) * vector_cycles + rate.cycles_per_row
        if rate.scaled_by:
            row_cycles *= getattr(timing, rate.scaled_by)
        return (self.rows * row_cycles + self.calls * timing.vector_call_cycles) * self.slowdown


def vectors(elements: int, bits: int, device: Device) -> int:
    """How many vectors hold them."""
    return ceil_div(elements * bits, device.core.vector_bits)
