"""The tables of `run` and `check`."""

from c7xsim.base.units import counted, shape_text
from c7xsim.diagnostics.layer_table import bound_of
from c7xsim.report.content import BOUND_WORDS, Table, ms
from c7xsim.results.simulation import LayerResult, Result

_SLOWEST_LAYERS = 8
_SMALLEST_PART = 0.01  # of the time; lesser parts share a row
_BAR_CELLS = 30


def breakdown_table(result: Result) -> Table:
    """Where all the time goes, and how far that is from the MMA's peak."""
    parts = result.time_breakdown_ms or {}
    total_ms = sum(parts.values())
    shown = {name: time_ms for name, time_ms in parts.items() if time_ms >= _SMALLEST_PART * total_ms}
    if len(parts) - len(shown) > 1:
        shown["the rest"] = total_ms - sum(shown.values())
    else:
        shown = dict(parts)
    rows = []
    for name, time_ms in shown.items():
        share = time_ms / total_ms
        rows.append((name, ms(time_ms), f"{share:.0%}", "#" * round(share * _BAR_CELLS)))
    caption = ""
    if result.ideal_mac_ms:
        caption = (
            f"At the MMA's peak its MACs would take {ms(result.ideal_mac_ms)} ms; "
            f"the call takes {total_ms / result.ideal_mac_ms:.1f} times that."
        )
    return Table("Where the time goes", ("Part", ">ms", ">Share", " "), rows, caption)


def slowest_layers_table(result: Result) -> Table:
    """The layers that matter most, each with its cause."""
    layers = result.layers or ()
    slowest = sorted(layers, key=lambda layer: -layer.time_ms)[:_SLOWEST_LAYERS]
    rows = []
    for layer in slowest:
        rows.append((f"{layer.name} ({layer.type}, {_shape(layer)})", ms(layer.time_ms), layer.why))
    caption = ""
    if len(layers) > len(slowest) and result.latency_ms:
        share = sum(layer.time_ms for layer in slowest) / result.latency_ms.invoke
        caption = f"These take {share:.0%} of the time. --all-layers lists all {counted(len(layers), 'layer')}."
    return Table("Slowest layers", ("~Layer", ">ms", "~Why"), rows, caption)


def layer_table(result: Result) -> Table:
    """Every layer, in the order that they run."""
    rows = []
    for index, layer in enumerate(result.layers or ()):
        row = (
            str(index),
            layer.name,
            layer.type,
            _shape(layer),
            layer.output_memory.upper(),
            f"{layer.time_ms * 1e3:.0f}",
            "" if layer.mma_utilisation is None else f"{layer.mma_utilisation:.0%}",
            f"{layer.ddr_bytes / 1e3:.0f}",
            BOUND_WORDS[bound_of(layer)],
        )
        rows.append(row)
    headings = (">#", "~Layer", "Type", "Output", "Kept", ">us", ">MMA", ">DDR kB", "Bound")
    caption = "Kept is the memory that holds the output, and MMA the share of its peak that the layer reaches."
    return Table("Every layer", headings, rows, caption, wraps=False)


def buffer_tables(result: Result) -> list[Table]:
    """What the application must allocate."""
    kinds = []
    layouts = []
    for side, buffers in (("in", result.inputs), ("out", result.outputs)):
        for index, buffer in enumerate(buffers):
            place = f"{side} {index}"
            size = f"{buffer.bytes:,}"
            kinds.append((place, buffer.name, shape_text(buffer.shape), buffer.element_type, size, buffer.scaled_by))
            padding = " ".join(map(str, buffer.padding))
            pitches = str(buffer.line_pitch), str(buffer.channel_pitch)
            layouts.append((place, shape_text(buffer.runtime_shape), padding, *pitches))
    caption = "Padding is top, left, bottom, right; pitches are in elements."
    if result.flow == "tidlrt":
        caption += " Both follow TI's compiled plans; on a board, take them from the I/O descriptor."
    layout_headings = ("Index", "Shape at run time", "Padding", ">Line pitch", ">Channel pitch")
    return [
        Table("Inputs and outputs", ("Index", "~Name", "Shape", "Type", ">Bytes", "Scaled by"), kinds),
        Table("Their layout", layout_headings, layouts, caption),
    ]


def _shape(layer: LayerResult) -> str:
    """Without a batch of 1."""
    shape = layer.output_shape
    return shape_text(shape[1:] if len(shape) > 2 and shape[0] == 1 else shape)
