"""The plots of `system`."""

from collections.abc import Iterator

from c7xsim.report.figure import SERIES, Plot, figure, text
from c7xsim.report.plots.common import LATENCY_AXIS
from c7xsim.results.system import SystemResult


def plots(system: SystemResult) -> Iterator[Plot]:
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
    yield Plot("latency", "Latency of each frame", "", figure(latencies, "Arrival (s)", LATENCY_AXIS, showlegend=True))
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
