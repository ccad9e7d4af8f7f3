"""The plots of `system`."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from c7xsim.report.figure import COLOURS, SERIES_WITHOUT_RED, Plot, Trace, figure, text
from c7xsim.report.plots.common import LATENCY_AXIS, bar_plot
from c7xsim.results.system import SystemResult

Item = TypeVar("Item")

_MOST_POINTS = 2000  # of each network
_FIRST_FRAMES = 6  # of the slowest network
_ROW_HEIGHT = 36
_MASTER_WORDS = {
    "c7x": "C7x",
    "isp": "ISP",
    "scaler": "Scaler",
    "codec": "Codec",
    "arm": "Arm",
    "capture": "Capture",
    "display": "Display",
    "software": "Software (fitted)",
    "background": "Background",
}


def plots(system: SystemResult) -> Iterator[Plot]:
    """Plot what happens to each frame, and where DDR's traffic comes from."""
    if system.networks:
        yield _first_calls(system)
        yield _latencies(system)
    labels = [_MASTER_WORDS[master] for master in system.ddr_traffic_gb_s]
    traffic = {"Traffic": list(system.ddr_traffic_gb_s.values())}
    yield bar_plot("ddr", "DDR traffic by source", labels, traffic, "Read and written (GB/s)", row_height=24)


def _latencies(system: SystemResult) -> Plot:
    traces = []
    for index, (network, calls) in enumerate(zip(system.networks, system.calls_ms, strict=True)):
        shown = _thinned(calls)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": text(network.name),
                "marker": {"color": _colour(index), "size": 5},
                "x": [arrival / 1e3 for arrival, _, _ in shown],
                "y": [end - arrival for arrival, _, end in shown],
            }
        )
    times, names = _drops(system, until_ms=1e3 * system.duration_s)
    if times:
        traces.append(_drop_marks([time / 1e3 for time in times], [0] * len(times), names))
    caption = "A dropped frame is a cross on the axis." if times else ""
    return Plot(
        "latency", "Latency of each frame", caption, figure(traces, "Arrival (s)", LATENCY_AXIS, showlegend=True)
    )


def _first_calls(system: SystemResult) -> Plot:
    until_ms = 1e3 * _FIRST_FRAMES / min(network.wanted_fps for network in system.networks)
    traces = []
    for index, (network, calls) in enumerate(zip(system.networks, system.calls_ms, strict=True)):
        early = [call for call in calls[:_MOST_POINTS] if call[0] < until_ms]
        waits = [(arrival, start) for arrival, start, _ in early]
        runs = [(start, end) for _, start, end in early]
        traces.append(_bars(network.name, "On its way", waits, COLOURS["overhead"], thickness=0.2))
        traces.append(_bars(network.name, "In its call", runs, _colour(index), thickness=0.6))
    times, names = _drops(system, until_ms)
    if times:
        traces.append(_drop_marks(times, names, names))

    order = [text(network.name) for network in system.networks]
    rows = {"type": "category", "autorange": "reversed", "categoryarray": order, "ticksuffix": " "}
    layout = figure(traces, "Time (ms)", rows, 110 + _ROW_HEIGHT * len(order), barmode="overlay", showlegend=False)
    caption = (
        "A thin bar is a frame on its way, through the ISP, scaler and queue. A thick bar is its call, including any "
        "wait for its core. A cross is a dropped frame."
    )
    return Plot("calls", "The first frames", caption, layout)


def _bars(network: str, name: str, spans: Sequence[tuple[float, float]], colour: str, thickness: float) -> Trace:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "width": thickness,
        "marker": {"color": colour, "opacity": 0.55, "line": {"color": colour, "width": 1.5}},
        "y": [text(network)] * len(spans),
        "base": [start for start, _ in spans],
        "x": [end - start for start, end in spans],
    }


def _drops(system: SystemResult, until_ms: float) -> tuple[list[float], list[str]]:
    """Return the arrival time and the network of each dropped frame."""
    times = []
    names = []
    for network, drops in zip(system.networks, system.drops_ms, strict=True):
        for time in _thinned([time for time in drops if time < until_ms]):
            times.append(time)
            names.append(text(network.name))
    return times, names


def _drop_marks(x: Sequence[float], y: Sequence[object], names: Sequence[str]) -> Trace:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "Dropped",
        "marker": {"symbol": "x", "color": COLOURS["fails"], "size": 11},
        "cliponaxis": False,
        "x": x,
        "y": y,
        "hovertext": names,
    }


def _thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: 1 + len(items) // _MOST_POINTS]


def _colour(index: int) -> str:
    return SERIES_WITHOUT_RED[index % len(SERIES_WITHOUT_RED)]
