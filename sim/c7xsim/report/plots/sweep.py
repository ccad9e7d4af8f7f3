"""The plots of `sweep`."""

from collections.abc import Iterator
from math import prod

from c7xsim.base.units import MIB
from c7xsim.report.content import MEMORY_WORDS, VERDICT_WORDS
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, rule_line
from c7xsim.report.plots.common import LATENCY_AXIS
from c7xsim.report.views.points import point_label
from c7xsim.results.sweep import Sweep


def plots(sweep: Sweep) -> Iterator[Plot]:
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
        figure(traces, size_axis, LATENCY_AXIS),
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
