"""Convolutions and matmuls as general matrix multiplications (GEMMs), and the cycles that the MMA takes for one."""

from collections.abc import Callable
from math import prod
from typing import ClassVar

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.cost.geometry import Geometry
from c7xsim.cost.transfers import Route
from c7xsim.graph import layer_kinds as kinds
from c7xsim.targets import kernels
from c7xsim.targets.kernels import Kernel
from c7xsim.targets.schema import Device

_SMALLEST_PANEL = 8


class Gemm(Struct, frozen=True):
    """`groups` independent GEMMs of the same shape: a convolution's groups, or a batch of matrices."""

    groups: int
    positions: int  # output pixels as one flat run, or a matrix's rows
    in_channels: int  # of one group, as are the next two
    taps: int  # input channels x kernel area
    out_channels: int
    in_bytes: int
    weight_bytes: int
    weight_route: Route = "ddr_read"
    is_convolution: bool = True
    strided: bool = False
    halo_elements: int = 0  # of each channel: input that a block shares with the one before
    reads_without_halo: float = 1  # how often the input is fetched if L2 cannot keep that


def _dense(geometry: Geometry) -> Gemm:
    return _deconvolution(geometry) if geometry.kind is kinds.DECONV else _convolution(geometry)


def _groups(geometry: Geometry) -> int:
    return max(1, min(geometry.window.groups, geometry.inputs[0].dims.channels, geometry.dims.channels))


def _convolution(geometry: Geometry) -> Gemm:
    window, source, out = geometry.window, geometry.inputs[0], geometry.dims
    groups = _groups(geometry)
    in_channels = ceil_div(source.dims.channels, groups)
    stride_y = window.strides[0]
    reach_y, reach_x = window.reach

    # At stride 1 the kernel runs straight through the padding between rows.
    row_positions = out.width if geometry.strided else max(out.width, source.line_pitch)
    fetched_rows = source.dims.height
    if reach_y < stride_y:  # the rows between windows are never fetched
        fetched_rows = min(fetched_rows, out.height * reach_y)
    return Gemm(
        groups=groups,
        positions=out.frames * out.height * row_positions,
        in_channels=in_channels,
        taps=in_channels * prod(window.kernel),
        out_channels=ceil_div(out.channels, groups),
        in_bytes=source.bytes * fetched_rows // source.dims.height,
        weight_bytes=geometry.weight_bytes,
        strided=geometry.strided,
        halo_elements=max(0, reach_y - stride_y) * source.line_pitch + reach_x - 1,
        reads_without_halo=max(1, window.kernel[0] / stride_y),
    )


def _deconvolution(geometry: Geometry) -> Gemm:
    """Each phase of the output is a small convolution of the input."""
    window, source, out = geometry.window, geometry.inputs[0], geometry.dims
    groups = _groups(geometry)
    in_channels = ceil_div(source.dims.channels, groups)
    stride_y, stride_x = window.strides
    return Gemm(
        groups=groups,
        positions=out.frames * source.dims.height * source.line_pitch,
        in_channels=in_channels,
        taps=in_channels * ceil_div(window.kernel[0], stride_y) * ceil_div(window.kernel[1], stride_x),
        out_channels=ceil_div(out.channels, groups) * stride_y * stride_x,
        in_bytes=source.bytes,
        weight_bytes=geometry.weight_bytes,
    )


def _matmul(geometry: Geometry) -> Gemm:
    """A second input, where there is one, plays the role of the weights.

    If it is one matrix, it serves all the rows. Any other broadcast matrix is fetched for each product that uses it.
    """
    out, inner, first = geometry.dims, geometry.inner, geometry.inputs[0]
    rows = out.planes * out.height
    if len(geometry.inputs) == 1:
        return Gemm(1, rows, inner, inner, out.width, first.bytes, geometry.weight_bytes, is_convolution=False)
    other = geometry.inputs[1]
    if other.dims.planes == 1:
        return Gemm(1, rows, inner, inner, out.width, first.bytes, other.bytes, other.route, is_convolution=False)
    in_bytes = first.bytes * ceil_div(out.planes, first.dims.planes)
    other_bytes = other.bytes * ceil_div(out.planes, other.dims.planes)
    return Gemm(
        out.planes, out.height, inner, inner, out.width, in_bytes, other_bytes, other.route, is_convolution=False
    )


class GemmWork(Struct, frozen=True):
    """The work of multiplying [out_channels x taps] weights by [taps x positions] of input, `groups` times."""

    on_mma: ClassVar[bool] = True

    positions: int  # output pixels, as one flat run
    taps: int  # input channels x kernel area, in one group
    out_channels: int  # in one group
    bits: int
    block_positions: int  # the most that one call takes
    chunk_channels: int  # the most output channels that one call takes
    calls: int = 1
    groups: int = 1
    group_switches: int = 0  # moves to the next group within a call
    group_setups: int = 0  # groups that are set up for a call of their own
    strided: bool = False
    is_convolution: bool = True
    slowdown: str = ""

    def cycles(self, device: Device) -> float:
        """Return the cycles of all the kernel's calls."""
        timing = device.timing
        multiplying = self.mma_cycles(device) * timing.mma_stall_factor
        if self.strided:
            multiplying *= timing.strided_factor
        if self.is_convolution and self.bits == 16:
            multiplying *= timing.conv_16_bit_factor
        call_cycles = timing.kernel_call_cycles if self.is_convolution else timing.matmul_call_cycles
        switching = self.group_switches * timing.group_cycles + self.group_setups * timing.group_call_cycles
        return (multiplying + self.calls * call_cycles + switching) * timing.slowdown(self.slowdown)

    def mma_cycles(self, device: Device) -> int:
        """Return the MMA's ideal cycles. Work too small for the panel is assumed to be as quick as on a smaller MMA."""
        panel = device.mma.panel_at(self.bits)
        taps = self.taps
        if self.is_convolution:
            taps += device.mma.bias_in_weights
        cycles = self._cycles_on_panel(taps, panel)
        while self.chunk_channels <= panel // 2 and panel > _SMALLEST_PANEL:
            panel //= 2
            cycles = min(cycles, self._cycles_on_panel(taps, panel))
        return cycles

    def _cycles_on_panel(self, taps: int, panel: int) -> int:
        """Multiplying two panels takes as many cycles as a panel has rows, however few of them are filled."""
        position_panels = _panels_in(self.positions, self.block_positions, panel)
        if taps < panel and self.out_channels < panel and not self.strided:
            # A lone multiplication ends when its taps are in and its channels are out, as in TI's board trace.
            chunks = ceil_div(self.out_channels, self.chunk_channels)
            return self.groups * position_panels * chunks * max(taps, self.chunk_channels, panel // 2)
        channel_panels = _panels_in(self.out_channels, self.chunk_channels, panel)
        return self.groups * position_panels * channel_panels * ceil_div(taps, panel) * panel


def _panels_in(total: int, piece: int, panel: int) -> int:
    """Return how many panels cover `total`, when each piece of it starts a new one."""
    whole_pieces, rest = divmod(total, piece)
    return whole_pieces * ceil_div(piece, panel) + ceil_div(rest, panel)


AS_GEMM: dict[Kernel, Callable[[Geometry], Gemm]] = {kernels.DENSE: _dense, kernels.MATMUL: _matmul}
