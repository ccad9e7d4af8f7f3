"""Blocks for convolutions and matrix products. Every schedule is this loop nest, which is that of TI's plans:

    for each bundle of groups:
        for each run of output positions:        load that input, with all its channels, into L2
            for each chunk of output channels:   load those weights, unless they are resident
                multiply, and store the result

A sum over the taps is never split. So weights with very many taps come in chunks narrower than the MMA's panel,
which then runs part empty.
"""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.cost.dense import DenseWork
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import Mode, Schedule, WeightPath
from c7xsim.cost.transfers import Move
from c7xsim.planner.layout import bank_pitch
from c7xsim.planner.tiling.choices import BUFFERS, Cheapest, Use, fractions_of, piece_sizes, with_output_buffers
from c7xsim.planner.tiling.geometry import Geometry, Room
from c7xsim.planner.tiling.product import product_of
from c7xsim.targets import kernels


class Nest(NamedTuple):
    """The step of each loop."""

    groups: int
    positions: int
    channels: int
    resident: bool  # all the weights are loaded before the loops
    tap_pieces: int = 1


class ProductTiler:
    """The schedules of one layer in one room."""

    def __init__(self, geometry: Geometry, room: Room, estimate: Estimator, groups_share_a_call: bool) -> None:
        self._geometry = geometry
        self._room = room
        self._estimate = estimate
        self._groups_share_a_call = groups_share_a_call
        self._product = product = product_of(geometry)
        self._is_convolution = geometry.kernel is kernels.DENSE
        self._panel = estimate.device.mma.panel_at(geometry.bits)
        self._weights_from_l3 = bool(estimate.device.mma.weights_from_l3) and product.weight_route == "ddr_read"
        # L2 holds the input as wide as the layer computes. These are bytes of one channel, for each position.
        self._element_bytes = max(geometry.bits // 8, geometry.inputs[0].element_bytes)
        in_elements = product.in_bytes / geometry.inputs[0].element_bytes
        self._position_bytes = self._element_bytes * in_elements / (product.groups * product.in_channels)
        self._position_bytes /= product.positions

    def cheapest(self) -> Cheapest:
        """Weigh each way of bringing the weights, with each size of block."""
        product, device = self._product, self._estimate.device
        best = Cheapest(self._estimate)
        for channels, resident in self._weight_chunks():
            if (
                not resident
                and self._work(Nest(product.groups, product.positions, channels, False)).cycles(device) >= best.cycles
            ):
                break  # narrower chunks only waste more of the panel
            for groups, positions in self._block_sizes():
                schedule = self._schedule(Nest(groups, positions, channels, resident))
                # Smaller blocks may leave room for the halo, and so move less.
                if schedule and not best.offer(schedule) and not schedule.rereads_halo:
                    break

        # A last resort for an L2 that cannot hold even one channel's taps. It costs more than any nest above.
        tap_pieces = 1
        while not best.schedule.blocks:
            tap_pieces *= 2
            schedule = self._schedule(Nest(1, 1, 1, False, tap_pieces))
            if schedule:
                best.offer(schedule)
        return best

    def _weight_chunks(self) -> Iterator[tuple[int, bool]]:
        """Output channels at a time, and whether the weights are resident."""
        product, room = self._product, self._room
        most_bytes = max(room.l2_bytes, room.l3_bytes) if self._weights_from_l3 else room.l2_bytes
        if product.weight_bytes <= most_bytes:
            yield product.out_channels, True
        if product.groups > 1:
            yield product.out_channels, False
        channel_bytes = product.weight_bytes / (product.groups * product.out_channels)
        for channels in fractions_of(self._panel):
            if channels < product.out_channels and BUFFERS * channels * channel_bytes <= most_bytes:
                yield channels, False

    def _block_sizes(self) -> Iterator[tuple[int, int]]:
        """Groups and positions, from the largest block that could fit L2 to the smallest."""
        product = self._product
        most_positions = self._room.l2_bytes / (product.in_channels * self._position_bytes)
        for groups in piece_sizes(product.groups):
            if groups * product.positions <= most_positions:
                yield groups, product.positions
        for positions in piece_sizes(product.positions, self._panel)[1:]:
            if BUFFERS * positions <= most_positions:
                yield 1, positions

    def _schedule(self, nest: Nest) -> Schedule | None:
        """None if it does not fit."""
        product = self._product
        passes = ceil_div(product.positions, nest.positions)
        input_blocks = ceil_div(product.groups, nest.groups) * passes
        chunks = ceil_div(product.out_channels, nest.channels)
        blocks = input_blocks * chunks * nest.tap_pieces
        weight_passes = passes if chunks * nest.tap_pieces > 1 else 1

        # With the halo kept, each input is fetched once. Without it, blocks may fit that otherwise do not.
        rereads = nest.tap_pieces > 1
        reads = chunks * product.reads_without_halo if rereads else 1.0
        placed = self._place(nest, blocks, weight_passes, self._input_bytes(nest, input_blocks, not rereads))
        if placed is None and passes > 1 and product.halo_elements and self._room.may_reread and not rereads:
            rereads = True
            reads = product.reads_without_halo
            placed = self._place(nest, blocks, weight_passes, self._input_bytes(nest, input_blocks, False))
        if placed is None:
            return None

        use, weights = placed
        rows = product.groups * product.in_channels * passes if self._is_convolution else input_blocks
        source = Move(self._geometry.inputs[0].route, product.in_bytes * reads, rows * reads)
        prologue, loads = self._moves(source, weights, input_blocks if chunks > 1 and reads == 1 else 0)
        store = None
        if not self._geometry.output_in_l3:
            rows = product.groups * product.out_channels * passes if self._is_convolution else blocks
            store = Move("ddr_write", self._geometry.output_bytes, rows)
        return Schedule(
            blocks=blocks,
            work=self._work(nest),
            prologue=prologue,
            loads=loads,
            result_bytes=self._geometry.output_bytes,
            store=store,
            l2_bytes=use.l2_bytes,
            l3_work_bytes=use.l3_bytes,
            weights=weights,
            rereads_halo=rereads,
        )

    def _input_bytes(self, nest: Nest, input_blocks: int, keeps_halo: bool) -> int:
        """The L2 that the input's blocks take."""
        product = self._product
        channel_bytes = min(BUFFERS, input_blocks * nest.tap_pieces) * nest.positions * self._position_bytes
        if not keeps_halo:
            channel_bytes *= product.reads_without_halo
        elif nest.positions < product.positions:
            channel_bytes += product.halo_elements * self._element_bytes
        if self._is_convolution and product.groups == 1:
            channel_bytes = bank_pitch(ceil(channel_bytes))
        return ceil(nest.groups * product.in_channels * channel_bytes / nest.tap_pieces)

    def _place(self, nest: Nest, blocks: int, passes: int, input_bytes: int) -> tuple[Use, WeightPath] | None:
        """Find the weights a buffer beside the input, in L3 where that helps and L3 has room."""
        geometry, product, room = self._geometry, self._product, self._room
        buffer_bytes = product.weight_bytes
        if not nest.resident:
            share = nest.groups * nest.channels / (product.groups * product.out_channels * nest.tap_pieces)
            buffer_bytes = ceil(min(BUFFERS, blocks) * share * product.weight_bytes)
        mode: Mode = "resident" if nest.resident else "streamed"
        source = "DDR" if product.weight_route == "ddr_read" else "L3"

        if self._weights_from_l3:
            use = with_output_buffers(geometry, blocks, Use(input_bytes, buffer_bytes), room)
            if use:
                return use, WeightPath(mode, "L3", passes)
        elif not nest.resident and source == "DDR":
            use = with_output_buffers(geometry, blocks, Use(input_bytes + buffer_bytes, product.weight_bytes), room)
            if use:
                return use, WeightPath("staged", "L2", passes)
        use = with_output_buffers(geometry, blocks, Use(input_bytes + buffer_bytes, 0), room)
        if use:
            return use, WeightPath(mode, "L2", passes, source)
        return None

    def _moves(self, source: Move, weights: WeightPath, held_blocks: int) -> tuple[tuple[Move, ...], tuple[Move, ...]]:
        """The prologue, and the blocks' loads. `held_blocks` are input blocks that each meet several chunks."""
        product = self._product
        whole = Move(product.weight_route, product.weight_bytes, 1)
        if weights.mode == "resident":
            return (whole,), (source,)

        prologue, loads = [], []
        if weights.passes == 1:  # each chunk goes on to the kernel as it arrives
            loads.append(whole)
        elif weights.mode == "staged":
            prologue.append(whole)
            loads.append(Move("l3_read", whole.bytes * weights.passes))
        else:  # assumed: the first pass waits for the weights as long as a staged layer does
            prologue.append(whole)
            loads.append(whole.times(weights.passes - 1))
        if held_blocks:  # the first must be there before the first chunk is of any use
            prologue.append(source.times(1 / held_blocks))
            source = source.times(1 - 1 / held_blocks)
        if source.bytes:
            loads.append(source)
        return tuple(prologue), tuple(loads)

    def _work(self, nest: Nest) -> DenseWork:
        """A strided call does one panel of output channels; groups share a call only if each fits one panel."""
        product = self._product
        passes = ceil_div(product.positions, nest.positions)
        calls = passes * ceil_div(product.out_channels, nest.channels) * nest.tap_pieces
        panels = ceil_div(nest.channels, self._panel)
        further_groups = (product.groups - 1) * passes if self._is_convolution else 0
        shares_calls = self._is_convolution and self._groups_share_a_call and panels == 1 and not product.strided
        if shares_calls:
            calls *= ceil_div(product.groups, nest.groups)
        else:
            calls *= product.groups * (panels if product.strided else 1)
        return DenseWork(
            positions=product.positions,
            taps=product.taps,
            out_channels=product.out_channels,
            bits=self._geometry.bits,
            block_positions=nest.positions,
            chunk_channels=nest.channels,
            calls=calls,
            groups=product.groups,
            group_switches=further_groups if shares_calls else 0,
            group_setups=0 if shares_calls else further_groups,
            strided=product.strided,
            is_convolution=self._is_convolution,
            slowdown=self._geometry.slowdown,
        )
