"""Convolutions and matrix products, reduced to the one shape that their tiler needs."""

from dataclasses import dataclass
from math import prod

from c7xsim.base.units import ceil_div
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Route
from c7xsim.planner.work import Work
from c7xsim.targets import kernels


@dataclass(frozen=True)
class Product:
    """`segments` independent products (groups, or matrices) of the same shape."""

    segments: int
    positions: int
    in_channels: int
    area: int
    out_channels: int
    in_bytes: int
    weight_bytes: int
    weight_route: Route = "ddr_read"
    row_positions: int = 0  # if strided: blocks are whole output rows
    halo_bytes: int = 0  # of one segment
    refetch: float = 1  # how often the input is fetched if the halo cannot be kept in L2

    @property
    def position_bytes(self) -> float:
        return self.in_bytes / (self.positions * self.segments)


def product_of(work: Work) -> Product:
    return _matrices(work) if work.layer.kernel is kernels.MATMUL else _convolution(work)


def _convolution(work: Work) -> Product:
    window, source, out = work.layer.window, work.inputs[0], work.dims
    groups = max(1, min(window.groups, source.dims.channels, out.channels))
    in_channels, out_channels = ceil_div(source.dims.channels, groups), ceil_div(out.channels, groups)
    (stride_y, stride_x), (reach_y, reach_x) = window.strides, window.reach
    if work.layer.kind is kinds.DECONV:  # each phase of the output is a small convolution of the input
        area = ceil_div(window.kernel[0], stride_y) * ceil_div(window.kernel[1], stride_x)
        positions = out.frames * source.dims.height * source.line_pitch
        return Product(
            groups, positions, in_channels, area, out_channels * stride_y * stride_x, source.bytes, work.weight_bytes
        )
    strided = max(window.strides) > 1
    halo = max(0, reach_y - stride_y) * source.line_pitch + reach_x - 1
    # The rows between windows are never fetched.
    fetched_rows = min(source.dims.height, out.height * reach_y) if reach_y < stride_y else source.dims.height
    return Product(
        segments=groups,
        positions=out.frames * out.height * (out.width if strided else max(out.width, source.line_pitch)),
        in_channels=in_channels,
        area=prod(window.kernel),
        out_channels=out_channels,
        in_bytes=source.bytes * fetched_rows // source.dims.height,
        weight_bytes=work.weight_bytes,
        row_positions=out.width * strided,
        halo_bytes=halo * source.element_bytes * in_channels,
        refetch=max(1, window.kernel[0] / stride_y),
    )


def _matrices(work: Work) -> Product:
    out, inner, in_bytes = work.dims, work.layer.inner, work.inputs[0].bytes
    if len(work.inputs) == 1:
        return Product(1, out.frames * out.channels * out.height, inner, 1, out.width, in_bytes, work.weight_bytes)
    other = work.inputs[1]
    return Product(out.frames * out.channels, out.height, inner, 1, out.width, in_bytes, other.bytes, other.route)
