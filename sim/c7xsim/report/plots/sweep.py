"""The plots of `sweep`."""

from collections.abc import Iterator, Sequence
from math import prod

from c7xsim.base.units import MIB
from c7xsim.report.content import MEMORY_WORDS, VERDICT_WORDS, ms, rate
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, rule_line
from c7xsim.report.plots.common import LATENCY_AXIS
from c7xsim.report.views.points import point_label
from c7xsim.results.point import Point
from c7xsim.results.sweep import Sweep

_SIZE_AXIS = {"title": "Input size (megapixels)", "rangemode": "tozero"}
_SMALL_HEIGHT = 240


def plots(sweep: Sweep) -> Iterator[Plot]:
    """Latency, DDR traffic and each memory, against the input's size."""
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
    caption = "A size with nothing to simulate is marked at zero." if len(timed) < len(points) else ""
    return Plot("latency", "Latency against size", caption, figure(traces, _SIZE_AXIS, LATENCY_AXIS))


def _likely_band(points: Sequence[Point]) -> Trace:
    """Out along the low ends of the range, and back along the high ends."""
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
