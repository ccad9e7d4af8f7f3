"""Describe each layer for the page: its row in the table, the words of its panel, and when it runs."""

from collections.abc import Sequence
from typing import Any

from c7xsim.base.units import bytes_text, counted, shape_text
from c7xsim.diagnostics.summary import bound_of
from c7xsim.report.content import BOUND_WORDS, Table
from c7xsim.report.explorer.layers import UNIT_WORDS, ShownLayer
from c7xsim.report.figure import COLOURS
from c7xsim.results.simulation import SHORTEST_CALL_MS, LayerResult, Result

PART_WORDS = {"compute": "Compute", "ddr": "Waiting for DDR", "on_chip": "On-chip moves", "overhead": "Overhead"}


def cycle_parts(timing: LayerResult) -> dict[str, int]:
    """Split the layer's cycles by the keys of PART_WORDS."""
    return {
        "compute": timing.compute_cycles,
        "ddr": timing.ddr_wait_cycles,
        "on_chip": timing.on_chip_wait_cycles,
        "overhead": timing.overhead_cycles,
    }


def layer_details(layer: ShownLayer, result: Result, intervals: list[list[float]]) -> dict[str, Any]:
    """Return what the detail panel shows of a layer, as plain data for JSON."""
    details = {
        "index": layer.index,
        "name": layer.name,
        "type": layer.type,
        "nodes": layer.nodes,
        "sources": layer.sources,
        "findings": layer.findings,
        "flags": layer.flag_words,
        "intervals": intervals,
        "timeMs": None,
        "why": "",
        "parts": [],
        "facts": [("Type", layer.type), ("Unit", UNIT_WORDS[layer.unit]), ("Output", layer.output_shape)],
    }
    timing = layer.timing
    if timing and result.latency_ms:
        details["timeMs"] = timing.time_ms
        details["why"] = timing.why
        details["parts"] = _parts(timing)
        details["facts"] = _facts(timing, result.latency_ms.invoke)
    return details


def _parts(timing: LayerResult) -> list[dict[str, Any]]:
    parts = []
    for part, cycles in cycle_parts(timing).items():
        if cycles:
            parts.append({"label": PART_WORDS[part], "cycles": cycles, "colour": COLOURS[part]})
    return parts


def _facts(timing: LayerResult, invoke_ms: float) -> list[tuple[str, str]]:
    share = timing.time_ms / max(invoke_ms, SHORTEST_CALL_MS)
    facts = [
        ("Time", f"{timing.time_ms * 1e3:,.1f} µs, {share:.1%} of the call"),
        ("Type", f"{timing.type}, {timing.bits} bits, on the {UNIT_WORDS[timing.unit]}"),
        ("Input", ", ".join(map(shape_text, timing.input_shapes))),
        ("Output", shape_text(timing.output_shape)),
        ("Output in", f"{timing.output_memory.upper()}, {bytes_text(timing.output_bytes)}"),
        ("DDR traffic", f"{timing.ddr_read_bytes / 1e3:,.0f} kB read, {timing.ddr_write_bytes / 1e3:,.0f} kB written"),
    ]
    if timing.macs:
        facts.append(("MACs", f"{timing.macs:,}"))
    if timing.mma_utilisation is not None:
        facts.append(("MMA use", f"{timing.mma_utilisation:.1%} of its peak"))
    if timing.unit == "arm":
        return facts
    if timing.weight_bytes:
        facts.append(("Weights", f"{bytes_text(timing.weight_bytes)}, {timing.weights_path}"))
    blocks = f"{timing.blocks:,}"
    if timing.slices > 1:
        blocks += f", over {counted(timing.slices, 'slice')}"
    facts.append(("Blocks", blocks))
    facts.append(("Bound by", BOUND_WORDS[bound_of(timing)]))
    facts.append(("Cycles", f"{timing.cycles:,}"))
    return facts


def layer_table(layers: Sequence[ShownLayer]) -> Table:
    """Return the table whose row N is layer N. A network that was not timed has no columns of times."""
    if layers[0].unit == "uncompiled":
        rows = [(str(node.index), node.name, node.type, ", ".join(node.flag_words)) for node in layers]
        return Table("Nodes of the file", (">#", "~Node", "Type", "Flags"), rows)
    cells = [_cells(layer) for layer in layers]
    return Table("Layers", headings=list(cells[0]), rows=[list(row.values()) for row in cells])


def _cells(layer: ShownLayer) -> dict[str, str]:
    """Return the layer's cells, by their column's heading."""
    cells = {">#": str(layer.index), "~Layer": layer.name, "Type": layer.type}
    timing = layer.timing
    if timing:
        cells[">Time (µs)"] = f"{timing.time_ms * 1e3:,.1f}"
        cells["~Why"] = timing.why
    cells["Unit"] = UNIT_WORDS[layer.unit]
    if timing:
        cells["Bound"] = BOUND_WORDS[bound_of(timing)]
        cells[">MMA %"] = "" if timing.mma_utilisation is None else f"{100 * timing.mma_utilisation:.0f}"
        cells[">DDR (kB)"] = f"{timing.ddr_bytes / 1e3:,.0f}"
    cells["Flags"] = ", ".join(layer.flag_words)
    cells["Output"] = layer.output_shape
    if timing:
        cells["Output in"] = timing.output_memory.upper()
    cells["~Source nodes"] = ", ".join(layer.nodes)
    return cells
