"""The report of `sweep`."""

from collections.abc import Iterator, Sequence
from math import prod

from c7xsim.base.errors import Option
from c7xsim.base.units import MIB, counted, listed, shape_text
from c7xsim.base.values import Size
from c7xsim.report.content import MEMORY_WORDS, Table, Tile, View, rate, sentences
from c7xsim.report.figure import COLOURS, LATENCY_AXIS, Axis, Plot, Trace, figure, rule_line
from c7xsim.report.views.points import (
    Goal,
    answer_marks,
    limit_cell,
    outcome_marks,
    point_label,
    point_notes,
    points_title,
    time_text,
)
from c7xsim.results.studies import Point, Sweep

Answers = dict[str, Point]  # the sizes that answer the question, by their labels

_SHORT_MEMORIES = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "Persistent",
    "ddr_scratch": "Scratch",
    "ddr_shared": "Shared",
    "ddr_nc_persistent": "NC persist.",
    "ddr_nc_scratch": "NC scratch",
}
_MOST_TICKS = 16
_SMALL_HEIGHT = 280


def view(sweep: Sweep) -> View:
    """Lead with the answer. Then show every size that was asked for, or the few at the limit that a search found."""
    goal = Goal(sweep.wanted_fps, sweep.standing_risks)
    answers = _answers(sweep, goal)
    if sweep.limit is None:
        tiles = _sizes_tiles(sweep, goal, answers)
        tables = _sizes_tables(sweep, goal, answers)
    else:
        tiles = _search_tiles(sweep, goal, answers)
        tables = [_limit_table(sweep, goal, answers)]
    surest = next(reversed(answers.values()), None) or min(sweep.points, key=_pixels, default=None)
    return View(
        points_title(sweep.points, ("size",)),
        goal.verdict,
        summary=goal.warning("size"),
        tiles=tiles,
        tables=tables,
        notes=point_notes(sweep.answers, goal),
        next_step=goal.step_to(surest) if surest else None,
    )


def _answers(sweep: Sweep, goal: Goal) -> Answers:
    """Return the largest size that meets the goal and, with a rate, the largest whose whole range does, by name."""
    tests = {_largest_label(goal): goal.is_met}
    if goal.fps:
        tests[_surest_label(goal)] = goal.is_met_at_worst
    answers = {}
    for label, test in tests.items():
        passing = list(filter(test, sweep.points))
        if passing:
            answers[label] = max(passing, key=_pixels)
    return answers


def _largest_label(goal: Goal) -> str:
    if goal.fps:
        return f"Largest at {goal.fps:g} fps"
    return "Largest" if goal.standing_risks else "Largest safe"


def _surest_label(goal: Goal) -> str:
    return "Across its range" if goal.standing_risks else "Safe across its range"


def _search_tiles(sweep: Sweep, goal: Goal, answers: Answers) -> list[Tile]:
    tiles = [Tile(_largest_label(goal), _size_cell(sweep.largest_safe), sweep.safe_limit or "")]
    if goal.fps and sweep.largest_safe:
        tiles.append(_surest_tile(goal, answers))
    if sweep.largest != sweep.largest_safe:
        label = "With more risk" if goal.standing_risks else "Largest with risk"
        tiles.append(Tile(label, _size_cell(sweep.largest), sweep.limit or ""))
    return tiles


def _sizes_tiles(sweep: Sweep, goal: Goal, answers: Answers) -> list[Tile]:
    largest = answers.get(_largest_label(goal))
    if largest is None:
        return [Tile(_largest_label(goal), "none", f"of the {counted(len(sweep.points), 'size')} given.")]
    tiles = [Tile(_largest_label(goal), point_label(largest), f"of the sizes given: {time_text(largest)}")]
    if goal.fps:
        tiles.append(_surest_tile(goal, answers))
    return tiles


def _surest_tile(goal: Goal, answers: Answers) -> Tile:
    label = _surest_label(goal)
    point = answers.get(label)
    if point is None:
        return Tile(label, "none", "Every size misses the rate at the slow end of its range.")
    note = f"It gives {rate(point.slowest_likely_fps)} fps at the slow end of its range."
    return Tile(label, point_label(point), note)


def _points_table(
    title: str, points: Sequence[Point], goal: Goal, answers: Answers, more: dict[str, list[str]], caption: str
) -> Table:
    """Return the table of these points, with `more` columns after those that every sweep has."""
    columns = {
        "Size": [point_label(point) for point in points],
        **goal.columns(points),
        "Limit": [limit_cell(point) for point in points],
        **more,
    }
    sizes = [point.settings for point in answers.values()]
    return Table.of_columns(
        title,
        columns,
        sentences(goal.caption(points), caption),
        alarming_rows=goal.missed_rows(points),
        chosen_rows=[index for index, point in enumerate(points) if point.settings in sizes],
        first=True,
    )


def _sizes_tables(sweep: Sweep, goal: Goal, answers: Answers) -> list[Table]:
    spills = []
    first_spills = []
    for point, new in zip(sweep.points, sweep.first_spills, strict=True):
        spills.append(f"{len(point.spilled)} (+{len(new)})" if new else str(len(point.spilled)))
        if new:
            first_spills.append((point_label(point), listed(new, 3)))
    more = {">DDR MB": [_traffic_cell(point) for point in sweep.points], ">Spills": spills}
    caption = "Spills counts the layers whose output does not fit L3; (+N) of them spill at no smaller size."
    tables = [_points_table("Sizes", sweep.points, goal, answers, more, caption), *_memory_tables(sweep.points)]
    if first_spills:
        tables.append(Table("Layers that first spill to DDR at each size", ("Size", "~Layers"), first_spills))
    return tables


