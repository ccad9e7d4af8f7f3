"""The report of `whatif`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from c7xsim.base.units import counted
from c7xsim.report.content import BOUND_WORDS, HAND_OVER, Table, Tile, View, ms, sentences, signed
from c7xsim.report.figure import COLOURS, LATENCY_AXIS, SERIES_UNLIKE_VERDICTS, Plot, Trace, bar_plot, figure, text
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
from c7xsim.report.views.run import LIMIT_WORDS, describe_settings
from c7xsim.results.diff import hand_over_ms
from c7xsim.results.studies import MovedLayer, Point, Study, setting_text

_MOST_NAMED = 6
_MOST_CURVES = 10
_MOST_CURVES_OF_TWO_SETTINGS = 5  # two settings make a true grid, so a heat map reads well sooner
_LONGEST_HEADING = 20
_SAME_TIME = 0.002  # times that differ by a smaller share have not moved
_CURVE_DASHES = ("solid", "dot")
_CELL_MARKS = {"Too slow": "slow", "At risk": "at risk", "Fails": "fails"}
_GRID_TITLE = "Latency at each point"


def view(study: Study) -> View:
    """Lead with the answer and the baseline, and then show a row for each point."""
    goal = _goal(study)
    keys = tuple(study.points[0].settings) if study.points else ()
    tables = []
    if study.points:
        tables.append(_points_table(study, keys))
    if parts := _moved_parts(study):
        tables.append(_moved_table(study, parts))
    if study.sensitivity:
        tables.append(_sensitivity_table(study))
    shown = next(iter(_answers(study)), None) or _fastest(study.points) or (*study.points, study.baseline)[0]
    return View(
        points_title((study.baseline, *study.points), keys),
        goal.verdict,
        summary=goal.warning("point"),
        tiles=[*_answer_tiles(study), _baseline_tile(study)],
        tables=tables,
        notes=[*_idle_key_notes(study, keys), *point_notes(study.points, goal)],
        next_step=goal.step_to(shown),
    )


def _goal(study: Study) -> Goal:
    return Goal(study.wanted_fps, study.standing_risks)


def _answers(study: Study) -> list[Point]:
    """Return the smallest points that hold the rate or, with no rate, the fastest that has no risk of its own."""
    if study.wanted_fps:
        return [study.points[index] for index in study.minimal]
    fastest = _fastest(list(filter(_goal(study).is_met, study.points)))
    return [fastest] if fastest else []


def _answer_label(study: Study) -> str:
    return f"Smallest at {study.wanted_fps:g} fps" if study.wanted_fps else "Fastest"


def _fastest(points: Sequence[Point]) -> Point | None:
    return max((point for point in points if point.fps), key=lambda point: point.fps or 0, default=None)


def _answer_tiles(study: Study) -> Iterator[Tile]:
    answers = _answers(study)
    if answers:
        first, *others = answers
        note = time_text(first)
        if not _goal(study).is_met_at_worst(first):
            note += " The slow end of that range misses the rate."
        if others:
            note += f" Also smallest: {'; '.join(map(point_label, others[:_MOST_NAMED]))}."
        label = point_label(first)
        if len(label) > _LONGEST_HEADING:
            note = f"That is {label}: {note}"
            label = _values_text(first.settings.values())
        yield Tile(_answer_label(study), label, note)
    elif study.points:
        wanted = "holds the rate" if study.wanted_fps else "runs"
        yield Tile(_answer_label(study), "none", f"No point {wanted} without a risk of its own.")
    if study.points and study.wanted_fps:
        yield _rate_tile(study)
    if study.sensitivity:
        effect = study.sensitivity[0]
        note = f"Halving it changes the time by {signed(effect.halved)}, and doubling it by {signed(effect.doubled)}."
        yield Tile("Matters most", effect.key, note)


def _idle_key_notes(study: Study, keys: Sequence[str]) -> Iterator[str]:
    """Name the real limit, for each key whose values all give the same time."""
    timed = [point for point in study.points if point.fps]
    for key in keys:
        rates: dict[str, list[float]] = {}
        for point in timed:
            rates.setdefault(point_label(point, leaving_out=key), []).append(point.fps or 0)
        compared = [group for group in rates.values() if len(group) > 1]
        if compared and all(max(group) <= (1 + _SAME_TIME) * min(group) for group in compared):
            fastest = _fastest(timed)
            assert fastest and fastest.result and fastest.result.limited_by
            limit = LIMIT_WORDS[fastest.result.limited_by]
            where = "" if len(set(map(limit_cell, timed))) == 1 else " at the fastest point"
            yield f"Varying {key} does not move the time. The real limit{where} is {limit}."


def _values_text(values: Iterable[object]) -> str:
    return ", ".join(str(setting_text(value)) for value in values)


def _baseline_tile(study: Study) -> Tile:
    baseline = study.baseline
    if baseline.result is None:
        return Tile("Baseline", "-", baseline.error)
    return Tile("Baseline", f"{ms(baseline.invoke_ms)} ms", describe_settings(baseline.result))


def _rate_tile(study: Study) -> Tile:
    goal = _goal(study)
    holding = sum(map(goal.is_met, study.points))
    at_risk = sum(point.holds(goal.fps) for point in study.points) - holding
    note = f"points do, {sum(map(goal.is_met_at_worst, study.points))} of them across the range."
    if at_risk:
        note += f" Not counted: {counted(at_risk, 'point')} fast enough, but at risk."
    return Tile(f"Holding {goal.fps:g} fps", f"{holding} of {len(study.points)}", note)


def _points_table(study: Study, keys: Sequence[str]) -> Table:
    goal = _goal(study)
    points = study.points
    columns = {f"~{key}": [str(setting_text(point.settings[key])) for point in points] for key in keys}
    columns |= goal.columns(points)
    for index in study.minimal:
        columns["~Holds"][index] += ", smallest"
    columns[">Change"] = [signed(study.change(point)) for point in points]
    columns["~Limit"] = [limit_cell(point) for point in points]
    answers = [point.settings for point in _answers(study)]
    return Table.of_columns(
        "Points",
        columns,
        sentences(goal.caption(points), "Change compares the time for a frame with the baseline's: + is slower."),
        alarming_rows=goal.missed_rows(points),
        chosen_rows=[index for index, point in enumerate(points) if point.settings in answers],
        first=True,
    )


def _moved_parts(study: Study) -> list[MovedLayer]:
    """Return the layers that moved most and then the rest of the call, or nothing if no layer moved."""
    moved = study.moved_layers
    if not moved:
        return []
    names = {layer.name for layer in moved}
    results = [point.result for point in study.compared_points if point.result]
    others_ms = [sum(layer.time_ms for layer in result.layers or () if layer.name not in names) for result in results]
    hand_overs_ms = [hand_over_ms(result) or 0 for result in results]
    rest = {"other layers": others_ms, HAND_OVER: hand_overs_ms}
    return [*moved, *(MovedLayer(name, first_ms, second_ms, "", "") for name, (first_ms, second_ms) in rest.items())]


def _moved_table(study: Study, parts: Sequence[MovedLayer]) -> Table:
    first, second = study.compared_points
    rows = []
    for part in parts:
        bounds = dict.fromkeys(BOUND_WORDS.get(bound, bound) for bound in (part.first_bound, part.second_bound))
        rows.append((part.name, ms(part.first_ms), ms(part.second_ms), " to ".join(bounds)))
    rows.append(("whole call", ms(first.invoke_ms), ms(second.invoke_ms), ""))

    names = [point_label(first), point_label(second)]
    ranks = ["longest", "shortest"] if (first.invoke_ms or 0) > (second.invoke_ms or 0) else ["shortest", "longest"]
    caption = f"Times are in ms, for the {ranks[0]} call ({names[0]}) and the {ranks[1]} ({names[1]})."
    if max(map(len, names)) > _LONGEST_HEADING:
        names = [rank.capitalize() for rank in ranks]
    headings = ("~Layer", f">{names[0]}", f">{names[1]}", "Bound")
    return Table("Layers whose time differs most", headings, rows, caption, wraps=False)


def _sensitivity_table(study: Study) -> Table:
    rows = []
    for effect in study.sensitivity:
        rows.append((effect.key, f"{effect.value:g}", signed(effect.halved), signed(effect.doubled)))
    caption = "Each row halves or doubles one figure, and gives the change in time: + is slower."
    return Table("Sensitivity", ("Device figure", ">Value", ">Halved", ">Doubled"), rows, caption)


def plots(study: Study) -> Iterator[Plot]:
    """Plot the latency at each point, the layers that differ between two points, and each figure's effect."""
    if study.points:
        yield _grid_plot(study)
    if parts := _moved_parts(study):
        yield _moved_plot(study, parts)
    if study.sensitivity:
        yield _sensitivity_plot(study)


