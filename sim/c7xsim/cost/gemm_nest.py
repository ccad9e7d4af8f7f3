"""The buffers, transfers and calls of a convolution or matmul. Every schedule is this loop nest, as in TI's plans:

    for each bundle of groups:
        for each run of output positions:        load that input, with all its channels, into L2
            for each chunk of output channels:   load those weights, unless they are resident
                multiply, and store the result

A sum over the taps is not split. So weights with very many taps come in chunks narrower than the MMA's panel,
which then runs part empty.
"""

from math import ceil

from msgspec import Struct

from c7xsim.base.units import KIB, ceil_div
from c7xsim.cost.gemm import Gemm, GemmWork
from c7xsim.cost.geometry import Budget, Footprint, Geometry
from c7xsim.cost.schedule import BUFFERS, Mode, Schedule, WeightPath
from c7xsim.cost.transfers import Move, bank_pitch
from c7xsim.targets.schema import Device


class Chunk(Struct, frozen=True):
    """The weights that the kernel is given at a time."""

    channels: int  # of each group in the block
    resident: bool = False  # all the weights are loaded before the loops
    tap_pieces: int = 1


class GemmCut(Struct, frozen=True):
    """A cut of a GEMM into blocks, given as the step of each loop."""

    groups: int
    positions: int
    chunk: Chunk
    keeps_halo: bool = True