def _limit_table(sweep: Sweep, goal: Goal, answers: Answers) -> Table:
    """Show each size that the search found and the next one up, or the smallest size if it found none."""
    shown = set()
    for index, point in enumerate(sweep.points):
        if point.settings["size"] in (sweep.largest, sweep.largest_safe, sweep.largest_at_worst):
            shown |= {index, index + 1}
    points = [point for index, point in enumerate(sweep.points) if index in (shown or {0})]
    tried = counted(len(sweep.points), "size")
    caption = f"The search tried {tried}; {Option('json')} and {Option('out')} have them all."
    more = {"~Fullest heap": [_fullest_heap(point) for point in points]}
    return _points_table("Sizes at the limit", points, goal, answers, more, caption)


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
    points = sorted(sweep.points, key=_pixels)
    if not points:
        return
    goal = Goal(sweep.wanted_fps, sweep.standing_risks)
    answers = _answers(sweep, goal)
    size_axis = _size_axis(points, list(answers.values()))
    yield _latency_plot(points, goal, answers, size_axis)
    if any(point.invoke_ms for point in points):
        yield _traffic_plot(points, size_axis)
        yield from _memory_plots(points, size_axis)


def _pixels(point: Point) -> int:
    return int(prod(point.settings["size"]))


def _size_axis(points: Sequence[Point], answers: Sequence[Point]) -> Axis:
    """Return an axis that goes by area and is labelled with sizes: the answers, and others where there is room."""
    least_gap = _pixels(points[-1]) / _MOST_TICKS
    labels: dict[int, str] = {}
    for point in (*answers, *reversed(points)):
        if all(abs(_pixels(point) - pixels) >= least_gap for pixels in labels):
            labels[_pixels(point)] = point_label(point)
    return {
        "title": "Input size, by area",
        "rangemode": "tozero",
        "tickangle": -45,  # Plotly does not see that unevenly spaced labels collide
        "ticklabeloverflow": "allow",
        "tickvals": list(labels),
        "ticktext": list(labels.values()),
    }


def _latency_plot(points: Sequence[Point], goal: Goal, answers: Answers, size_axis: Axis) -> Plot:
    timed = [point for point in points if point.invoke_ms]
    line = {
        "type": "scatter",
        "mode": "lines",
        "x": [_pixels(point) for point in timed],
        "y": [point.invoke_ms for point in timed],
        "showlegend": False,
        "hoverinfo": "skip",
        "line": {"color": COLOURS["compute"]},
    }
    traces = [_likely_band(points), line, *outcome_marks(goal, points, [_pixels(point) for point in points])]
    for (label, point), symbol in zip(answers.items(), ("star-open", "square-open"), strict=False):
        traces.append(answer_marks(f"{label}: {point_label(point)}", [(point, _pixels(point))], symbol))
    traces += goal.budget_lines(points, [0, _pixels(points[-1])])
    caption = "A size that cannot be timed is marked at zero." if len(timed) < len(points) else ""
    return Plot("latency", "Latency against size", caption, figure(traces, size_axis, LATENCY_AXIS, 380))


def _likely_band(points: Sequence[Point]) -> Trace:
    """Outline the likely range, going out along its low ends and back along its high ends."""
    sizes, lows_ms, highs_ms = [], [], []
    for point in points:
        if point.result and point.result.latency_range_ms:
            low_ms, high_ms = point.result.latency_range_ms
            sizes.append(_pixels(point))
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


def _curve(name: str, unit: str, values: Sequence[tuple[Point, float]]) -> Trace:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [_pixels(point) for point, _ in values],
        "y": [value for _, value in values],
        "hovertext": [point_label(point) for point, _ in values],
        "hovertemplate": f"<b>%{{hovertext}}</b><br>{name}: %{{y:,.4~r}} {unit}<extra></extra>",
    }


def _traffic_plot(points: Sequence[Point], size_axis: Axis) -> Plot:
    read_mb, written_mb = [], []
    for point in points:
        if point.result and point.result.ddr_bytes:
            read_mb.append((point, point.result.ddr_bytes.read / 1e6))
            written_mb.append((point, point.result.ddr_bytes.write / 1e6))
    traces = [_curve("Read", "MB", read_mb), _curve("Write", "MB", written_mb)]
    y_axis = {"title": "Traffic (MB a call)", "rangemode": "tozero"}
    return Plot("traffic", "DDR traffic", "", figure(traces, size_axis, y_axis, _SMALL_HEIGHT), wide=False)


def _memory_plots(points: Sequence[Point], size_axis: Axis) -> Iterator[Plot]:
    used_mib: dict[str, list[tuple[Point, float]]] = {}
    capacity_mib = {}
    for point in points:
        if point.result and point.result.memory:
            for name, use in point.result.memory.items():
                used_mib.setdefault(name, []).append((point, use.used / MIB))
                capacity_mib[name] = use.capacity / MIB
    y_axis = {"title": "Memory (MiB)", "rangemode": "tozero"}
    for name, values in used_mib.items():
        capacity = rule_line("Capacity", [0, _pixels(points[-1])], [capacity_mib[name]] * 2)
        drawn = figure([_curve("Used", "MiB", values), capacity], size_axis, y_axis, _SMALL_HEIGHT)
        yield Plot(name, MEMORY_WORDS[name], "", drawn, wide=False)
