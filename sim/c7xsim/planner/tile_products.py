"""Blocks for convolutions and matrix products.

A block is a run of output positions across all input channels. Weights that fit stay put for the whole layer.
Larger ones pass through L2 a panel of channels at a time, again for every block, as in TI's plans.
"""

from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from c7xsim.base.releases import Release
from c7xsim.base.units import KIB, ceil_div
from c7xsim.compiler.program import Layer
from c7xsim.device.schema import Device
from c7xsim.kernels.dense import DenseCall, MatmulCall
from c7xsim.planner.plan import KernelCall, Move, Route, Schedule
from c7xsim.planner.work import Work, pieces

_RESIDENT_SHARE = 0.68  # of L2; TI's plans keep 304 KiB of weights in 448
_GROUPS_SHARE_A_CALL = (8, 6)  # derived: RegNet's time on one board falls between 8.2 and 10.0, and is low by 8.6


@dataclass(frozen=True)
class Product:
    """`segments` independent products (groups, or matrices) of the same shape."""

    segments: int
    positions: int
    in_channels: int
    area: int
    out_channels: int
    weight_bytes: int
    weight_route: Route = "ddr_read"
    row_positions: int = 0  # if strided: blocks are whole output rows
    halo_bytes: int = 0  # for each input channel
    refetch: float = 1  # how often the input is fetched if the halo cannot be kept in L2


class _Weights(NamedTuple):
    l2_bytes: int
    l3_bytes: int
    channel_pieces: int = 1
    depth_pieces: int = 1
    streamed: bool = False


class _Blocks(NamedTuple):
    positions: int
    segments: int
    l2_bytes: int
    refetch: float = 1
    depth_pieces: int = 1


def tile_products(work: Work, device: Device, release: Release) -> Schedule:
    layer, source = work.layer, work.inputs[0]
    product = _matrices(work) if layer.kernel == "matmul" else _convolution(work)
    panel = device.mma.panel_at(layer.bits)
    weights = _place_weights(work, product, panel, device)
    whole = product.positions * product.segments
    blocks = _fit_input(product, source.bytes / whole, work.l2_bytes - weights.l2_bytes, panel, weights.streamed)

    passes = ceil_div(product.positions, blocks.positions)
    staged_in_l3 = passes > 1 and weights.streamed and weights.l3_bytes > 0
    depth_pieces = max(weights.depth_pieces, blocks.depth_pieces)
    parts = weights.channel_pieces * depth_pieces
    share = blocks.positions * blocks.segments / whole / parts
    least = min(panel, blocks.positions) / whole / parts
    staged = work.staged_share(share, least, work.l3_room_bytes - weights.l3_bytes)
    if staged and staged < share:
        blocks = _shrunk(blocks, product, int(staged * whole * parts + 1e-6), panel)

    in_bytes = source.bytes * blocks.refetch * (weights.channel_pieces if blocks.depth_pieces > 1 else 1)
    prologue = []
    if product.weight_bytes and (staged_in_l3 or not weights.streamed):
        prologue.append(Move(product.weight_route, product.weight_bytes, 1))
    later = 1.0
    if parts > 1 and blocks.depth_pieces == 1:  # every piece of weights meets the whole block, so the first must be in
        later -= blocks.positions / whole
        prologue.append(Move(source.route, in_bytes * (1 - later), product.in_channels))

    runs = []
    out_channels = ceil_div(product.out_channels, weights.channel_pieces)
    weight_route: Route = "l3_read" if staged_in_l3 else product.weight_route
    for segments, bundles in pieces(product.segments, blocks.segments):
        for positions, count in pieces(product.positions, blocks.positions):
            share = positions * segments / whole / parts
            loads = [Move(source.route, in_bytes * share * later, product.in_channels * segments * later / parts)]
            loads.append(Move(weight_route, weights.streamed * product.weight_bytes / product.segments / parts, 1))
            call = _call(work, product, positions, depth_pieces, out_channels, segments, release)
            runs.append(work.run(loads, call, share, out_channels * segments / depth_pieces, bundles * count * parts))
    buffers = min(2, sum(run.repeats for run in runs))
    staging_bytes = 0 if work.output_in_l3 or not staged else buffers * int(runs[0].block.result_bytes)
    return Schedule(
        prologue=tuple(prologue),
        runs=tuple(runs),
        l2_bytes=weights.l2_bytes + blocks.l2_bytes,
        l3_work_bytes=weights.l3_bytes + staging_bytes,
        weights_path=_weights_path(product, weights, staged_in_l3, ceil_div(product.positions, blocks.positions)),
        stores_directly=staged is None,
    )


def streams_weights(layer: Layer, device: Device) -> bool:
    """TI's plans never run such a layer in place."""
    return not device.mma.weights_from_l3 and layer.weight_bytes > _RESIDENT_SHARE * device.l2.size_kib * KIB


