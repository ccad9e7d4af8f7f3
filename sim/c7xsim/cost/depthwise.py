"""Depthwise convolution: the MMA slides down columns of the plane, one panel wide."""

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.targets.schema import Device

_LARGEST_KERNEL = 7  # in MMALIB; a larger one is assumed to be done in tiles of this size


class DepthwiseWork(Struct, frozen=True):
    """Each of `planes` is a channel, or a piece of one."""

    planes: int
    rows: float  # of the output, in each plane
    in_width: int
    kernel_rows: int  # once dilated
    taps: int
    bits: int
    strided: bool = False
    calls: int = 1
    slowdown: float = 1

    def cycles(self, device: Device) -> float:
        """Of all its calls."""
        timing = device.timing
        passes = self.kernel_rows
        if device.mma.depthwise_one_pass and not self.strided:
            passes = ceil_div(self.kernel_rows, _LARGEST_KERNEL) ** 2
        panel = device.mma.panel_at(self.bits)
        passes = max(passes, ceil_div(self.taps, panel))  # a pass has a panel's worth of multipliers for each output
        columns = ceil_div(self.in_width, panel)
        plane_cycles = self.rows * columns * passes * timing.depthwise_factor + timing.depthwise_channel_cycles
        return (self.planes * plane_cycles + self.calls * timing.depthwise_call_cycles) * self.slowdown
