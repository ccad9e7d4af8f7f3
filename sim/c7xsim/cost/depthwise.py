"""Depthwise convolution: the MMA slides down columns of the plane, one panel wide."""

from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.targets.schema import Device

# Derived from MMALIB 9.0's cycle counts: what is left over the rows, on TDA4VM and on AM68A.
CALL_CYCLES = {False: 100, True: 400}
_LARGEST_KERNEL = 7


class DepthwiseCall(NamedTuple):
    channels: int
    rows: int  # of the output
    in_width: int
    kernel_rows: int  # once dilated
    bits: int
    strided: bool = False

    def cycles(self, device: Device) -> float:
        one_pass = bool(device.mma.depthwise_one_pass)
        # A kernel beyond the library's largest is assumed to be done in tiles of that size.
        passes = ceil_div(self.kernel_rows, _LARGEST_KERNEL) ** 2 if one_pass and not self.strided else self.kernel_rows
        row_cycles = self.rows * ceil_div(self.in_width, device.mma.panel_at(self.bits)) * passes
        timing = device.timing
        return (
            self.channels * (row_cycles * timing.depthwise_factor + timing.depthwise_channel_cycles)
            + CALL_CYCLES[one_pass]
        )

    def calls(self, device: Device) -> int:
        return 1
