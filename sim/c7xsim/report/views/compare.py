"""The report of `compare`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import NextStep, Table, Tile, View, signed, with_overrides
from c7xsim.report.figure import COLOURS, Plot, Trace, agreement_figure, bar_plot, figure, markers, text
from c7xsim.results.comparison import Comparison, LayerPair, TypeTotal

_MOST_DIFFERING = 8
_MOST_ROWS = 30
_ABOVE_ITS_BAR = 1.07


def view(comparison: Comparison) -> View:
    """Show the totals by kind of layer, the layers that differ most, and then every layer."""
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

    tables = [_totals_table(comparison, source)] if pairs else []
    if len(pairs) > _MOST_DIFFERING:
        tables.append(_pairs_table("Layers that differ most", _most_differing(pairs), source))
    if comparison.unmatched:
        rows = [(layer.side, layer.name, f"{layer.cycles:,}") for layer in comparison.unmatched]
        tables.append(Table("Unmatched layers", ("Side", "~Layer", ">Cycles"), rows, wraps=False, most_rows=_MOST_ROWS))
    tables.append(_pairs_table("Cycles of every matched layer", pairs, source))

    device = with_overrides(comparison.device, comparison.overrides)
    return View(
        f"{comparison.model} on {device}, SDK {comparison.sdk}, beside {Path(comparison.reference).name}",
        summary=_summary(comparison, error, source),
        tiles=tiles,
        tables=tables,
        notes=[comparison.caveat] if comparison.caveat else [],
        next_step=_next_step(comparison),
    )


def _next_step(comparison: Comparison) -> NextStep:
    if comparison.from_board:
        words = "Next, fit a device file to your board."
    else:
        words = "Only a board settles which is right. Next, time the network there, with a kit or with debug_level 1."
    return NextStep.of(words, comparison.next_command)


def _summary(comparison: Comparison, error: float | None, source: str) -> str:
    if error is None:
        return "No layer with any cycles could be matched."
    total, (layer, *_) = comparison.by_type[0], _most_differing(comparison.layers)
    if not layer.difference:
        return f"Every matched layer takes the same cycles as the {source.lower()}'s."
    return (
        f"The simulation is {signed(error)} against the {source.lower()}. The {total.type} layers differ most, by "
        f"{total.difference:+,} cycles in all. The worst layer is #{layer.reference_layer}, {layer.name}."
    )


def _most_differing(pairs: Sequence[LayerPair]) -> list[LayerPair]:
    return sorted(pairs, key=lambda pair: -abs(pair.difference))[:_MOST_DIFFERING]


def _cycle_cells(each: LayerPair | TypeTotal) -> tuple[str, str, str]:
    ratio = f"{each.cycles / each.reference_cycles:.2f}" if each.reference_cycles else "-"
    return f"{each.reference_cycles:,}", f"{each.cycles:,}", ratio


def _totals_table(comparison: Comparison, source: str) -> Table:
    rows = []
    for total in comparison.by_type:
        rows.append((total.type, str(total.layers), *_cycle_cells(total), f"{total.difference:+,}"))
    headings = ("Type", ">Layers", f">{source}", ">Simulated", ">Ratio", ">Difference")
    return Table("Cycles by kind of layer", headings, rows, first=True)


def _pairs_table(title: str, pairs: Sequence[LayerPair], source: str) -> Table:
    rows = []
    for pair in pairs:
        rows.append((str(pair.reference_layer), pair.name, pair.type, *_cycle_cells(pair), pair.matched_by))
    headings = (">#", "~Layer", "Type", f">{source}", ">Simulated", ">Ratio", "Matched by")
    worst = [pairs.index(pair) for pair in _most_differing(pairs)[:1] if pair.difference]
    return Table(title, headings, rows, wraps=False, alarming_rows=worst, most_rows=_MOST_ROWS)


def plots(comparison: Comparison) -> Iterator[Plot]:
    """Plot the totals by kind, each matched layer's cycles beside the reference's, and one against the other."""
    reference = "Board" if comparison.from_board else "TI's estimator"
    totals = comparison.by_type
    series = {reference: [total.reference_cycles for total in totals], "Simulated": [total.cycles for total in totals]}
    yield bar_plot("types", "Cycles by kind of layer", [total.type for total in totals], series, "Time (cycles)")
    yield _layers_plot(comparison.layers, reference)
    yield _agreement_plot(comparison.layers, reference)


def _layers_plot(pairs: Sequence[LayerPair], reference: str) -> Plot:
    each = {"x": [pair.reference_layer for pair in pairs], "hovertext": [text(pair.name) for pair in pairs]}
    traces: list[Trace] = [
        {"type": "bar", "name": reference, "y": [pair.reference_cycles for pair in pairs], **each},
        {"type": "bar", "name": "Simulated", "y": [pair.cycles for pair in pairs], **each},
    ]
    for worst in _most_differing(pairs)[:1]:
        height = _ABOVE_ITS_BAR * max(worst.cycles, worst.reference_cycles)
        marker = {"size": 13, "symbol": "triangle-down", "color": COLOURS["fails"]}
        traces.append(markers("Differs most", [worst.reference_layer], [height], marker, hoverinfo="skip"))
    return Plot("layers", "Cycles of each layer", "", figure(traces, "Layer, by its # in the table", "Time (cycles)"))


def _agreement_plot(pairs: Sequence[LayerPair], reference: str) -> Plot:
    traces = []
    for kind in dict.fromkeys(pair.type for pair in pairs):
        own = [pair for pair in pairs if pair.type == kind]
        theirs = [pair.reference_cycles / 1e3 for pair in own]
        ours = [pair.cycles / 1e3 for pair in own]
        names = [text(pair.name) for pair in own]
        traces.append(markers(text(kind), theirs, ours, {"size": 8, "opacity": 0.8}, hovertext=names))
    drawn = agreement_figure(traces, f"{reference} (thousand cycles)", "Simulated (thousand cycles)", 380)
    return Plot("scatter", "Layer against layer", "", drawn)