def _moved_plot(study: Study, parts: Sequence[MovedLayer]) -> Plot:
    names = [part.name for part in parts]
    series = {"Change": [part.second_ms - part.first_ms for part in parts]}
    first, second = (f"{ms(point.invoke_ms)} ms at {point_label(point)}" for point in study.compared_points)
    caption = f"Together these lead from {first} to {second}."
    return bar_plot("moved", "Where the time changes", names, series, "Change (ms)", 20, caption)


def _sensitivity_plot(study: Study) -> Plot:
    effects = study.sensitivity
    series = {
        "Halved": [100 * (effect.halved or 0) for effect in effects],
        "Doubled": [100 * (effect.doubled or 0) for effect in effects],
    }
    return bar_plot("sensitivity", "Sensitivity", [effect.key for effect in effects], series, "Change in time (%)")


def _grid_plot(study: Study) -> Plot:
    """Plot along the setting with most values: a curve for each combination of the rest, or a heat map if many."""
    keys = list(study.points[0].settings)
    along = max(reversed(keys), key=lambda key: len({point.settings[key] for point in study.points}))
    curves: dict[str, list[Point]] = {}
    for point in study.points:
        curves.setdefault(text(point_label(point, leaving_out=along)), []).append(point)

    def place(point: Point) -> str:
        return text(setting_text(point.settings[along]))

    places = [place(point) for point in next(iter(curves.values()))]
    most_curves = _MOST_CURVES_OF_TWO_SETTINGS if len(keys) == 2 else _MOST_CURVES
    if len(curves) > most_curves:
        return _heat_map(study, along, places, curves)

    traces = [_curve(number, name, places, points) for number, (name, points) in enumerate(curves.items())]
    goal = _goal(study)
    traces += outcome_marks(goal, study.points, [place(point) for point in study.points])
    if answers := _answers(study):
        traces.append(answer_marks(_answer_label(study), [(point, place(point)) for point in answers]))
    traces += goal.budget_lines(study.points, places)
    all_timed = all(point.invoke_ms for point in study.points)
    caption = "" if all_timed else "A point that cannot be timed is marked at zero."
    return Plot("grid", _GRID_TITLE, caption, figure(traces, {"title": along, "type": "category"}, LATENCY_AXIS, 380))


