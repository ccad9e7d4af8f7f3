"""The table of every layer."""

from collections.abc import Sequence

from c7xsim.diagnostics.layer_table import bound_of
from c7xsim.report.content import BOUND_WORDS, Table
from c7xsim.report.explorer.layers import UNIT_WORDS, ShownLayer


def layer_table(layers: Sequence[ShownLayer]) -> Table:
    """Row N is layer N. A network that was not timed has no columns of times."""
    if layers[0].unit == "uncompiled":
        rows = [(str(node.index), node.name, node.type, ", ".join(node.flag_words)) for node in layers]
        return Table("Nodes of the file", (">#", "Node", "Type", "Flags"), rows)
    cells = [_cells(layer) for layer in layers]
    return Table("Layers", headings=list(cells[0]), rows=[list(row.values()) for row in cells])


def _cells(layer: ShownLayer) -> dict[str, str]:
    """By heading."""
    cells = {">#": str(layer.index), "~Layer": layer.name, "Type": layer.type, "Unit": UNIT_WORDS[layer.unit]}
    timing = layer.timing
    if timing:
        cells[">Time (µs)"] = f"{timing.time_ms * 1e3:,.1f}"
        cells["Bound"] = BOUND_WORDS[bound_of(timing)]
        cells[">MMA %"] = "" if timing.mma_utilisation is None else f"{100 * timing.mma_utilisation:.0f}"
        cells[">DDR (kB)"] = f"{timing.ddr_bytes / 1e3:,.0f}"
    cells["Flags"] = ", ".join(layer.flag_words)
    cells["Output"] = layer.output_shape
    if timing:
        cells["Output in"] = timing.output_memory.upper()
    cells["Source nodes"] = ", ".join(layer.nodes)
    if timing:
        cells["Why"] = timing.why
    return cells
