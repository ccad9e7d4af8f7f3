"""The plots of `sweep`, `whatif`, `advise` and `system`."""

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from textwrap import wrap
from typing import Any

from c7xsim.analysis.advice import Advice
from c7xsim.analysis.points import Point, setting_text
from c7xsim.analysis.sweep import Sweep
from c7xsim.analysis.system import SystemResult
from c7xsim.analysis.whatif import Study
from c7xsim.base.units import MIB
from c7xsim.report.plot import COLOURS, SERIES, Plot, Trace, figure, rule_line, text
from c7xsim.report.view import MEMORY_WORDS, VERDICT_WORDS
from c7xsim.report.view_studies import point_label

_LATENCY = {"title": "Latency (ms)", "rangemode": "tozero"}
_MOST_CURVES = 10


def sweep_plots(sweep: Sweep) -> Iterator[Plot]:
    points = sorted(sweep.points, key=lambda point: prod(point.settings["size"]))
    if not points:
        return
    labels = [point_label(point) for point in points]
    pixels = [prod(point.settings["size"]) / 1e6 for point in points]
    size_axis = {"title": "Input size (megapixels)", "rangemode": "tozero"}
    ranges = [
        (x, p.result.latency_range_ms)
        for x, p in zip(pixels, points, strict=True)
        if p.result and p.result.latency_range_ms
    ]
    band = {
        "x": [x for x, _ in ranges + ranges[::-1]],
        "y": [low for _, (low, _) in ranges] + [high for _, (_, high) in ranges[::-1]],
    }
    traces: list[Trace] = [
        {
            "type": "scatter",
            "mode": "none",
            "name": "Likely range",
            "fill": "toself",
            "fillcolor": "#dfeaf6",
            "hoverinfo": "skip",
            **band,
        },
        {
            "type": "scatter",
            "mode": "lines",
            "x": pixels,
            "y": [p.invoke_ms for p in points],
            "connectgaps": True,
            "showlegend": False,
            "hoverinfo": "skip",
            "line": {"color": COLOURS["compute"]},
        },
    ]
    for verdict, word in VERDICT_WORDS.items():
        if indices := [index for index, point in enumerate(points) if point.verdict == verdict]:
            marker = {"color": COLOURS[verdict], "size": 10, "symbol": "x" if verdict == "fails" else "circle"}
            where = {
                "x": [pixels[i] for i in indices],
                "y": [points[i].invoke_ms or 0 for i in indices],
                "hovertext": [labels[i] for i in indices],
            }
            traces.append(
                {"type": "scatter", "mode": "markers", "name": word, "marker": marker, "hoverinfo": "text+y", **where}
            )
    if sweep.wanted_fps:
        traces.append(rule_line(f"{sweep.wanted_fps:g} fps", [0, pixels[-1]], [1e3 / sweep.wanted_fps] * 2))
    yield Plot(
        "latency",
        "Latency against size",
        "A size with nothing to simulate is marked at zero.",
        figure(traces, size_axis, _LATENCY),
    )

    timed = [
        (x, label, p.result) for x, label, p in zip(pixels, labels, points, strict=True) if p.result and p.result.memory
    ]
    curve = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [x for x, _, _ in timed],
        "hovertext": [label for _, label, _ in timed],
        "hoverinfo": "text+y",
    }
    if timed:
        traffic = [
            {**curve, "name": way.title(), "y": [getattr(r.ddr_bytes, way) / 1e6 for _, _, r in timed]}
            for way in ("read", "write")
        ]
        yield Plot("traffic", "DDR traffic", "", figure(traffic, size_axis, "MB a call", 240), wide=False)
    for name, use in ((timed and timed[0][2].memory) or {}).items():
        used = {**curve, "name": "Used", "y": [(r.memory or {})[name].used / MIB for _, _, r in timed]}
        capacity = rule_line("Capacity", [0, pixels[-1]], [use.capacity / MIB] * 2)
        yield Plot(
            name,
            MEMORY_WORDS[name],
            "",
            figure([used, capacity], size_axis, {"title": "MiB", "rangemode": "tozero"}, 240),
            wide=False,
        )


def study_plots(study: Study) -> Iterator[Plot]:
    if study.points:
        yield _grid_plot(study)
    if moved := study.moved_layers:
        names = [text(layer.name[-40:]) for layer in moved]
        series = zip(study.points, ([x.first_ms for x in moved], [x.second_ms for x in moved]), strict=True)
        yield _bars(
            "moved",
            "Layers that moved most",
            names,
            {text(point_label(point)): times for point, times in series},
            "Time (ms)",
        )
    if effects := study.sensitivity:
        changes = {word.title(): [100 * (getattr(x, word) or 0) for x in effects] for word in ("halved", "doubled")}
        yield _bars("sensitivity", "Sensitivity", [effect.key for effect in effects], changes, "Change in time (%)")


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
    return Plot("grid", "Latency at each point", "", figure(traces, x_axis, _LATENCY, 380))


def _bars(
    name: str,
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[Any]],
    x_title: str,
    row_height: int = 30,
) -> Plot:
    traces = [
        {"type": "bar", "orientation": "h", "name": key, "x": list(values), "y": list(labels)}
        for key, values in series.items()
    ]
    y_axis = {"autorange": "reversed", "type": "category", "ticksuffix": " "}
    return Plot(name, title, "", figure(traces, x_title, y_axis, 110 + row_height * len(labels)))


def advice_plots(advice: Advice) -> Iterator[Plot]:
    if timed := [item for item in advice.advice if item.invoke_ms]:
        labels = ["<br>".join(map(text, wrap(item.change, 30, max_lines=3))) for item in timed]
        yield _bars(
            "gain",
            "Gain of each change",
            labels,
            {"Gain": [100 * item.gain for item in timed]},
            "Time saved on a frame (%)",
            50,
        )


def system_plots(system: SystemResult) -> Iterator[Plot]:
    latencies, bars = [], []
    window_ms = 6e3 / min(network.wanted_fps for network in system.networks)
    for index, (network, calls) in enumerate(zip(system.networks, system.calls_ms, strict=True)):
        name, marker = text(network.name), {"color": SERIES[index % len(SERIES)]}
        shown = calls[:: 1 + len(calls) // 2000]
        where = {"x": [arrival / 1e3 for arrival, _, _ in shown], "y": [end - arrival for arrival, _, end in shown]}
        latencies.append({"type": "scatter", "mode": "markers", "name": name, "marker": {**marker, "size": 5}, **where})
        early = [(start, end) for _, start, end in calls[:500] if start < window_ms]
        spans = {
            "y": [name] * len(early),
            "base": [start for start, _ in early],
            "x": [end - start for start, end in early],
        }
        bars.append(
            {
                "type": "bar",
                "orientation": "h",
                "name": name,
                "marker": {**marker, "line": {"color": "white", "width": 1}},
                **spans,
            }
        )
    yield Plot("latency", "Latency of each frame", "", figure(latencies, "Arrival (s)", _LATENCY, showlegend=True))
    layout = figure(
        bars,
        "Time (ms)",
        {"type": "category", "autorange": "reversed"},
        110 + 36 * len(bars),
        barmode="overlay",
        showlegend=False,
    )
    yield Plot(
        "calls",
        "The first calls",
        "A bar runs from a call's start to its end, including any wait for its core.",
        layout,
    )
