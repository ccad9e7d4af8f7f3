"""The report of `diff`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice
from math import ceil
from typing import get_args

from c7xsim.findings.finding import Finding
from c7xsim.report.content import HAND_OVER, VERDICT_WORDS, NextStep, Table, Tile, View, ms, rate, sentences, signed
from c7xsim.report.figure import COLOURS, ROWS_AXIS, Axis, Plot, Trace, figure, text
from c7xsim.report.views.run import describe, describe_settings, settings_of
from c7xsim.results.commands import completed
from c7xsim.results.diff import Diff, LayerChange, Status, hand_over_ms
from c7xsim.results.simulation import Result

_MOST_LAYERS = 12
_MOST_STEPS = 8
_LEAST_STEP_MS = 0.0005
_MOST_TICKS = 5
_ROOM_FOR_LABELS = 1.25
_HOVER = "<b>%{hovertext}</b><br>%{y:,.4~r} ms<extra></extra>"
_STATUS_COLOURS = {
    "same": "overhead",
    "changed": "compute",
    "added": "ddr",
    "removed": "on_chip",
    HAND_OVER: "hand_over",
}


def view(diff: Diff) -> View:
    """Show the totals, the findings that are new, and the layers that differ, the largest change first."""
    tables = []
    if diff.change:
        tables.append(_by_type_table(diff))
    if any(layer.status != "same" for layer in diff.layers):
        tables.append(_layer_table(diff))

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
        summary=sentences(diff.objection, *diff.caveats),
        tiles=_tiles(diff),
        findings=_findings(diff),
        tables=tables,
        notes=notes,
        next_step=_next_step(diff),
        settings=[("Before", describe(diff.before)), *settings_of(diff.after)],
    )


def _next_step(diff: Diff) -> NextStep:
    if diff.after.detail is None:
        return NextStep("Next, give the later model to the `advise` command, which looks for more speed.")
    if diff.after.verdict == "fails" or (diff.change or 0) > 0 or not diff.passes:
        words = "Next, see what would win it back with `c7xsim advise`."
    else:
        words = "Next, see the later model in full with `c7xsim run`."
    return NextStep(completed(words, diff.after.detail.request))


def _title(diff: Diff) -> str:
    before = describe_settings(diff.before)
    after = describe_settings(diff.after)
    if before == after:
        return f"From {diff.before.model} to {diff.after.model}: {after}"
    return f"From {diff.before.model} ({before}) to {diff.after.model} ({after})"


def _tiles(diff: Diff) -> list[Tile]:
    tiles = [_side_tile("Before", diff.before), _side_tile("After", diff.after)]
    if diff.change is not None:
        limit = "" if diff.max_slowdown is None else f"; the limit is {diff.max_slowdown:+g}%"
        tiles.append(Tile("Change", _change_text(diff.change), f"{_range_text(diff)}by the time of a call{limit}"))
    if diff.layers:
        counts = Counter(layer.status for layer in diff.layers)
        words = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
        tiles.append(Tile("Layers", f"{len(diff.layers) - counts['same']} differ", words))
    return tiles


def _change_text(change: float) -> str:
    if change == 0:
        return "none"
    return f"{abs(change):.1%} {'slower' if change > 0 else 'faster'}"


def _range_text(diff: Diff) -> str:
    if diff.change_range is None or not diff.change:
        return ""
    low, high = diff.change_range
    doubt = ", so a board may show either sign" if low < 0 < high else ""
    return f"likely {signed(low)} to {signed(high)}{doubt}; "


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


def _times_by_part(diff: Diff) -> dict[str, tuple[float, float]]:
    """Return the time before and after of each type of layer and of the hand-over, the largest change first."""
    before_ms: defaultdict[str, float] = defaultdict(float)
    after_ms: defaultdict[str, float] = defaultdict(float)
    for part in _parts(diff):
        before_ms[part.type] += part.before_ms or 0
        after_ms[part.type] += part.after_ms or 0
    largest_first = sorted(before_ms, key=lambda name: -abs(after_ms[name] - before_ms[name]))
    return {name: (before_ms[name], after_ms[name]) for name in largest_first}


def _parts(diff: Diff) -> list[LayerChange]:
    """Return all the parts of a call: the layers, whose places are their numbers, and then the hand-over."""
    hand_over = LayerChange(
        HAND_OVER, None, HAND_OVER, "changed", hand_over_ms(diff.before), hand_over_ms(diff.after), ""
    )
    return [*diff.layers, hand_over]


def _by_type_table(diff: Diff) -> Table:
    rows = [(name, *_time_cells(*times_ms)) for name, times_ms in _times_by_part(diff).items()]
    rows.append(("whole call", *_time_cells(*_totals_ms(_parts(diff)))))
    return Table("By type of layer", ("Type", ">Before ms", ">After ms", ">Change ms"), rows)


def _totals_ms(parts: Sequence[LayerChange]) -> tuple[float, float]:
    return sum(part.before_ms or 0 for part in parts), sum(part.after_ms or 0 for part in parts)


def _layer_table(diff: Diff) -> Table:
    differing = [(number, layer) for number, layer in enumerate(diff.layers) if layer.status != "same"]
    rows = []
    for number, layer in sorted(differing, key=lambda entry: -abs(entry[1].change_ms)):
        what = layer.what
        if layer.before_name not in (None, layer.name):
            what += f"; was {layer.before_name}"
        before, after, change = _time_cells(layer.before_ms, layer.after_ms)
        rows.append((str(number), layer.name, change, before, after, layer.status, what))
    parts = _parts(diff)
    own_ms = sum(layer.change_ms for _, layer in differing)
    same_ms = sum(layer.change_ms for layer in diff.layers) - own_ms
    caption = (
        f"Times are in ms. These layers add {own_ms:+z.3f}, the others {same_ms:+z.3f} and the hand-over "
        f"{parts[-1].change_ms:+z.3f}, which makes {sum(part.change_ms for part in parts):+z.3f}."
    )
    headings = (">#", "~Layer", ">Change", ">Before", ">After", "Status", "~What")
    return Table("Layers that differ", headings, rows, caption, most_rows=_MOST_LAYERS)


def _time_cells(before_ms: float | None, after_ms: float | None) -> tuple[str, str, str]:
    change_ms = round((after_ms or 0) - (before_ms or 0), 3)
    return _time_cell(before_ms), _time_cell(after_ms), f"{change_ms:+.3f}" if change_ms else "0"


def _time_cell(time_ms: float | None) -> str:
    return "-" if time_ms is None else f"{time_ms:.3f}"


def plots(diff: Diff) -> Iterator[Plot]:
    """Plot where the time was won or lost. Each plot accounts for the whole change."""
    if diff.layers:
        yield _steps_plot(diff)
        yield _changes_plot(diff)
        yield _running_plot(diff)


def _steps_plot(diff: Diff) -> Plot:
    before_ms, after_ms = _totals_ms(_parts(diff))
    steps_ms = {text(name): after - before for name, (before, after) in _times_by_part(diff).items()}
    named = {name: step_ms for name, step_ms in islice(steps_ms.items(), _MOST_STEPS) if abs(step_ms) >= _LEAST_STEP_MS}
    rest_ms = after_ms - before_ms - sum(named.values())
    if abs(rest_ms) >= _LEAST_STEP_MS:
        named["the rest"] = rest_ms
    steps = {
        "type": "waterfall",
        "orientation": "h",
        "y": ["Before", *named, "After"],
        "x": [before_ms, *named.values(), after_ms],
        "measure": ["absolute", *["relative"] * len(named), "absolute"],
        "text": [
            f"{ms(before_ms)} ms",
            *(f"{step_ms:+.3f}" for step_ms in named.values()),
            f"<b>{ms(after_ms)} ms</b>",
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "increasing": {"marker": {"color": COLOURS["fails"]}},
        "decreasing": {"marker": {"color": COLOURS["runs"]}},
        "totals": {"marker": {"color": COLOURS["compute"]}},
        "connector": {"line": {"color": COLOURS["line"], "width": 1}},
    }
    longest_ms = max(after_ms, *accumulate([before_ms, *named.values()]))
    x_axis = {"title": "Time in a call (ms)", "range": [0, _ROOM_FOR_LABELS * longest_ms]}
    drawn = figure([steps], x_axis, ROWS_AXIS, 120 + 26 * len(named))
    return Plot("steps", "From before to after", "Each step is a type of layer, or the hand-over.", drawn)


def _layer_axis(diff: Diff) -> Axis:
    """Return an axis of the table's layer numbers, with the hand-over at its end."""
    count = len(diff.layers)
    step = ceil(count / _MOST_TICKS)
    numbers = list(range(0, count - step + 1, step))
    return {
        "title": "Layer, in execution order",
        "range": [-1, 1.03 * count + 1],
        "ticklabeloverflow": "allow",
        "tickvals": [*numbers, count],
        "ticktext": [*(f"#{number}" for number in numbers), HAND_OVER],
    }


