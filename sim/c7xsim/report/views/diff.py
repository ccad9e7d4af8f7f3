"""The report of `diff`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import get_args

from c7xsim.findings.finding import Finding
from c7xsim.report.content import VERDICT_WORDS, Table, Tile, View, ms, rate
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, text
from c7xsim.report.views.run import describe, settings_of
from c7xsim.results.diff import Diff, LayerChange, Status, hand_over_ms
from c7xsim.results.simulation import Result

_MOST_LAYERS = 12
_LAYER_AXIS = "Layer, in execution order"
_STATUS_COLOURS = {"same": "overhead", "changed": "compute", "added": "ddr", "removed": "on_chip"}


def view(diff: Diff) -> View:
    """Show the totals, the findings that are new, and the layers that differ, the largest change first."""
    tables = []
    if diff.change:
        tables.append(_by_type_table(diff))
    differing = _largest_changes_first(diff)
    if differing:
        tables.append(_layer_table(differing))

    notes = []
    gone = dict.fromkeys(finding.id for finding in _faults_only_in(diff.before, diff.after))
    if gone:
        notes.append(f"Findings that are gone: {', '.join(gone)}.")
    if diff.change is None:
        notes.append("Layers are compared only when both sides can be timed.")

    verdict = ""
    if diff.max_slowdown is not None:
        verdict = "gate_passed" if diff.passes else "gate_failed"
    return View(
        title=_title(diff),
        verdict=verdict,
        summary=" ".join([diff.objection, *diff.caveats]).strip(),
        tiles=_tiles(diff),
        findings=_findings(diff),
        tables=tables,
        notes=notes,
        settings=[("Before", describe(diff.before)), *settings_of(diff.after)],
    )


def _largest_changes_first(diff: Diff) -> list[LayerChange]:
    differing = [layer for layer in diff.layers if layer.status != "same"]
    return sorted(differing, key=lambda layer: -abs(layer.change_ms))


def _title(diff: Diff) -> str:
    before = describe(diff.before).removeprefix(f"{diff.before.model}: ")
    after = describe(diff.after).removeprefix(f"{diff.after.model}: ")
    if before == after:
        return f"From {diff.before.model} to {diff.after.model}: {after}"
    return f"From {diff.before.model} ({before}) to {diff.after.model} ({after})"


def _tiles(diff: Diff) -> list[Tile]:
    tiles = [_side_tile("Before", diff.before), _side_tile("After", diff.after)]
    if diff.change is not None:
        limit = "" if diff.max_slowdown is None else f"; the limit is {diff.max_slowdown:+g}%"
        tiles.append(Tile("Change", _change_text(diff.change), f"by the time of a call{limit}"))
    if diff.layers:
        counts = Counter(layer.status for layer in diff.layers)
        words = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
        tiles.append(Tile("Layers", f"{len(diff.layers) - counts['same']} differ", words))
    return tiles


def _change_text(change: float) -> str:
    if change == 0:
        return "none"
    return f"{abs(change):.1%} {'slower' if change > 0 else 'faster'}"


def _side_tile(label: str, result: Result) -> Tile:
    verdict = VERDICT_WORDS[result.verdict]
    if result.latency_ms is None:
        return Tile(label, verdict, "it cannot be timed")
    facts = [verdict, f"{rate(result.fps)} fps"]
    if result.macs is not None:
        facts.append(f"{result.macs / 1e9:.3g} GMAC")
    if result.ddr_bytes:
        facts.append(f"{result.ddr_bytes.total / 1e6:.1f} MB of DDR traffic")
    return Tile(label, f"{ms(result.latency_ms.invoke)} ms", ", ".join(facts))


def _findings(diff: Diff) -> list[Finding]:
    """Return the errors and warnings that are new, and any error that stops the later model."""
    new = _faults_only_in(diff.after, diff.before)
    return [finding for finding in diff.after.findings if finding.severity == "error" or finding in new]


def _faults_only_in(result: Result, other: Result) -> list[Finding]:
    """Return the result's errors and warnings of the kinds that the other side lacks."""
    known = {finding.id for finding in other.findings if finding.severity != "note"}
    return [finding for finding in result.findings if finding.severity != "note" and finding.id not in known]


