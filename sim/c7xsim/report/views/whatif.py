"""The report of `whatif`."""

from collections.abc import Iterator, Sequence

from c7xsim.base.units import counted
from c7xsim.report.content import BOUND_WORDS, SHORT_VERDICTS, Table, Tile, View, ms, rate, signed
from c7xsim.report.figure import COLOURS, LATENCY_AXIS, Plot, bar_plot, figure, rule_line, text
from c7xsim.report.views.points import bound_cell, point_label, point_notes, points_title
from c7xsim.report.views.run import describe
from c7xsim.results.studies import Point, Study, setting_text

_MOST_NAMED = 6
_MOST_CURVES = 10
_MOST_CURVES_OF_TWO_SETTINGS = 5  # two settings make a true grid, so a heat map reads well sooner
_LABEL_LENGTH = 28
_MOVED_TITLE = "Layers whose time differs most"
_GRID_TITLE = "Latency at each point"


def view(study: Study) -> View:
    """Show the baseline, and then a row for each point."""
    keys = tuple(study.points[0].settings) if study.points else ()
    tiles = [_baseline_tile(study)]
    if study.wanted_fps and study.points:
        tiles.append(_rate_tile(study))
    tables = []
    if study.points:
        tables.append(_points_table(study, keys))
    if study.moved_layers:
        tables.append(_moved_table(study))
    if study.sensitivity:
        tables.append(_sensitivity_table(study))
    title = points_title((study.baseline, *study.points), keys)
    return View(title, tiles=tiles, tables=tables, notes=point_notes(study.points, study.interrupted))


def _baseline_tile(study: Study) -> Tile:
    baseline = study.baseline
    if baseline.result is None:
        return Tile("Baseline", "-", baseline.error)
    settings = describe(baseline.result).removeprefix(f"{baseline.result.model}: ")
    return Tile("Baseline", f"{ms(baseline.invoke_ms)} ms", settings)


def _rate_tile(study: Study) -> Tile:
    safe = sum(point.safely_holds(study.wanted_fps) for point in study.points)
    at_risk = sum(point.holds(study.wanted_fps) for point in study.points) - safe
    smallest = [point_label(study.points[index]) for index in study.minimal[:_MOST_NAMED]]
    note = "points hold this rate."
    if smallest:
        note += f" The smallest hardware that does: {'; '.join(smallest)}."
    if at_risk:
        note += f" Not counted: {counted(at_risk, 'point')} fast enough, but at risk."
    return Tile(f"{study.wanted_fps:g} fps", f"{safe} of {len(study.points)}", note)


def _points_table(study: Study, keys: Sequence[str]) -> Table:
    headings = [*(f"~{key}" for key in keys), "Verdict", ">ms", ">fps", ">Change", "Bound"]
    if study.wanted_fps:
        headings.append("Holds")
    rows = []
    for index, point in enumerate(study.points):
        row = [str(setting_text(value)) for value in point.settings.values()]
        row += [SHORT_VERDICTS[point.verdict], ms(point.invoke_ms), rate(point.fps)]
        row += [signed(study.change(point)), bound_cell(point)]
        if study.wanted_fps:
            row.append(_holds_cell(study, index))
        rows.append(row)
    caption = "Change compares the time for a frame with the baseline's: + is slower."
    return Table("Points", headings, rows, caption, first=True)


def _holds_cell(study: Study, index: int) -> str:
    point = study.points[index]
    if index in study.minimal:
        return "smallest"
    if point.safely_holds(study.wanted_fps):
        return "yes"
    return "at risk" if point.holds(study.wanted_fps) else "no"


def _moved_table(study: Study) -> Table:
    rows = []
    for layer in study.moved_layers:
        bound = BOUND_WORDS.get(layer.first_bound, layer.first_bound)
        if layer.second_bound != layer.first_bound:
            bound += f" to {BOUND_WORDS.get(layer.second_bound, layer.second_bound)}"
        rows.append((layer.name, ms(layer.first_ms), ms(layer.second_ms), bound))
    first, second = map(point_label, study.points)
    caption = f"The first point is {first}; the second is {second}."
    return Table(_MOVED_TITLE, ("~Layer", ">First ms", ">Second ms", "Bound"), rows, caption, wraps=False)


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
    if study.moved_layers:
        yield _moved_plot(study)
    if study.sensitivity:
        yield _sensitivity_plot(study)


def _moved_plot(study: Study) -> Plot:
    layers = study.moved_layers
    first, second = study.points
    series = {
        text(point_label(first)): [layer.first_ms for layer in layers],
        text(point_label(second)): [layer.second_ms for layer in layers],
    }
    # Numbered, since names that end alike would share a row.
    names = [f"{number}. {text(layer.name[-_LABEL_LENGTH:])}" for number, layer in enumerate(layers, 1)]
    return bar_plot("moved", _MOVED_TITLE, names, series, "Time (ms)")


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
        rest = {key: value for key, value in point.settings.items() if key != along}
        curves.setdefault(text(point_label(Point(rest, None))), []).append(point)
    first_curve = next(iter(curves.values()))
    places = [text(setting_text(point.settings[along])) for point in first_curve]

    most_curves = _MOST_CURVES_OF_TWO_SETTINGS if len(keys) == 2 else _MOST_CURVES
    if len(curves) > most_curves:
        return _heat_map(along, places, curves)
    traces = []
    for name, points in curves.items():
        latencies_ms = [point.invoke_ms for point in points]
        traces.append(
            {"type": "scatter", "mode": "lines+markers", "name": name or "Latency", "x": places, "y": latencies_ms}
        )
    if study.wanted_fps and "batch" not in keys:
        batch = study.baseline.result.batch if study.baseline.result else 1
        budget_ms = 1e3 * batch / study.wanted_fps
        traces.append(rule_line(f"{study.wanted_fps:g} fps", places, [budget_ms] * len(places)))
    return Plot("grid", _GRID_TITLE, "", figure(traces, {"title": along, "type": "category"}, LATENCY_AXIS, 380))


def _heat_map(along: str, places: list[str], curves: dict[str, list[Point]]) -> Plot:
    rows_ms = []
    for points in curves.values():
        rows_ms.append([point.invoke_ms for point in points])
    heat = {
        "type": "heatmap",
        "x": places,
        "y": list(curves),
        "z": rows_ms,
        "colorscale": [[0, "#cfe1f5"], [1, "#1d4f8a"]],
        "texttemplate": "%{z:.3~r}",
        "hovertemplate": f"%{{y}}, {along} %{{x}}<br>Latency: %{{z:.4~r}} ms<extra></extra>",
        "hoverongaps": False,
        "colorbar": {"title": {"text": "ms"}, "thickness": 10, "outlinecolor": COLOURS["clear"]},
    }
    x_axis = {"title": along, "type": "category", "showgrid": False}
    y_axis = {"type": "category", "showgrid": False}
    return Plot("grid", _GRID_TITLE, "", figure([heat], x_axis, y_axis, 120 + 28 * len(curves)))
