"""The report of `sweep`."""

from collections.abc import Iterator, Sequence
from math import prod

from c7xsim.base.errors import Option
from c7xsim.base.units import MIB, counted, listed, shape_text
from c7xsim.base.values import Size
from c7xsim.report.content import MEMORY_WORDS, SHORT_VERDICTS, VERDICT_WORDS, Table, Tile, View, ms, rate
from c7xsim.report.figure import COLOURS, LATENCY_AXIS, Plot, Trace, figure, rule_line
from c7xsim.report.views.points import bound_cell, point_label, point_notes, points_title
from c7xsim.results.studies import Point, Sweep

_SHORT_MEMORIES = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "Persistent",
    "ddr_scratch": "Scratch",
    "ddr_shared": "Shared",
    "ddr_nc_persistent": "NC persist.",
    "ddr_nc_scratch": "NC scratch",
}
_SIZE_AXIS = {"title": "Input size (megapixels)", "rangemode": "tozero"}
_SMALL_HEIGHT = 240


def view(sweep: Sweep) -> View:
    """Show every size that was asked for, or the few at the limit that a search found."""
    return _sizes_view(sweep) if sweep.limit is None else _search_view(sweep)


def _sizes_view(sweep: Sweep) -> View:
    tiles = []
    if sweep.wanted_fps:
        holding = [point_label(point) for point in sweep.points if point.safely_holds(sweep.wanted_fps)]
        tiles.append(Tile(f"Safe at {sweep.wanted_fps:g} fps", counted(len(holding), "size"), listed(holding, 8)))

    rows = []
    first_spills = []
    for point, new in zip(sweep.points, sweep.first_spills, strict=True):
        spills = str(len(point.spilled))
        if new:
            spills += f" (+{len(new)})"
            first_spills.append((point_label(point), listed(new, 3)))
        rows.append((*_cells(point), _traffic_cell(point), bound_cell(point), spills))
    caption = "Spills counts the layers whose output does not fit L3; (+N) of them spill at no smaller size."
    tables = [
        Table("Sizes", ("Size", "Verdict", ">ms", ">fps", ">DDR MB", "Bound", ">Spills"), rows, caption, first=True)
    ]
    tables += _memory_tables(sweep.points)
    if first_spills:
        tables.append(Table("Layers that first spill to DDR at each size", ("Size", "~Layers"), first_spills))
    title = points_title(sweep.points, ("size",))
    return View(title, tiles=tiles, tables=tables, notes=point_notes(sweep.points, sweep.interrupted))


def _search_view(sweep: Sweep) -> View:
    at_rate = f" at {sweep.wanted_fps:g} fps" if sweep.wanted_fps else ""
    tiles = [Tile(f"Largest safe{at_rate}", _size_cell(sweep.largest_safe), sweep.safe_limit or "")]
    if sweep.largest != sweep.largest_safe:
        tiles.append(Tile("Largest with risk", _size_cell(sweep.largest), sweep.limit or ""))
    rows = [(*_cells(point), bound_cell(point), _fullest_heap(point)) for point in _points_at_limit(sweep)]
    tried = counted(len(sweep.points), "size")
    caption = f"The search tried {tried}; {Option('json')} and {Option('out')} have them all."
    table = Table(
        "Sizes at the limit", ("Size", "Verdict", ">ms", ">fps", "Bound", "~Fullest heap"), rows, caption, first=True
    )
    title = points_title(sweep.points, ("size",))
    return View(title, tiles=tiles, tables=[table], notes=point_notes(sweep.answers, sweep.interrupted))


def _points_at_limit(sweep: Sweep) -> list[Point]:
    """Return each size that the search found and the next one up, or the smallest size if it found none."""
    shown = set()
    for index, point in enumerate(sweep.points):
        if point.settings["size"] in (sweep.largest, sweep.largest_safe):
            shown |= {index, index + 1}
    return [point for index, point in enumerate(sweep.points) if index in (shown or {0})]


def _cells(point: Point) -> tuple[str, ...]:
    return point_label(point), SHORT_VERDICTS[point.verdict], ms(point.invoke_ms), rate(point.fps)


def _size_cell(size: Size | None) -> str:
    return shape_text(size) if size else "none"


def _traffic_cell(point: Point) -> str:
    if point.result is None or point.result.ddr_bytes is None:
        return "-"
    return f"{point.result.ddr_bytes.total / 1e6:.1f}"


def _fullest_heap(point: Point) -> str:
    if point.result is None or point.result.memory is None:
        return "-"
    heaps = {name: use for name, use in point.result.memory.items() if name.startswith("ddr")}
    name, use = max(heaps.items(), key=lambda entry: entry[1].used / max(1, entry[1].capacity))
    return f"{MEMORY_WORDS[name].removeprefix('DDR ')}, {use.used / MIB:.0f} of {use.capacity / MIB:.0f} MiB"