def _hover_names(diff: Diff) -> list[str]:
    return [*(f"#{number} {text(layer.name)}" for number, layer in enumerate(diff.layers)), HAND_OVER]


def _changes_plot(diff: Diff) -> Plot:
    parts = _parts(diff)
    names = _hover_names(diff)
    statuses = [*(layer.status for layer in diff.layers), HAND_OVER]
    traces = []
    for status, colour in _STATUS_COLOURS.items():
        numbers = [number for number, own in enumerate(statuses) if own == status]
        if numbers:
            bars = {
                "type": "bar",
                "name": status,
                "x": numbers,
                "y": [parts[number].change_ms for number in numbers],
                "width": 0.85,
                "hovertext": [names[number] for number in numbers],
                "hovertemplate": _HOVER,
                "marker": {"color": COLOURS[colour], "line": {"width": 0}},
            }
            traces.append(bars)
    y_axis = {"title": "Change (ms)", "zeroline": True, "zerolinecolor": COLOURS["line"]}
    drawn = figure(traces, _layer_axis(diff), y_axis, 280, barmode="overlay", showlegend=True)
    return Plot("changes", "Change in each layer", "A layer above the line has become slower.", drawn)


def _running_plot(diff: Diff) -> Plot:
    parts = _parts(diff)

    def curve(name: str, times_ms: list[float], colour: str) -> Trace:
        totals_ms = list(accumulate(times_ms))
        return {
            "type": "scatter",
            "mode": "lines",
            "name": f"{name}: {ms(totals_ms[-1])} ms",
            "y": totals_ms,
            "hovertext": _hover_names(diff),
            "hovertemplate": _HOVER,
            "line": {"color": COLOURS[colour], "shape": "hv"},
        }

    traces = [
        curve("Before", [part.before_ms or 0 for part in parts], "line"),
        curve("After", [part.after_ms or 0 for part in parts], "compute"),
    ]
    drawn = figure(traces, _layer_axis(diff), {"title": "Time so far (ms)", "rangemode": "tozero"}, 280)
    return Plot("running", "Time so far", "The lines diverge where the models differ.", drawn)
