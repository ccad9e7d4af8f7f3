"""A layer's work as the tilers see it: the part to compute, where its data lives, and the room to do it in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims, Layer, dims_of
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Block, KernelCall, Move, Route, Run

# An output is staged in L3 unless that would shrink its blocks by more than this.
_MOST_SHRINKING = 8


class Operand(NamedTuple):
    dims: Dims
    element_bytes: int
    line_pitch: int
    in_l3: bool

    @property
    def bytes(self) -> int:
        return self.dims.frames * self.dims.channels * self.dims.height * self.line_pitch * self.element_bytes

    @property
    def route(self) -> Route:
        return "l3_read" if self.in_l3 else "ddr_read"


@dataclass(frozen=True)
class Work:
    layer: Layer
    dims: Dims  # of the part of the output that the kernel computes
    inputs: tuple[Operand, ...]
    output_bytes: int
    output_in_l3: bool
    weight_bytes: int
    l2_bytes: int
    l3_room_bytes: int

    def run(self, loads: list[Move], call: KernelCall, share: float, out_rows: float, repeats: int) -> Run:
        """Blocks that each give `share` of the output."""
        result_bytes = self.output_bytes * share
        store = None if self.output_in_l3 else Move("ddr_write", result_bytes, out_rows)
        return Run(Block(tuple(move for move in loads if move.bytes), call, result_bytes, store), repeats)

    def staged_share(self, share: float, least: float, room_bytes: int) -> float | None:
        """The largest share of the output, up to `share`, whose two blocks can be staged; None to store directly."""
        if self.output_in_l3:
            return share
        most = room_bytes // 2 / self.output_bytes
        return min(share, most) if most >= max(least, share / _MOST_SHRINKING) else None

    def staging_bytes(self, staged: float | None, runs: Sequence[Run]) -> int:
        """L3 for the blocks on their way to DDR, two at a time. `staged` is from `staged_share`."""
        if self.output_in_l3 or not staged:
            return 0
        return min(2, sum(run.repeats for run in runs)) * int(runs[0].block.result_bytes)


def rows_needed(layer: Layer, in_rows: int, out_rows: int) -> int:
    """Input rows behind `out_rows` rows of the layer's output."""
    height = dims_of(layer.shape).height
    if out_rows >= height:
        return in_rows
    if layer.kind in (kinds.CONV, kinds.POOL):
        return min(in_rows, (out_rows - 1) * layer.window.strides[0] + layer.window.reach[0])
    return min(in_rows, ceil_div(in_rows * out_rows, height) + (layer.kind in (kinds.RESIZE, kinds.DECONV)))


def pieces(total: int, most: int) -> Iterator[tuple[int, int]]:
    """Sizes and counts that make up `total`: full pieces, then the rest."""
    if total >= most:
        yield most, total // most
    if total % most:
        yield total % most, 1