def _memory_tables(points: Sequence[Point]) -> list[Table]:
    """Return the table of memory at each size, or no table if no point was simulated."""
    rows = []
    capacities = {}
    for point in points:
        if point.result and point.result.memory:
            memory = point.result.memory
            rows.append((point_label(point), *(f"{use.used / MIB:.2f}" for use in memory.values())))
            capacities = {name: use.capacity for name, use in memory.items()}
    if not rows:
        return []
    rows.append(("Capacity", *(f"{capacity / MIB:.2f}" for capacity in capacities.values())))
    return [Table("Memory in MiB", ("Size", *(f">{_SHORT_MEMORIES[name]}" for name in capacities)), rows)]


def plots(sweep: Sweep) -> Iterator[Plot]:
    """Plot the latency, the DDR traffic and the use of each memory against the input's size."""
    points = sorted(sweep.points, key=_megapixels)
    if points:
        yield _latency_plot(points, sweep.wanted_fps)
    if any(point.invoke_ms for point in points):
        yield _traffic_plot(points)
        yield from _memory_plots(points)


def _megapixels(point: Point) -> float:
    return float(prod(point.settings["size"])) / 1e6


def _latency_plot(points: Sequence[Point], wanted_fps: float | None) -> Plot:
    timed = [point for point in points if point.invoke_ms]
    line = {
        "type": "scatter",
        "mode": "lines",
        "x": [_megapixels(point) for point in timed],
        "y": [point.invoke_ms for point in timed],
        "showlegend": False,
        "hoverinfo": "skip",
        "line": {"color": COLOURS["compute"]},
    }
    traces = [_likely_band(points), line]
    for verdict in VERDICT_WORDS:
        with_verdict = [point for point in points if point.verdict == verdict]
        if with_verdict:
            traces.append(_verdict_marks(verdict, with_verdict))
    if wanted_fps:
        batch = max((point.result.batch for point in points if point.result), default=1)
        budget_ms = 1e3 * batch / wanted_fps
        traces.append(rule_line(f"{wanted_fps:g} fps", [0, _megapixels(points[-1])], [budget_ms, budget_ms]))
    caption = "A size that cannot be timed is marked at zero." if len(timed) < len(points) else ""
    return Plot("latency", "Latency against size", caption, figure(traces, _SIZE_AXIS, LATENCY_AXIS))


def _likely_band(points: Sequence[Point]) -> Trace:
    """Outline the likely range, going out along its low ends and back along its high ends."""
    sizes, lows_ms, highs_ms = [], [], []
    for point in points:
        if point.result and point.result.latency_range_ms:
            low_ms, high_ms = point.result.latency_range_ms
            sizes.append(_megapixels(point))
            lows_ms.append(low_ms)
            highs_ms.append(high_ms)
    return {
        "type": "scatter",
        "mode": "none",
        "name": "Likely range",
        "x": sizes + sizes[::-1],
        "y": lows_ms + highs_ms[::-1],
        "fill": "toself",
        "fillcolor": COLOURS["band"],
        "hoverinfo": "skip",
    }


def _verdict_marks(verdict: str, points: Sequence[Point]) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": VERDICT_WORDS[verdict],
        "x": [_megapixels(point) for point in points],
        "y": [point.invoke_ms or 0 for point in points],
        "hovertext": [_verdict_hover(point) for point in points],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {"color": COLOURS[verdict], "size": 10, "symbol": "x" if verdict == "fails" else "circle"},
    }


def _verdict_hover(point: Point) -> str:
    lines = [f"<b>{point_label(point)}</b>", VERDICT_WORDS[point.verdict]]
    if point.invoke_ms:
        lines.append(f"{ms(point.invoke_ms)} ms, {rate(point.fps)} fps")
    return "<br>".join(lines)


def _curve(name: str, values: Sequence[tuple[Point, float]]) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [_megapixels(point) for point, _ in values],
        "y": [value for _, value in values],
        "hovertext": [point_label(point) for point, _ in values],
    }


def _traffic_plot(points: Sequence[Point]) -> Plot:
    read_mb, written_mb = [], []
    for point in points:
        if point.result and point.result.ddr_bytes:
            read_mb.append((point, point.result.ddr_bytes.read / 1e6))
            written_mb.append((point, point.result.ddr_bytes.write / 1e6))
    traces = [_curve("Read", read_mb), _curve("Write", written_mb)]
    y_axis = {"title": "Traffic (MB a call)", "rangemode": "tozero"}
    return Plot("traffic", "DDR traffic", "", figure(traces, _SIZE_AXIS, y_axis, _SMALL_HEIGHT), wide=False)


def _memory_plots(points: Sequence[Point]) -> Iterator[Plot]:
    used_mib: dict[str, list[tuple[Point, float]]] = {}
    capacity_mib = {}
    for point in points:
        if point.result and point.result.memory:
            for name, use in point.result.memory.items():
                used_mib.setdefault(name, []).append((point, use.used / MIB))
                capacity_mib[name] = use.capacity / MIB
    y_axis = {"title": "Memory (MiB)", "rangemode": "tozero"}
    for name, values in used_mib.items():
        capacity = rule_line("Capacity", [0, _megapixels(points[-1])], [capacity_mib[name]] * 2)
        drawn = figure([_curve("Used", values), capacity], _SIZE_AXIS, y_axis, _SMALL_HEIGHT)
        yield Plot(name, MEMORY_WORDS[name], "", drawn, wide=False)