def _by_type_table(diff: Diff) -> Table:
    before_ms: defaultdict[str, float] = defaultdict(float)
    after_ms: defaultdict[str, float] = defaultdict(float)
    for layer in diff.layers:
        before_ms[layer.type] += layer.before_ms or 0
        after_ms[layer.type] += layer.after_ms or 0
    before_ms["hand-over"] = hand_over_ms(diff.before) or 0
    after_ms["hand-over"] = hand_over_ms(diff.after) or 0
    rows = []
    for part in sorted(before_ms, key=lambda part: -abs(after_ms[part] - before_ms[part])):
        rows.append((part, *_time_cells(before_ms[part], after_ms[part])))
    rows.append(("whole call", *_time_cells(sum(before_ms.values()), sum(after_ms.values()))))
    return Table("By type of layer", ("Type", ">Before ms", ">After ms", ">Change ms"), rows)


def _layer_table(layers: list[LayerChange]) -> Table:
    rows = []
    for layer in layers:
        what = layer.what
        if layer.before_name not in (None, layer.name):
            what += f"; was {layer.before_name}"
        rows.append((layer.name, layer.status, *_time_cells(layer.before_ms, layer.after_ms), what))
    headings = ("~Layer", "Status", ">Before", ">After", ">Change", "~What")
    return Table("Layers that differ", headings, rows, "Times are in ms.", most_rows=_MOST_LAYERS)


def _time_cells(before_ms: float | None, after_ms: float | None) -> tuple[str, str, str]:
    change_ms = round((after_ms or 0) - (before_ms or 0), 3)
    return _time_cell(before_ms), _time_cell(after_ms), f"{change_ms:+.3f}" if change_ms else "0"


def _time_cell(time_ms: float | None) -> str:
    return "-" if time_ms is None else f"{time_ms:.3f}"


def plots(diff: Diff) -> Iterator[Plot]:
    """Plot where in the network the time was won or lost."""
    if diff.layers:
        yield _changes_plot(diff)
        yield _running_plot(diff)


def _changes_plot(diff: Diff) -> Plot:
    traces = []
    for status, colour in _STATUS_COLOURS.items():
        layers = {place: layer for place, layer in enumerate(diff.layers) if layer.status == status}
        if layers:
            bars = {
                "type": "bar",
                "name": status,
                "x": list(layers),
                "y": [layer.change_ms for layer in layers.values()],
                "width": 0.85,
                "hovertext": [text(layer.name) for layer in layers.values()],
                "marker": {"color": COLOURS[colour], "line": {"width": 0}},
            }
            traces.append(bars)
    y_axis = {"title": "Change (ms)", "zeroline": True, "zerolinecolor": COLOURS["line"]}
    drawn = figure(traces, _LAYER_AXIS, y_axis, 280, barmode="overlay", showlegend=True)
    return Plot("changes", "Change in each layer", "A layer above the line has become slower.", drawn)


def _running_plot(diff: Diff) -> Plot:
    names = [text(layer.name) for layer in diff.layers]

    def curve(name: str, times_ms: list[float], colour: str) -> Trace:
        line = {"color": COLOURS[colour], "shape": "hv"}
        totals_ms = list(accumulate(times_ms))
        return {"type": "scatter", "mode": "lines", "name": name, "y": totals_ms, "hovertext": names, "line": line}

    traces = [
        curve("Before", [layer.before_ms or 0 for layer in diff.layers], "line"),
        curve("After", [layer.after_ms or 0 for layer in diff.layers], "compute"),
    ]
    drawn = figure(traces, _LAYER_AXIS, {"title": "Time so far (ms)", "rangemode": "tozero"}, 280)
    return Plot("running", "Time so far", "The lines diverge where the models differ.", drawn)
