"""The plots of `whatif`."""

from collections.abc import Iterator

from c7xsim.report.figure import COLOURS, Plot, figure, rule_line, text
from c7xsim.report.plots.common import LATENCY_AXIS, bar_plot
from c7xsim.report.views.points import point_label
from c7xsim.results.point import Point, setting_text
from c7xsim.results.study import Study

_MOST_CURVES = 10
_MOST_CURVES_OF_TWO_SETTINGS = 5  # two settings make a true grid, so a heat map reads well sooner
_LABEL_LENGTH = 28
_GRID_TITLE = "Latency at each point"


def plots(study: Study) -> Iterator[Plot]:
    """Latency at each point, the layers that differ between two points, and each parameter's effect."""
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
    return bar_plot("moved", "Layers that moved most", names, series, "Time (ms)")


def _sensitivity_plot(study: Study) -> Plot:
    effects = study.sensitivity
    series = {
        "Halved": [100 * (effect.halved or 0) for effect in effects],
        "Doubled": [100 * (effect.doubled or 0) for effect in effects],
    }
    return bar_plot("sensitivity", "Sensitivity", [effect.key for effect in effects], series, "Change in time (%)")


def _grid_plot(study: Study) -> Plot:
    """Along the setting with most values: a curve for each combination of the rest, or a heat map if those are many."""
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
