"""What the cost of a layer depends on. Layers with equal geometries and budgets get the same schedule."""

from math import prod

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims, Scoring
from c7xsim.cost.schedule import BUFFERS
from c7xsim.cost.transfers import Move, Route
from c7xsim.graph.layer_kinds import ELTWISE, LayerKind
from c7xsim.graph.shapes.windows import Window
from c7xsim.targets.kernels import Kernel


class Operand(Struct, frozen=True):
    """The piece of an input that a layer reads."""

    dims: Dims
    element_bytes: int
    line_pitch: int
    in_l3: bool

    @property
    def bytes(self) -> int:
        """The operand's size, with the padding between its rows."""
        dims = self.dims
        return dims.planes * dims.height * self.line_pitch * self.element_bytes

    @property
    def route(self) -> Route:
        """The route by which the DMA fetches the operand."""
        return "l3_read" if self.in_l3 else "ddr_read"


class Geometry(Struct, frozen=True):
    """The part of a layer that one core computes at a time, and where its data lives."""

    kind: LayerKind
    kernel: Kernel
    window: Window
    bits: int
    inner: int
    slowdown: str
    scoring: Scoring | None
    dims: Dims  # of the output
    inputs: tuple[Operand, ...]
    weight_bytes: int
    output_bytes: int
    output_in_l3: bool

    @property
    def strided(self) -> bool:
        return max(self.window.strides) > 1

    @property
    def broadcasts(self) -> list[Operand]:
        """The inputs that an element-wise layer repeats, to match its output."""
        if self.kind is not ELTWISE:
            return []
        return [operand for operand in self.inputs if prod(operand.dims) < prod(self.dims)]

    def store(self, rows: int) -> Move | None:
        """Return the transfer that takes the output to DDR in so many contiguous runs, or None if it lives in L3."""
        return None if self.output_in_l3 else Move("ddr_write", self.output_bytes, rows)


class Footprint(Struct, frozen=True):
    """What a schedule takes of each memory."""

    l2_bytes: int
    l3_bytes: int


class Budget(Struct, frozen=True):
    """What a schedule may take of each memory."""

    l2_bytes: int
    l3_bytes: int
    may_reread: bool = True  # False if the output is written over the input

    def footprint(self, geometry: Geometry, blocks: int, l2_bytes: int, l3_bytes: int) -> Footprint | None:
        """Add the output's buffers to those given, and return the total, or None if it exceeds the budget.

        Results bound for DDR wait in L3, or in L2 if L3 is full, as in TI's plans.
        """
        if not geometry.output_in_l3:
            waiting_bytes = min(BUFFERS, blocks) * ceil_div(geometry.output_bytes, blocks)
            if l3_bytes + waiting_bytes <= self.l3_bytes:
                l3_bytes += waiting_bytes
            else:
                l2_bytes += waiting_bytes
        if l2_bytes > self.l2_bytes or l3_bytes > self.l3_bytes:
            return None
        return Footprint(l2_bytes, l3_bytes)
