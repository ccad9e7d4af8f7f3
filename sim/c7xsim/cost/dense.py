"""Convolutions and matrix products on the MMA."""

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.targets.schema import Device

_SMALLEST_PANEL = 8


class DenseWork(Struct, frozen=True):
    """`groups` products of [out_channels x taps] weights with [taps x positions] of input."""

    positions: int  # output pixels, as one flat run
    taps: int  # input channels x kernel area, in one group
    out_channels: int  # in one group
    bits: int
    block_positions: int  # the most that one call takes
    chunk_channels: int  # likewise
    calls: int = 1
    groups: int = 1
    group_switches: int = 0  # moves to the next group within a call
    group_setups: int = 0  # groups that are set up for a call of their own
    strided: bool = False
    is_convolution: bool = True
    slowdown: float = 1

    def cycles(self, device: Device) -> float:
        """Of all its calls."""
        timing = device.timing
        multiplying = self.mma_cycles(device) * timing.mma_stall_factor
        if self.strided:
            multiplying *= timing.strided_factor
        call_cycles = timing.kernel_call_cycles if self.is_convolution else timing.matmul_call_cycles
        switching = self.group_switches * timing.group_cycles + self.group_setups * timing.group_call_cycles
        return (multiplying + self.calls * call_cycles + switching) * self.slowdown

    def mma_cycles(self, device: Device) -> int:
        """Work too small for the panel is assumed to take no longer than on a smaller MMA."""
        panel = device.mma.panel_at(self.bits)
        taps = self.taps
        if self.is_convolution:
            taps += device.mma.bias_in_weights
        cycles = self._product_cycles(taps, panel)
        while self.chunk_channels <= panel // 2 and panel > _SMALLEST_PANEL:
            panel //= 2
            cycles = min(cycles, self._product_cycles(taps, panel))
        return cycles

    def _product_cycles(self, taps: int, panel: int) -> int:
        """A panel product takes as many cycles as the panel has rows, however few of them are filled."""
        position_panels = panels_in(self.positions, self.block_positions, panel)
        if taps < panel and self.out_channels < panel and not self.strided:
            # A lone product ends when its taps are in and its channels are out, as in TI's board trace.
            chunks = ceil_div(self.out_channels, self.chunk_channels)
            return self.groups * position_panels * chunks * max(taps, self.chunk_channels, panel // 2)
        channel_panels = panels_in(self.out_channels, self.chunk_channels, panel)
        return self.groups * position_panels * channel_panels * ceil_div(taps, panel) * panel


def panels_in(total: int, piece: int, panel: int) -> int:
    """Panels that cover `total`, when each piece of it starts a new one."""
    whole_pieces, rest = divmod(total, piece)
    return whole_pieces * ceil_div(piece, panel) + ceil_div(rest, panel)
