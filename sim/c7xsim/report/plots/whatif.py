"""The plots of `whatif`."""

from collections.abc import Iterator

from c7xsim.report.figure import Plot, figure, rule_line, text
from c7xsim.report.plots.common import LATENCY_AXIS, bar_plot
from c7xsim.report.views.points import point_label
from c7xsim.results.point import Point, setting_text
from c7xsim.results.study import Study

_MOST_CURVES = 10


def plots(study: Study) -> Iterator[Plot]:
    if study.points:
        yield _grid_plot(study)
    if moved := study.moved_layers:
        names = [text(layer.name[-40:]) for layer in moved]
        series = zip(study.points, ([x.first_ms for x in moved], [x.second_ms for x in moved]), strict=True)
        yield bar_plot(
            "moved",
            "Layers that moved most",
            names,
            {text(point_label(point)): times for point, times in series},
            "Time (ms)",
        )
    if effects := study.sensitivity:
        changes = {word.title(): [100 * (getattr(x, word) or 0) for x in effects] for word in ("halved", "doubled")}
        yield bar_plot("sensitivity", "Sensitivity", [effect.key for effect in effects], changes, "Change in time (%)")


def _grid_plot(study: Study) -> Plot:
    """Along the setting with most values: a curve for each combination of the rest, or a heat map if those are many."""
    keys = list(study.points[0].settings)
    along = max(reversed(keys), key=lambda key: len({point.settings[key] for point in study.points}))
    curves: dict[str, list[Point]] = {}
    for point in study.points:
        rest = Point({key: value for key, value in point.settings.items() if key != along}, None)
        curves.setdefault(text(point_label(rest)) or "Latency", []).append(point)
    places = [text(setting_text(point.settings[along])) for point in next(iter(curves.values()))]
    x_axis = {"title": along, "type": "category"}
    if len(curves) > _MOST_CURVES or (len(keys) == 2 and len(curves) > 5):
        cells = {
            "x": places,
            "y": list(curves),
            "z": [[point.invoke_ms for point in points] for points in curves.values()],
        }
        heat = {
            "type": "heatmap",
            "colorscale": [[0, "#f1f6fb"], [1, "#2f6fb3"]],
            "texttemplate": "%{z:.3~g}",
            "colorbar": {"title": {"text": "ms"}, "thickness": 10},
            **cells,
        }
        return Plot(
            "grid", "Latency at each point", "", figure([heat], x_axis, {"type": "category"}, 120 + 28 * len(curves))
        )
    traces = [
        {"type": "scatter", "mode": "lines+markers", "name": name, "x": places, "y": [p.invoke_ms for p in points]}
        for name, points in curves.items()
    ]
    if study.wanted_fps and "batch" not in keys:
        batch = study.baseline.result.batch if study.baseline.result else 1
        traces.append(rule_line(f"{study.wanted_fps:g} fps", places, [1e3 * batch / study.wanted_fps] * len(places)))
    return Plot("grid", "Latency at each point", "", figure(traces, x_axis, LATENCY_AXIS, 380))
