"""What one loop nest of tile_products.py holds in memory, moves and computes."""

from math import ceil

from msgspec import Struct

from c7xsim.base.units import KIB, ceil_div
from c7xsim.cost.dense import DenseWork
from c7xsim.cost.schedule import BUFFERS, Mode, Schedule, WeightPath
from c7xsim.cost.transfers import Move
from c7xsim.planner.layout import bank_pitch
from c7xsim.planner.tiling.choices import Use, with_output_buffers
from c7xsim.planner.tiling.geometry import Geometry, Room
from c7xsim.planner.tiling.product import product_of
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device


class Chunk(Struct, frozen=True):
    """The weights that the kernel is given at a time."""

    channels: int  # of each group in the block
    resident: bool = False  # all the weights are loaded before the loops
    tap_pieces: int = 1


class Nest(Struct, frozen=True):
    """The step of each loop."""

    groups: int
    positions: int
    chunk: Chunk
    keeps_halo: bool = True


class NestScheduler:
    """For one layer in one room."""

    def __init__(self, geometry: Geometry, room: Room, device: Device, groups_share_a_call: bool) -> None:
        self._geometry = geometry
        self._room = room
        self._is_convolution = geometry.kernel is kernels.DENSE
        self._groups_share_a_call = groups_share_a_call
        self.product = product = product_of(geometry)
        self.panel = device.mma.panel_at(geometry.bits)
        self.weights_from_l3 = bool(device.mma.weights_from_l3) and product.weight_route == "ddr_read"
        self._weights = Move(product.weight_route, product.weight_bytes, product.groups * product.out_channels)

        self._lead_bytes = device.timing.weight_lead_kib * KIB

        source = geometry.inputs[0]
        self._element_bytes = max(geometry.bits // 8, source.element_bytes)  # L2 holds it as wide as the layer computes
        channel_elements = product.in_bytes / (source.element_bytes * product.groups * product.in_channels)
        self.position_bytes = self._element_bytes * channel_elements / product.positions  # of one channel, in L2

    def schedule(self, nest: Nest) -> Schedule | None:
        """None if it does not fit."""
        geometry, product, chunk = self._geometry, self.product, nest.chunk
        passes = ceil_div(product.positions, nest.positions)
        input_blocks = ceil_div(product.groups, nest.groups) * passes
        chunks = ceil_div(product.out_channels, chunk.channels)
        blocks = input_blocks * chunks * chunk.tap_pieces
        weight_passes = passes if blocks > input_blocks else 1
        placed = self._place(nest, blocks, weight_passes, self._input_bytes(nest, input_blocks))
        if placed is None:
            return None
        use, weights = placed

        reads = 1.0 if nest.keeps_halo else product.reads_without_halo
        if chunk.tap_pieces > 1:  # the input is in pieces too, so L2 cannot keep it for the next chunk
            reads *= chunks
        in_rows = out_rows = input_blocks
        if self._is_convolution:  # each channel is a row of its own
            in_rows = product.groups * product.in_channels * passes
            out_rows = product.groups * product.out_channels * passes
        source = Move(geometry.inputs[0].route, product.in_bytes * reads, in_rows * reads)
        prologue, loads = self._moves(source, weights, input_blocks if chunks > 1 and chunk.tap_pieces == 1 else 0)
        return Schedule(
            blocks=blocks,
            work=self.work(nest),
            prologue=prologue,
            loads=loads,
            result_bytes=geometry.output_bytes,
            store=None if geometry.output_in_l3 else Move("ddr_write", geometry.output_bytes, out_rows),
            l2_bytes=use.l2_bytes,
            l3_work_bytes=use.l3_bytes,
            weights=weights,
            rereads_halo=not nest.keeps_halo,
        )

    def work(self, nest: Nest) -> DenseWork:
        """A strided call does one panel of output channels; groups share a call only if each fits one panel."""
        product, chunk = self.product, nest.chunk
        passes = ceil_div(product.positions, nest.positions)
        calls = passes * ceil_div(product.out_channels, chunk.channels) * chunk.tap_pieces
        panels = ceil_div(chunk.channels, self.panel)
        further_groups = (product.groups - 1) * passes if self._is_convolution else 0
        shares_calls = self._is_convolution and self._groups_share_a_call and panels == 1 and not product.strided
        if shares_calls:
            calls *= ceil_div(product.groups, nest.groups)
        elif product.strided:
            calls *= product.groups * panels
        else:
            calls *= product.groups
        return DenseWork(
            positions=product.positions,
            taps=product.taps,
            out_channels=product.out_channels,
            bits=self._geometry.bits,
            block_positions=nest.positions,
            chunk_channels=chunk.channels,
            calls=calls,
            groups=product.groups,
            group_switches=further_groups if shares_calls else 0,
            group_setups=0 if shares_calls else further_groups,
            strided=product.strided,
            is_convolution=self._is_convolution,
            slowdown=self._geometry.slowdown,
        )

    def _input_bytes(self, nest: Nest, input_blocks: int) -> int:
        """The L2 that the input's blocks take."""
        product, tap_pieces = self.product, nest.chunk.tap_pieces
        channel_bytes = min(BUFFERS, input_blocks * tap_pieces) * nest.positions * self.position_bytes
        if not nest.keeps_halo:
            channel_bytes *= product.reads_without_halo
        elif nest.positions < product.positions:
            channel_bytes += product.halo_elements * self._element_bytes
        if self._is_convolution and product.groups == 1:
            channel_bytes = bank_pitch(ceil(channel_bytes))
        return ceil(nest.groups * product.in_channels * channel_bytes / tap_pieces)

    def _place(self, nest: Nest, blocks: int, passes: int, input_bytes: int) -> tuple[Use, WeightPath] | None:
        """Find the weights a buffer beside the input, in L3 where that helps and L3 has room."""
        geometry, product, room, chunk = self._geometry, self.product, self._room, nest.chunk
        mode: Mode = "resident"
        buffer_bytes = product.weight_bytes
        if not chunk.resident:
            mode = "streamed"
            share = nest.groups * chunk.channels / (product.groups * product.out_channels * chunk.tap_pieces)
            buffer_bytes = ceil(min(BUFFERS, blocks) * share * product.weight_bytes)
        source = "DDR" if product.weight_route == "ddr_read" else "L3"

        if self.weights_from_l3:
            use = with_output_buffers(geometry, blocks, input_bytes, buffer_bytes, room)
            if use:
                return use, WeightPath(mode, "L3", passes)
        elif mode == "streamed" and source == "DDR":
            use = with_output_buffers(geometry, blocks, input_bytes + buffer_bytes, product.weight_bytes, room)
            if use:
                return use, WeightPath("staged", "L2", passes)
        use = with_output_buffers(geometry, blocks, input_bytes + buffer_bytes, 0, room)
        if use:
            return use, WeightPath(mode, "L2", passes, source)
        return None

    def _moves(self, source: Move, weights: WeightPath, held_blocks: int) -> tuple[tuple[Move, ...], tuple[Move, ...]]:
        """The prologue, and the blocks' loads. `held_blocks` are input blocks that each meet several chunks."""
        whole = self._weights
        if weights.mode == "resident":
            return (whole,), (source,)

        prologue, loads = [], []
        if weights.passes == 1:
            waited_share = self._lead_bytes / max(whole.bytes, self._lead_bytes)
            prologue.append(whole.times(waited_share))
            if waited_share < 1:
                loads.append(whole.times(1 - waited_share))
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