def _curve(number: int, name: str, places: list[str], points: Sequence[Point]) -> Trace:
    dash, colour = divmod(number, len(SERIES_UNLIKE_VERDICTS))
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "showlegend": bool(name) and any(point.invoke_ms for point in points),
        "x": places,
        "y": [point.invoke_ms for point in points],
        "hoverinfo": "skip",
        "line": {"color": SERIES_UNLIKE_VERDICTS[colour], "dash": _CURVE_DASHES[dash]},
    }


def _heat_map(study: Study, along: str, places: list[str], curves: dict[str, list[Point]]) -> Plot:
    """Shade the points that meet the goal by their time. The others are left clear, and say what is wrong."""
    goal = _goal(study)
    answers = [point.settings for point in _answers(study)]

    def words(point: Point) -> str:
        if point.settings in answers:
            return f"<b>★{ms(point.invoke_ms)}</b>"
        return ms(point.invoke_ms) if goal.is_met(point) else _CELL_MARKS[goal.outcome(point)]

    rows = list(curves.values())
    upward = [key for key in rows[0][0].settings if key != along]
    names = [text(_values_text(row[0].settings[key] for key in upward)) for row in rows]
    heat = {
        "type": "heatmap",
        "x": places,
        "y": names,
        "name": "Latency (ms)",
        "z": [[point.invoke_ms if goal.is_met(point) else None for point in row] for row in rows],
        "colorscale": [[0, "rgba(63, 131, 207, 0.15)"], [1, "rgba(63, 131, 207, 0.7)"]],
        "hoverinfo": "skip",
        "showscale": False,
    }
    cells = [
        (place, name, point)
        for name, row in zip(names, rows, strict=True)
        for place, point in zip(places, row, strict=False)
    ]
    labels = {
        "type": "scatter",
        "mode": "text",
        "textfont": {"size": 11},
        "x": [place for place, _, _ in cells],
        "y": [name for _, name, _ in cells],
        "text": [words(point) for _, _, point in cells],
        "hovertext": [f"<b>{text(point_label(point))}</b><br>{time_text(point)}" for _, _, point in cells],
        "hoverinfo": "text",
    }
    x_axis = {"title": along, "type": "category", "showgrid": False, "range": [-0.5, len(places) - 0.5]}
    y_axis = {"title": ", ".join(upward), "type": "category", "showgrid": False, "range": [-0.5, len(curves) - 0.5]}
    outlines = []
    for place, name, point in cells:
        if point.settings in answers:
            outlines.append(_cell_outline(places.index(place), names.index(name)))
    drawn = figure([heat, labels], x_axis, y_axis, 120 + 28 * len(curves), shapes=outlines)
    return Plot("grid", _GRID_TITLE, f"Times are in ms. ★ marks the {_answer_label(study).lower()}.", drawn)


def _cell_outline(column: int, row: int) -> dict[str, Any]:
    corners = {"x0": column - 0.5, "x1": column + 0.5, "y0": row - 0.5, "y1": row + 0.5}
    return {"type": "rect", **corners, "line": {"color": COLOURS["runs"], "width": 3}}
