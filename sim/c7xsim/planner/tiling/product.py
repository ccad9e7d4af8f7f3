"""Convolutions and matrix products, reduced to the one shape that their tiler needs."""

from math import prod

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.cost.transfers import Route
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.tiling.geometry import Geometry
from c7xsim.targets import kernels


class Product(Struct, frozen=True):
    """`groups` independent products of the same shape: a convolution's groups, or a batch of matrices."""

    groups: int
    positions: int  # output pixels as one flat run, or a matrix's rows
    in_channels: int  # of one group, as are the next two
    taps: int
    out_channels: int
    in_bytes: int
    weight_bytes: int
    weight_route: Route = "ddr_read"
    strided: bool = False
    halo_elements: int = 0  # of each channel: input that a block shares with the one before
    reads_without_halo: float = 1  # how often the input is fetched if L2 cannot keep that


def product_of(geometry: Geometry) -> Product:
    """For a layer whose kernel walks products."""
    if geometry.kernel is kernels.MATMUL:
        return _matrices(geometry)
    if geometry.kind is kinds.DECONV:
        return _deconvolution(geometry)
    return _convolution(geometry)


def _groups(geometry: Geometry) -> int:
    return max(1, min(geometry.window.groups, geometry.inputs[0].dims.channels, geometry.dims.channels))


def _convolution(geometry: Geometry) -> Product:
    window, source, out = geometry.window, geometry.inputs[0], geometry.dims
    groups = _groups(geometry)
    in_channels = ceil_div(source.dims.channels, groups)
    stride_y = window.strides[0]
    reach_y, reach_x = window.reach
    strided = max(window.strides) > 1

    # At stride 1 the kernel runs straight through the padding between rows.
    row_positions = out.width if strided else max(out.width, source.line_pitch)
    fetched_rows = source.dims.height
    if reach_y < stride_y:  # the rows between windows are never fetched
        fetched_rows = min(fetched_rows, out.height * reach_y)
    return Product(
        groups=groups,
        positions=out.frames * out.height * row_positions,
        in_channels=in_channels,
        taps=in_channels * prod(window.kernel),
        out_channels=ceil_div(out.channels, groups),
        in_bytes=source.bytes * fetched_rows // source.dims.height,
        weight_bytes=geometry.weight_bytes,
        strided=strided,
        halo_elements=max(0, reach_y - stride_y) * source.line_pitch + reach_x - 1,
        reads_without_halo=max(1, window.kernel[0] / stride_y),
    )


def _deconvolution(geometry: Geometry) -> Product:
    """Each phase of the output is a small convolution of the input."""
    window, source, out = geometry.window, geometry.inputs[0], geometry.dims
    groups = _groups(geometry)
    in_channels = ceil_div(source.dims.channels, groups)
    stride_y, stride_x = window.strides
    return Product(
        groups=groups,
        positions=out.frames * source.dims.height * source.line_pitch,
        in_channels=in_channels,
        taps=in_channels * ceil_div(window.kernel[0], stride_y) * ceil_div(window.kernel[1], stride_x),
        out_channels=ceil_div(out.channels, groups) * stride_y * stride_x,
        in_bytes=source.bytes,
        weight_bytes=geometry.weight_bytes,
    )


def _matrices(geometry: Geometry) -> Product:
    """A second input takes the part of the weights."""
    out, inner, in_bytes = geometry.dims, geometry.inner, geometry.inputs[0].bytes
    matrices = out.frames * out.channels
    if len(geometry.inputs) == 1:
        return Product(1, matrices * out.height, inner, inner, out.width, in_bytes, geometry.weight_bytes)
    other = geometry.inputs[1]
    return Product(matrices, out.height, inner, inner, out.width, in_bytes, other.bytes, other.route)
