"""Blocks for convolutions and matrix products. Every schedule is this loop nest, which is that of TI's plans:

    for each bundle of groups:
        for each run of output positions:        load that input, with all its channels, into L2
            for each chunk of output channels:   load those weights, unless they are resident
                multiply, and store the result

A sum over the taps is not split. So weights with very many taps come in chunks narrower than the MMA's panel,
which then runs part empty.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from msgspec.structs import replace

from c7xsim.base.units import ceil_div
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import BUFFERS, Schedule
from c7xsim.planner.tiling.choices import Cheapest, fractions_of, piece_sizes
from c7xsim.planner.tiling.geometry import Geometry, Room
from c7xsim.planner.tiling.nest import Chunk, Nest, NestScheduler


def tile_products(geometry: Geometry, room: Room, estimate: Estimator, groups_share_a_call: bool) -> Cheapest:
    """Weigh each way of bringing the weights, with each size of block."""
    scheduler = NestScheduler(geometry, room, estimate.device, groups_share_a_call)
    product = scheduler.product
    best = Cheapest(estimate)
    for chunk in _chunks(scheduler, room):
        if best.schedule.blocks:
            one_block = scheduler.work(Nest(product.groups, product.positions, chunk))
            if one_block.cycles(estimate.device) >= best.cycles:
                break  # the kernel alone takes longer, and narrower chunks only waste more of the panel
        too_large: list[Nest] = []
        best.weigh(_fitting(scheduler, _nests(scheduler, room, chunk), too_large))
        if too_large and product.halo_elements and room.may_reread:
            # Larger blocks may fit if L2 drops the rows that they share, and fetches those again.
            best.weigh(scheduler.schedule(replace(nest, keeps_halo=False)) for nest in too_large)

    if not best.schedule.blocks:
        # A last resort for an L2 that cannot hold even one channel's taps. It costs more than any nest above.
        nests = (Nest(1, 1, Chunk(1, tap_pieces=2**halvings), keeps_halo=False) for halvings in count(1))
        best.weigh(map(scheduler.schedule, nests))
    return best


def _chunks(scheduler: NestScheduler, room: Room) -> Iterator[Chunk]:
    """From all the weights at once to one channel's, as far as some memory could hold them."""
    product = scheduler.product
    most_bytes = max(room.l2_bytes, room.l3_bytes) if scheduler.weights_from_l3 else room.l2_bytes
    if product.weight_bytes <= most_bytes:
        yield Chunk(product.out_channels, resident=True)
    if product.groups > 1:
        yield Chunk(product.out_channels)
    channel_bytes = product.weight_bytes / (product.groups * product.out_channels)
    for channels in fractions_of(scheduler.panel):
        if channels < product.out_channels and BUFFERS * channels * channel_bytes <= most_bytes:
            yield Chunk(channels)


def _nests(scheduler: NestScheduler, room: Room, chunk: Chunk) -> Iterator[Nest]:
    """From the largest block that could fit L2 to the smallest."""
    product = scheduler.product
    most_positions = room.l2_bytes / (product.in_channels * scheduler.position_bytes)
    for groups in piece_sizes(product.groups):
        if groups * product.positions <= most_positions:
            yield Nest(groups, product.positions, chunk)
    for positions in _run_lengths(product.positions, scheduler.panel):
        if BUFFERS * positions <= most_positions:
            yield Nest(1, positions, chunk)


@lru_cache(maxsize=1024)
def _run_lengths(positions: int, panel: int) -> list[int]:
    """Whole panels. Where L2 holds only a few, quarters too: the lengths that a smaller MMA would have."""
    lengths = set(piece_sizes(positions, panel))
    lengths.update(range(panel, 4 * panel, ceil_div(panel, 4)))
    return sorted([length for length in lengths if length < positions], reverse=True)


def _fitting(scheduler: NestScheduler, nests: Iterator[Nest], too_large: list[Nest]) -> Iterator[Schedule]:
    """Those that are cut along the positions and do not fit go to `too_large`."""
    panel, positions = scheduler.panel, scheduler.product.positions
    any_fitted = False
    for nest in nests:
        if any_fitted and panel < nest.positions < positions and nest.positions % panel:
            continue  # a part-filled panel pays only as the largest block that fits
        schedule = scheduler.schedule(nest)
        if schedule:
            any_fitted = True
            yield schedule
        elif nest.positions < positions:
            too_large.append(nest)
