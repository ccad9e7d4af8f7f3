"""A layer as the tilers see it. Layers that are equal here get the same schedule."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from c7xsim.compiler.program import Dims, Layer, Program, Scoring, dims_of
from c7xsim.cost.transfers import Route
from c7xsim.graph.layer_kinds import LayerKind
from c7xsim.graph.shapes.windows import Window
from c7xsim.planner.core_split import needed_dims
from c7xsim.planner.plan import Layout, Part
from c7xsim.targets.kernels import Kernel


class Operand(Struct, frozen=True):
    """The piece of an input that a layer reads."""

    dims: Dims
    element_bytes: int
    line_pitch: int
    in_l3: bool

    @property
    def bytes(self) -> int:
        """With the padding between its rows."""
        dims = self.dims
        return dims.frames * dims.channels * dims.height * self.line_pitch * self.element_bytes

    @property
    def route(self) -> Route:
        """How the DMA fetches it."""
        return "l3_read" if self.in_l3 else "ddr_read"


class Geometry(Struct, frozen=True):
    """The part of a layer that one core computes at a time, and where its data lives."""

    kind: LayerKind
    kernel: Kernel
    window: Window
    bits: int
    inner: int
    slowdown: float
    scoring: Scoring | None
    dims: Dims  # of the output
    inputs: tuple[Operand, ...]
    weight_bytes: int
    output_bytes: int
    output_in_l3: bool


class Room(Struct, frozen=True):
    """What a schedule may use."""

    l2_bytes: int
    l3_bytes: int
    may_reread: bool = True  # not if the output is written over the input


def geometry_of(
    layer: Layer, part: Part, program: Program, layouts: Mapping[str, Layout], in_l3: Sequence[bool]
) -> Geometry:
    """`in_l3` says of each input, and then of the output, whether it lives there."""
    operands = []
    for index, name in enumerate(layer.inputs):
        value = program.values[name]
        dims = _one_turn(needed_dims(layer, part, value.dims), part)
        operands.append(Operand(dims, value.bits // 8, layouts[name].line_pitch, in_l3[index]))

    output = layer.outputs[0]
    result, whole = program.values[output], dims_of(layer.shape)
    padded_bytes = result.bytes * layouts[output].line_pitch // result.dims.width
    part_bytes = padded_bytes * part.channels * part.rows // (whole.channels * whole.height * part.turns)
    return Geometry(
        kind=layer.kind,
        kernel=layer.kernel,
        window=layer.window,
        bits=layer.bits,
        inner=layer.inner,
        slowdown=layer.slowdown,
        scoring=layer.scoring,
        dims=_one_turn(Dims(whole.frames, part.channels, part.rows, whole.width), part),
        inputs=tuple(operands),
        weight_bytes=layer.weight_bytes * part.channels // whole.channels,
        output_bytes=max(1, part_bytes),
        output_in_l3=in_l3[-1],
    )


def _one_turn(dims: Dims, part: Part) -> Dims:
    if part.turns == 1:
        return dims
    return dims._replace(frames=max(1, dims.frames // part.turns))
