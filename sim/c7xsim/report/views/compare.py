"""The report of `compare`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import Table, Tile, View, signed
from c7xsim.report.figure import Plot, figure, text
from c7xsim.report.views.validate import scatter
from c7xsim.results.answer import overrides_text
from c7xsim.results.comparison import Comparison, LayerPair

_MOST_DIFFERING = 8


def view(comparison: Comparison) -> View:
    """Show the totals, the layers that differ most, and then every layer."""
    pairs = comparison.layers
    source = "Board" if comparison.from_board else "Estimator"
    reference_cycles = sum(pair.reference_cycles for pair in pairs)
    simulated_cycles = sum(pair.cycles for pair in pairs)
    error = simulated_cycles / reference_cycles - 1 if reference_cycles else None
    tiles = [
        Tile("Matched", counted(len(pairs), "layer"), f"{counted(len(comparison.unmatched), 'layer')} unmatched"),
        Tile(source, f"{reference_cycles / 1e6:.2f} M cycles", "over the matched layers"),
        Tile("Simulated", f"{simulated_cycles / 1e6:.2f} M cycles", f"{signed(error)} against the {source.lower()}"),
    ]

    tables = []
    if len(pairs) > _MOST_DIFFERING:
        differing = sorted(pairs, key=lambda pair: -abs(pair.difference))[:_MOST_DIFFERING]
        tables.append(_pairs_table("Layers that differ most", differing, source))
    tables.append(_pairs_table("Cycles of every matched layer", pairs, source))
    if comparison.unmatched:
        rows = [(layer.side, layer.name, f"{layer.cycles:,}") for layer in comparison.unmatched]
        tables.append(Table("Unmatched layers", ("Side", "~Layer", ">Cycles"), rows, wraps=False))

    device = comparison.device
    if comparison.overrides:
        device += f" with {overrides_text(comparison.overrides)}"
    title = f"{comparison.model} on {device}, SDK {comparison.sdk}, beside {Path(comparison.reference).name}"
    return View(title, tiles=tiles, tables=tables, notes=[comparison.caveat] if comparison.caveat else [])


def _pairs_table(title: str, pairs: Sequence[LayerPair], source: str) -> Table:
    rows = []
    for pair in pairs:
        ratio = f"{pair.cycles / pair.reference_cycles:.2f}" if pair.reference_cycles else "-"
        cycles = f"{pair.reference_cycles:,}", f"{pair.cycles:,}"
        rows.append((str(pair.reference_layer), pair.name, pair.type, *cycles, ratio, pair.matched_by))
    headings = (">#", "~Layer", "Type", f">{source}", ">Simulated", ">Ratio", "Matched by")
    return Table(title, headings, rows, wraps=False)


def plots(comparison: Comparison) -> Iterator[Plot]:
    """Plot each matched layer's cycles beside the reference's, in order and then one against the other."""
    reference = "Board" if comparison.from_board else "TI's estimator"
    pairs = comparison.layers
    names = [text(pair.name) for pair in pairs]
    bars = [
        {"type": "bar", "name": reference, "y": [pair.reference_cycles for pair in pairs], "hovertext": names},
        {"type": "bar", "name": "Simulated", "y": [pair.cycles for pair in pairs], "hovertext": names},
    ]
    yield Plot("layers", "Cycles of each layer", "", figure(bars, "Matched layer", "Time (cycles)"))

    by_type: dict[str, list[tuple[float, float, str]]] = {}
    for pair in pairs:
        by_type.setdefault(pair.type, []).append((pair.reference_cycles / 1e3, pair.cycles / 1e3, text(pair.name)))
    drawn = scatter(by_type, f"{reference} (thousand cycles)", "Simulated (thousand cycles)")
    yield Plot("scatter", "Layer against layer", "", drawn)