class GemmNest:
    """The schedules of one convolution or matmul within one budget."""

    def __init__(
        self, geometry: Geometry, gemm: Gemm, budget: Budget, device: Device, groups_share_a_call: bool
    ) -> None:
        self._geometry = geometry
        self._budget = budget
        self._groups_share_a_call = groups_share_a_call
        self.gemm = gemm
        self.panel = device.mma.panel_at(geometry.bits)
        self._weights_from_l3 = bool(device.mma.weights_from_l3) and gemm.weight_route == "ddr_read"
        self._weights = Move(gemm.weight_route, gemm.weight_bytes, gemm.groups * gemm.out_channels)
        self._channel_bytes = gemm.weight_bytes / (gemm.groups * gemm.out_channels)  # one output channel's weights
        self._lead_bytes = device.timing.weight_lead_kib * KIB

        source = geometry.inputs[0]
        self._element_bytes = max(geometry.bits // 8, source.element_bytes)  # L2 holds it as wide as the layer computes
        channel_elements = gemm.in_bytes / (source.element_bytes * gemm.groups * gemm.in_channels)
        self._position_bytes = self._element_bytes * channel_elements / gemm.positions  # of one channel, in L2
        self.may_drop_halo = gemm.halo_elements > 0 and budget.may_reread
        self._most_weight_bytes = max(budget.l2_bytes, budget.l3_bytes) if self._weights_from_l3 else budget.l2_bytes

    def most_positions(self, chunk: Chunk) -> float:
        """Return how many positions' input fills the L2 that these weights leave. No cut with more in L2 can fit."""
        gemm, budget = self.gemm, self._budget
        l2_weight_bytes = gemm.weight_bytes if chunk.resident else BUFFERS * chunk.channels * self._channel_bytes
        if self._weights_from_l3 and l2_weight_bytes <= budget.l3_bytes:
            l2_weight_bytes = 0
        return (budget.l2_bytes - l2_weight_bytes) / (gemm.in_channels * self._position_bytes)

    def could_hold_weights(self) -> bool:
        """Return whether a memory that the kernel reads could hold all the weights, with nothing beside them."""
        return self.gemm.weight_bytes <= self._most_weight_bytes

    def could_stream(self, channels: int) -> bool:
        """Return whether such a memory could hold the buffers for chunks of so many output channels."""
        return BUFFERS * channels * self._channel_bytes <= self._most_weight_bytes

    def schedule(self, cut: GemmCut) -> Schedule | None:
        """Return the schedule of this cut, or None if it exceeds the budget."""
        geometry, gemm, chunk = self._geometry, self.gemm, cut.chunk
        passes = ceil_div(gemm.positions, cut.positions)
        input_blocks = ceil_div(gemm.groups, cut.groups) * passes
        chunks = ceil_div(gemm.out_channels, chunk.channels)
        blocks = input_blocks * chunks * chunk.tap_pieces
        weight_passes = passes if blocks > input_blocks else 1
        placed = self._place(cut, blocks, weight_passes, self._input_bytes(cut, input_blocks))
        if placed is None:
            return None
        footprint, weights = placed

        reads = 1.0 if cut.keeps_halo else gemm.reads_without_halo
        if chunk.tap_pieces > 1:  # the input is in pieces too, so L2 cannot keep it for the next chunk
            reads *= chunks
        in_rows = out_rows = input_blocks
        if gemm.is_convolution:  # each channel is a row of its own
            in_rows = gemm.groups * gemm.in_channels * passes
            out_rows = gemm.groups * gemm.out_channels * passes
        source = Move(geometry.inputs[0].route, gemm.in_bytes * reads, in_rows * reads)
        prologue, loads = self._moves(source, weights, input_blocks if chunks > 1 and chunk.tap_pieces == 1 else 0)
        return Schedule(
            blocks=blocks,
            work=self.work(cut),
            prologue=prologue,
            loads=loads,
            result_bytes=geometry.output_bytes,
            store=geometry.store(out_rows),
            l2_bytes=footprint.l2_bytes,
            l3_work_bytes=footprint.l3_bytes,
            weights=weights,
            rereads_halo=not cut.keeps_halo,
        )

    def work(self, cut: GemmCut) -> GemmWork:
        """Return the kernel's work with this cut.

        A strided call does one panel of output channels. Groups share a call only if each fits one panel.
        """
        gemm, chunk = self.gemm, cut.chunk
        passes = ceil_div(gemm.positions, cut.positions)
        calls = passes * ceil_div(gemm.out_channels, chunk.channels) * chunk.tap_pieces
        panels = ceil_div(chunk.channels, self.panel)
        further_groups = (gemm.groups - 1) * passes if gemm.is_convolution else 0
        shares_calls = gemm.is_convolution and self._groups_share_a_call and panels == 1 and not gemm.strided
        if shares_calls:
            calls *= ceil_div(gemm.groups, cut.groups)
        elif gemm.strided:
            calls *= gemm.groups * panels
        else:
            calls *= gemm.groups
        return GemmWork(
            positions=gemm.positions,
            taps=gemm.taps,
            out_channels=gemm.out_channels,
            bits=self._geometry.bits,
            block_positions=cut.positions,
            chunk_channels=chunk.channels,
            calls=calls,
            groups=gemm.groups,
            group_switches=further_groups if shares_calls else 0,
            group_setups=0 if shares_calls else further_groups,
            strided=gemm.strided,
            is_convolution=gemm.is_convolution,
            slowdown=self._geometry.slowdown,
        )

    def _input_bytes(self, cut: GemmCut, input_blocks: int) -> int:
        """Return the L2 that the input's blocks take."""
        gemm, tap_pieces = self.gemm, cut.chunk.tap_pieces
        channel_bytes = min(BUFFERS, input_blocks * tap_pieces) * cut.positions * self._position_bytes
        if not cut.keeps_halo:
            channel_bytes *= gemm.reads_without_halo
        elif cut.positions < gemm.positions:
            channel_bytes += gemm.halo_elements * self._element_bytes
        if gemm.is_convolution and gemm.groups == 1:
            channel_bytes = bank_pitch(ceil(channel_bytes))
        return ceil(cut.groups * gemm.in_channels * channel_bytes / tap_pieces)

    def _place(self, cut: GemmCut, blocks: int, passes: int, input_bytes: int) -> tuple[Footprint, WeightPath] | None:
        """Find the weights a buffer beside the input, in L3 where that helps and L3 has room."""
        geometry, gemm, budget, chunk = self._geometry, self.gemm, self._budget, cut.chunk
        mode: Mode = "resident"
        buffer_bytes = gemm.weight_bytes
        if not chunk.resident:
            mode = "streamed"
            share = cut.groups * chunk.channels / (gemm.groups * gemm.out_channels * chunk.tap_pieces)
            buffer_bytes = ceil(min(BUFFERS, blocks) * share * gemm.weight_bytes)
        source = "DDR" if gemm.weight_route == "ddr_read" else "L3"

        if self._weights_from_l3:
            footprint = budget.footprint(geometry, blocks, input_bytes, buffer_bytes)
            if footprint:
                return footprint, WeightPath(mode, "L3", passes)
        elif mode == "streamed" and source == "DDR":
            footprint = budget.footprint(geometry, blocks, input_bytes + buffer_bytes, gemm.weight_bytes)
            if footprint:
                return footprint, WeightPath("staged", "L2", passes)
        footprint = budget.footprint(geometry, blocks, input_bytes + buffer_bytes, 0)
        if footprint:
            return footprint, WeightPath(mode, "L2", passes, source)
        return None

    def _moves(self, source: Move, weights: WeightPath, held_blocks: int) -> tuple[tuple[Move, ...], tuple[Move, ...]]:
        """Return the prologue and the blocks' loads. `held_blocks` counts input blocks that meet several chunks."""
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
