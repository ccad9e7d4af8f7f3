"""The part of a layer that one core computes at a time, and the input that it needs.

In low-latency mode every core computes a share of each layer in its own L3, and the cores trade the rest through DDR.
In a super-tiled chain a part is a horizontal slice.
"""

from collections.abc import Sequence
from itertools import pairwise

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims, Layer, Program, Value, dims_of
from c7xsim.compiler.target import Target
from c7xsim.cost.transfers import Move
from c7xsim.planner.plan import Part

# Assumed: TI does not say when a layer has too few channels to split. With fewer on each core than the panel of
# the widest MMA, four cores would be slower than one on YOLOX.
_FEWEST_CHANNELS = 64


def whole(layer: Layer) -> Part:
    """Return the part that is all of the layer's output, on one core."""
    dims = dims_of(layer.shape)
    return Part(dims.height, dims.channels)


def split(layer: Layer, program: Program, target: Target) -> Part:
    """Return one core's share of a layer.

    TI splits by batch, else by channel, else by height (edgeai-tidl-tools, multi_c7x.md). A batch that divides among
    the cores never gets here: see Target.splits_layers. The user's lists of layers come before this order.
    """
    options = target.options
    names = {*layer.nodes, *(program.values[name].origin for name in layer.outputs)}
    if layer.on_arm or names.intersection(options.single_core_layers or ()):
        return whole(layer)
    by_channel = _by_channel(layer, target.cores)
    by_height = _by_height(layer, target.cores)
    if by_height and names.intersection(options.height_split_layers or ()):
        return by_height
    if by_channel and names.intersection(options.channel_split_layers or ()):
        return by_channel
    if by_channel and by_channel.channels >= _FEWEST_CHANNELS:
        return by_channel
    return by_height or by_channel or whole(layer)


def _by_channel(layer: Layer, cores: int) -> Part | None:
    dims = dims_of(layer.shape)
    if not layer.cut_by_channels or dims.channels < cores:
        return None
    return Part(dims.height, ceil_div(dims.channels, cores), cores=cores)


def _by_height(layer: Layer, cores: int) -> Part | None:
    dims = dims_of(layer.shape)
    if layer.cut_by_rows == "never" or dims.height < cores:
        return None
    return Part(ceil_div(dims.height, cores), dims.channels, cores=cores)


def rows_needed(layer: Layer, in_rows: int, out_rows: int) -> int:
    """Return how many input rows the layer reads to compute `out_rows` rows of its output."""
    height = dims_of(layer.shape).height
    if out_rows >= height:
        return in_rows
    if layer.kind.windowed:
        return min(in_rows, (out_rows - 1) * layer.window.strides[0] + layer.window.reach[0])
    rows = ceil_div(in_rows * out_rows, height)
    if layer.kind.upsamples:
        rows += 1  # to interpolate with
    return min(in_rows, rows)


def slice_rows(layers: Sequence[Layer], program: Program, slices: int) -> list[int]:
    """Return the rows that each layer of a chain computes for one slice. Earlier layers redo the shared rows."""
    rows = [ceil_div(dims_of(layers[-1].shape).height, slices)]
    for layer, earlier in pairwise(reversed(layers)):
        height = program.values[earlier.outputs[0]].dims.height
        rows.append(rows_needed(layer, height, rows[-1]))
    return rows[::-1]


def needed_dims(layer: Layer, part: Part, source: Dims) -> Dims:
    """Return the piece of an input that a part of the output is computed from."""
    if part.is_whole:
        return source
    channels = source.channels
    if not layer.kernel.mixes_channels:
        channels = ceil_div(source.channels * part.channels, dims_of(layer.shape).channels)
    return source._replace(channels=channels, height=rows_needed(layer, source.height, part.rows))


def held_dims(layers: Sequence[Layer], parts: Sequence[Part], program: Program) -> dict[str, Dims]:
    """Return what one core keeps of each tensor: the most that it writes or reads."""
    held: dict[str, Dims] = {}
    for layer, part in zip(layers, parts, strict=True):
        for name in layer.inputs + layer.outputs:
            value = program.values[name]
            dims = value.dims
            if part.is_whole or value.shared:
                held[name] = dims
                continue
            if name in layer.inputs:
                dims = needed_dims(layer, part, dims)
            elif value.shape == layer.shape:
                dims = dims._replace(channels=part.channels, height=part.rows)
            held[name] = Dims(*map(max, dims, held.get(name, dims)))
    return held


def exchange(layer: Layer, part: Part, value: Value, written: Part, cores: int) -> tuple[Move, ...]:
    """Return what one core sends and fetches before a layer, of an input that lies in parts in the cores' L3."""
    need = needed_dims(layer, part, value.dims)
    row_bytes = value.bytes / (value.dims.channels * value.dims.height)
    own_rows = min(need.height, written.rows) * min(need.channels, written.channels)
    if written.cores == 1 and part.cores > 1:
        own_rows = 0  # all of it is on the first core
    lacking_bytes = (need.height * need.channels - own_rows) * row_bytes
    if lacking_bytes <= 0:
        return ()
    own_bytes = value.bytes / cores if part.cores > 1 else value.bytes
    sent = Move("ddr_write", min(lacking_bytes, own_bytes), need.channels)
    return sent, Move("ddr_read", lacking_bytes, need.channels)
