"""Blocks for convolutions and matrix products: a run of output positions, across all input channels."""

from typing import NamedTuple

from c7xsim.base.units import ceil_div, round_up
from c7xsim.cost.dense import DenseCall, MatmulCall
from c7xsim.planner.plan import KernelCall, Move, Schedule
from c7xsim.planner.products import Product, product_of
from c7xsim.planner.weights import Weights, place_weights
from c7xsim.planner.work import Work, pieces
from c7xsim.targets import kernels, performance
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device


class _Blocks(NamedTuple):
    positions: int
    segments: int
    l2_bytes: int
    refetch: float = 1
    depth_pieces: int = 1


class _Traffic(NamedTuple):
    prologue: tuple[Move, ...]
    input: Move  # all that follows the prologue, to be spread over the blocks
    weights: Move
    weights_path: str


def tile_products(work: Work, device: Device, release: Release) -> Schedule:
    product, panel = product_of(work), device.mma.panel_at(work.layer.bits)
    weights = place_weights(work, product, device)
    blocks = _fit_input(product, work.l2_bytes - weights.l2_bytes, panel, weights.mode != "resident")
    depth_pieces = max(weights.depth_pieces, blocks.depth_pieces)
    parts = weights.channel_pieces * depth_pieces
    units = product.positions * product.segments * parts
    share = blocks.positions * blocks.segments / units
    staged = work.staged_share(share, min(panel, blocks.positions) / units, work.l3_room_bytes - weights.l3_bytes)
    if staged and staged < share:
        most = int(staged * units + 1e-6)
        blocks = blocks._replace(positions=_aligned(most, product, panel), segments=max(1, most // product.positions))

    traffic = _traffic(work, product, weights, blocks)
    shapes = [
        (segments, positions, bundles * count * parts)
        for segments, bundles in pieces(product.segments, blocks.segments)
        for positions, count in pieces(product.positions, blocks.positions)
    ]
    total = sum(repeats for _, _, repeats in shapes)
    taps = ceil_div(product.in_channels * product.area, depth_pieces)
    runs = []
    for segments, positions, repeats in shapes:
        share = positions * segments / units
        loads = [
            traffic.input._replace(bytes=traffic.input.bytes * share, rows=traffic.input.rows / total),
            traffic.weights._replace(bytes=traffic.weights.bytes / total),
        ]
        channels = ceil_div(round_up(product.out_channels, panel), weights.channel_pieces)
        call: KernelCall = MatmulCall(positions, taps, channels, work.layer.bits, segments)
        if work.layer.kernel is kernels.DENSE:
            strided, apart = bool(product.row_positions), not performance.GROUPS_SHARE_A_CALL.on(release)
            call = DenseCall(positions, taps, channels, work.layer.bits, segments, strided, apart)
        runs.append(work.run(loads, call, share, product.out_channels * segments / parts, repeats))
    return Schedule(
        prologue=tuple(move for move in traffic.prologue if move.bytes),
        runs=tuple(runs),
        l2_bytes=weights.l2_bytes + blocks.l2_bytes,
        l3_work_bytes=weights.l3_bytes + work.staging_bytes(staged, runs),
        weights_path=traffic.weights_path,
        stores_directly=staged is None,
    )


def _traffic(work: Work, product: Product, weights: Weights, blocks: _Blocks) -> _Traffic:
    passes = ceil_div(product.positions, blocks.positions)
    origin = "DDR" if product.weight_route == "ddr_read" else "L3"
    whole = Move(product.weight_route, product.weight_bytes, 1)
    # An input block that meets every piece of the weights stays in L2 meanwhile, unless it is itself in pieces.
    rereads = blocks.depth_pieces > 1 or (weights.mode == "through_l3" and passes > 1)
    reads = blocks.refetch * (weights.channel_pieces if rereads else 1)
    rows = product.in_channels * product.segments * passes * reads
    source = Move(work.inputs[0].route, product.in_bytes * reads, rows)
    if weights.mode == "resident":
        return _Traffic(
            (whole,), source, whole._replace(bytes=0), f"{origin} to {'L3' if weights.l3_bytes else 'L2'}, once"
        )

    def first_and_rest(move: Move, share: float) -> tuple[Move, Move]:
        return Move(move.route, move.bytes * share, move.rows * share), Move(
            move.route, move.bytes * (1 - share), move.rows * (1 - share)
        )

    if weights.mode == "through_l3" and rereads:
        first, rest = first_and_rest(whole, 1 / weights.channel_pieces)
        return _Traffic((first,), source, rest, f"DDR through L3, in {weights.channel_pieces} chunks")
    first, rest = first_and_rest(source, 0 if rereads else blocks.positions / (product.positions * product.segments))
    if passes == 1:
        return _Traffic((first,), rest, whole, f"{origin} through {weights.mode[-2:].upper()}, once")
    repeated = whole._replace(bytes=whole.bytes * passes)
    if weights.l3_bytes:
        return _Traffic(
            (whole, first), rest, repeated._replace(route="l3_read"), f"DDR to L3 once, then through L2 {passes} times"
        )
    return _Traffic((first,), rest, repeated, f"{origin} through L2, {passes} times")


def _fit_input(product: Product, budget: int, panel: int, one_segment: bool) -> _Blocks:
    """The largest blocks that fit `budget`, two at a time."""
    segment_bytes = max(1, product.in_bytes // product.segments)
    if segment_bytes * product.segments <= budget and (product.segments == 1 or not one_segment):
        return _Blocks(product.positions, product.segments, segment_bytes * product.segments)
    if 2 * segment_bytes <= budget:
        bundle = 1 if one_segment else budget // (2 * segment_bytes)
        return _Blocks(product.positions, bundle, 2 * segment_bytes * bundle)
    least = min(panel, product.positions)
    halo_bytes, refetch = product.halo_bytes, 1.0
    if halo_bytes + 2 * least * product.position_bytes > budget:
        halo_bytes, refetch = 0, product.refetch
    pair_bytes = 2 * product.position_bytes * refetch
    if least * pair_bytes > budget:
        depth_pieces = int(least * pair_bytes / budget) + 1
        return _Blocks(least, 1, int(least * pair_bytes / depth_pieces), refetch, depth_pieces)
    positions = _aligned(int((budget - halo_bytes) / pair_bytes), product, panel)
    return _Blocks(positions, 1, halo_bytes + int(positions * pair_bytes), refetch)


def _aligned(positions: int, product: Product, panel: int) -> int:
    """Down to whole output rows if strided and those fill a panel; otherwise to whole panels."""
    if positions >= product.positions:
        return product.positions
    in_rows = positions - positions % product.row_positions if product.row_positions else 0
    return in_rows if in_rows >= panel else max(1, positions - positions % panel or positions)
