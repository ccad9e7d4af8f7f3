"""Convolutions and matrix products on the MMA."""

from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.targets.schema import Device

# Derived: MMALIB 9.0 gives 258 to 650 cycles over the panel products for its matrix kernels.
MATMUL_CALL_CYCLES = 380


class DenseCall(NamedTuple):
    positions: int  # output pixels, as one flat run
    taps: int  # input channels x kernel area, in one group
    out_channels: int  # in one group
    bits: int
    groups: int = 1
    strided: bool = False
    call_per_group: bool = False

    def cycles(self, device: Device) -> float:
        timing, panel = device.timing, device.mma.panel_at(self.bits)
        products = self.groups * panel_products(
            self.out_channels, self.taps + device.mma.bias_in_weights, self.positions, panel
        )
        stall = timing.mma_stall_factor * (timing.strided_factor if self.strided else 1)
        calls = self.calls(device)
        starts = calls * timing.kernel_call_cycles + (self.groups - 1) * (
            timing.group_call_cycles if calls > 1 else timing.group_cycles
        )
        return products * panel * stall + starts

    def calls(self, device: Device) -> int:
        """A strided call does one panel of output channels; groups share a call only if each fits one panel."""
        panels = ceil_div(self.out_channels, device.mma.panel_at(self.bits))
        if self.strided:
            return self.groups * panels
        return self.groups if self.call_per_group or panels > 1 else 1


class MatmulCall(NamedTuple):
    rows: int
    inner: int
    columns: int
    bits: int
    matrices: int = 1

    def cycles(self, device: Device) -> float:
        panel = device.mma.panel_at(self.bits)
        products = panel_products(self.rows, self.inner, self.columns, panel)
        return self.matrices * (products * panel * device.timing.mma_stall_factor + MATMUL_CALL_CYCLES)

    def calls(self, device: Device) -> int:
        return self.matrices


def panel_products(rows: int, inner: int, columns: int, panel: int) -> int:
    """Each product takes `panel` cycles, and a part-filled panel costs as much as a full one."""
    return ceil_div(rows, panel) * ceil_div(inner, panel) * ceil_div(columns, panel)
