"""Low-latency mode: every core computes a share of each layer in its own L3, and they trade the rest through DDR."""

from collections.abc import Sequence

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims, Layer, Program, dims_of
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Move, Part
from c7xsim.planner.work import rows_needed
from c7xsim.targets import kernels


def whole(layer: Layer) -> Part:
    dims = dims_of(layer.shape)
    return Part(dims.height, dims.channels)


def split(layer: Layer, program: Program, cores: int) -> Part:
    """By channel where that moves less (each core then fetches only its weights), else by height, else not at all."""
    dims = dims_of(layer.shape)
    by_rows = (
        layer.kind.cut_by_rows != "never" and layer.kernel not in (kernels.ARM, kernels.REDUCE) and dims.height >= cores
    )
    dense = layer.kernel is kernels.DENSE and layer.window.groups == 1
    by_channels = (
        (dense or layer.kernel.by_channel or layer.kind is kinds.MATMUL)
        and layer.kernel is not kernels.ARM
        and dims.channels >= cores
    )
    heavy = dense and layer.weight_bytes > program.values[layer.inputs[0]].bytes
    if by_channels and (heavy or not by_rows):
        return Part(dims.height, ceil_div(dims.channels, cores), cores=cores)
    return Part(ceil_div(dims.height, cores), dims.channels, cores=cores) if by_rows else whole(layer)


def needed_dims(layer: Layer, part: Part, source: Dims) -> Dims:
    """The piece of an input behind a part of the output."""
    channels = dims_of(layer.shape).channels
    own_channels = (
        source.channels if layer.kernel is kernels.DENSE else ceil_div(source.channels * part.channels, channels)
    )
    return source._replace(channels=own_channels, height=rows_needed(layer, source.height, part.rows))


def held_dims(layers: Sequence[Layer], parts: Sequence[Part], program: Program) -> dict[str, Dims]:
    """What one core keeps of each tensor: the most that it writes or reads."""
    held: dict[str, Dims] = {}
    for layer, part in zip(layers, parts, strict=True):
        for name in layer.inputs + layer.outputs:
            value = program.values[name]
            dims = value.dims
            if name in layer.inputs and not value.shared:
                dims = needed_dims(layer, part, dims)
            elif not value.shared and value.shape == layer.shape:
                dims = dims._replace(channels=part.channels, height=part.rows)
            held[name] = Dims(*map(max, dims, held.get(name, dims)))
    return held


def exchange(layer: Layer, part: Part, name: str, written: Part, program: Program, cores: int) -> tuple[Move, ...]:
    """What one core sends and fetches before a layer, of an input that lives in the cores' L3."""
    value = program.values[name]
    need, dims = needed_dims(layer, part, value.dims), value.dims
    row_bytes = value.bytes / (dims.channels * dims.height)
    own_rows = min(need.height, written.rows) * min(need.channels, written.channels)
    if written.cores == 1 and part.cores > 1:
        own_rows = 0  # all of it is on the first core
    lacking_bytes = (need.height * need.channels - own_rows) * row_bytes
    if lacking_bytes <= 0:
        return ()
    sent_bytes = min(lacking_bytes, value.bytes / (cores if part.cores > 1 else 1))
    return Move("ddr_write", sent_bytes, need.channels), Move("ddr_read", lacking_bytes, need.channels)