def _convolution(work: Work) -> Product:
    window, source, out = work.layer.window, work.inputs[0], work.dims
    groups = max(1, min(window.groups, source.dims.channels, out.channels))
    in_channels, out_channels = ceil_div(source.dims.channels, groups), ceil_div(out.channels, groups)
    (stride_y, stride_x), (reach_y, reach_x) = window.strides, window.reach
    if work.layer.type == "deconv":  # each phase of the output is a small convolution of the input
        area = ceil_div(window.kernel[0], stride_y) * ceil_div(window.kernel[1], stride_x)
        positions = out.frames * source.dims.height * source.line_pitch
        return Product(groups, positions, in_channels, area, out_channels * stride_y * stride_x, work.weight_bytes)
    strided = max(window.strides) > 1
    halo = max(0, reach_y - stride_y) * source.line_pitch + reach_x - 1
    return Product(
        segments=groups,
        positions=out.frames * out.height * (out.width if strided else max(out.width, source.line_pitch)),
        in_channels=in_channels,
        area=prod(window.kernel),
        out_channels=out_channels,
        weight_bytes=work.weight_bytes,
        row_positions=out.width * strided,
        halo_bytes=halo * source.element_bytes,
        refetch=max(1, window.kernel[0] / stride_y),
    )


def _matrices(work: Work) -> Product:
    out, inner = work.dims, work.layer.inner
    if len(work.inputs) == 1:
        return Product(1, out.frames * out.channels * out.height, inner, 1, out.width, work.weight_bytes)
    other = work.inputs[1]
    return Product(out.frames * out.channels, out.height, inner, 1, out.width, other.bytes, other.route)


def _place_weights(work: Work, product: Product, panel: int, device: Device) -> _Weights:
    size_bytes = product.weight_bytes
    fits_l3 = product.weight_route == "ddr_read" and size_bytes <= work.l3_room_bytes
    if device.mma.weights_from_l3 and fits_l3:
        return _Weights(0, size_bytes)
    if size_bytes <= _RESIDENT_SHARE * work.l2_bytes:
        return _Weights(size_bytes, 0)
    channel_pieces = ceil_div(product.out_channels, panel)
    piece_bytes = ceil_div(size_bytes, product.segments * channel_pieces)
    depth_pieces = ceil_div(piece_bytes, int(_RESIDENT_SHARE * work.l2_bytes / 2))
    l3_bytes = size_bytes if fits_l3 and work.layer.kernel == "dense" else 0
    return _Weights(2 * ceil_div(piece_bytes, depth_pieces), l3_bytes, channel_pieces, depth_pieces, streamed=True)


def _fit_input(product: Product, position_bytes: float, budget: int, panel: int, one_segment: bool) -> _Blocks:
    """The largest blocks that fit `budget`, two at a time."""
    segment_bytes = max(1, int(position_bytes * product.positions))
    if segment_bytes * product.segments <= budget and (product.segments == 1 or not one_segment):
        return _Blocks(product.positions, product.segments, segment_bytes * product.segments)
    if 2 * segment_bytes <= budget:
        bundle = 1 if one_segment else budget // (2 * segment_bytes)
        return _Blocks(product.positions, bundle, 2 * segment_bytes * bundle)
    least = min(panel, product.positions)
    halo_bytes, refetch = product.halo_bytes * product.in_channels, 1.0
    if halo_bytes + 2 * least * position_bytes > budget:
        halo_bytes, refetch = 0, product.refetch
    pair_bytes = 2 * position_bytes * refetch
    if least * pair_bytes > budget:
        depth_pieces = int(least * pair_bytes / budget) + 1
        return _Blocks(least, 1, int(least * pair_bytes / depth_pieces), refetch, depth_pieces)
    positions = _aligned(int((budget - halo_bytes) / pair_bytes), product, panel)
    return _Blocks(positions, 1, halo_bytes + int(positions * pair_bytes), refetch)


def _aligned(positions: int, product: Product, panel: int) -> int:
    if positions >= product.positions:
        return product.positions
    step = product.row_positions if panel <= positions - positions % (product.row_positions or positions + 1) else panel
    return max(1, positions - positions % step or positions)


def _shrunk(blocks: _Blocks, product: Product, positions: int, panel: int) -> _Blocks:
    """Blocks of at most `positions` over all their segments."""
    return blocks._replace(
        positions=_aligned(positions, product, panel), segments=max(1, positions // product.positions)
    )


def _call(
    work: Work, product: Product, positions: int, depth_pieces: int, out_channels: int, segments: int, release: Release
) -> KernelCall:
    taps, bits = ceil_div(product.in_channels * product.area, depth_pieces), work.layer.bits
    if work.layer.kernel == "matmul":
        return MatmulCall(positions, taps, out_channels, bits, segments)
    return DenseCall(
        positions, taps, out_channels, bits, segments, bool(product.row_positions), release < _GROUPS_SHARE_A_CALL
    )


def _weights_path(product: Product, weights: _Weights, staged_in_l3: bool, passes: int) -> str:
    origin = "DDR" if product.weight_route == "ddr_read" else "L3"
    if not weights.streamed:
        return f"{origin} to {'L3' if weights.l3_bytes else 'L2'}, once"
    times = "once" if passes == 1 else f"{passes} times"
    return f"DDR to L3 once, then through L2 {times}" if staged_in_l3 else f"{origin} through L2, {times}"
