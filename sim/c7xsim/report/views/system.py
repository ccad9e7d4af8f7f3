"""The report of `system`: its view and its plots."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import bytes_text, listed
from c7xsim.report.content import MEMORY_WORDS, Gauge, NextStep, Tile, View, sentences
from c7xsim.report.figure import (
    COLOURS,
    LATENCY_AXIS,
    ROWS_AXIS,
    SERIES_WITHOUT_RED,
    Plot,
    Trace,
    bar_plot,
    figure,
    markers,
    text,
)
from c7xsim.report.views.products import (
    barely_text,
    cameras_table,
    capacity_tile,
    caveats,
    chip_text,
    contents,
    crowd_text,
    hardware_settings,
    latency_table,
    networks_table,
    probe_command,
    resource_words,
    verdict_of,
    way_of,
    workload_command,
)
from c7xsim.results.system import NEARLY_FULL, HeapUse, SystemResult

Item = TypeVar("Item")

_MOST_POINTS = 2000  # of each network
_FIRST_FRAMES = 6  # of the slowest network
_ROW_HEIGHT = 36


def view(system: SystemResult) -> View:
    """Show the verdict and its cause, and then each resource, network and camera."""
    tables = []
    if system.networks:
        tables += [
            replace(latency_table(system, "Latency"), first=True),
            networks_table(system, "Networks"),
        ]
    if system.cameras:
        tables.append(cameras_table(system))
    return View(
        f"{contents(system)} on {chip_text(system)}, for {system.duration_s:g} s",
        verdict=verdict_of(system),
        summary=sentences(system.risk, system.limit, barely_text(system), system.advice),
        tiles=[
            _rates_tile(system),
            *_crowd_tiles(system),
            _heaps_tile(system),
            _traffic_tile(system),
            capacity_tile(system),
        ],
        gauges=_load_gauges(system) + _heap_gauges(system),
        gauges_title="Demand, against capacity",
        tables=tables,
        notes=_untimed_notes(system) + caveats(system),
        next_step=_next_step(system),
        settings=hardware_settings(system),
    )


def _next_step(system: SystemResult) -> NextStep:
    choosing = workload_command("choose", system)
    if system.will_do:
        words = "Next, let `choose` tell whether a smaller chip would do, or `probe` write a kit that checks a board."
        return NextStep.of(words, choosing, probe_command(system))
    words = "Next, let `choose` find a chip that holds it, or `whatif` the figures that this one lacks."
    return NextStep.of(words, choosing, workload_command("whatif", system, Option("sensitivity")))


def _untimed_notes(system: SystemResult) -> list[str]:
    names = [network.name for network in system.networks if network.mean_ms is None]
    if not names:
        return []
    return [f"No call of {listed(names)} ended in {system.duration_s:g} s. Raise `duration_s` to get a latency."]


def _rates_tile(system: SystemResult) -> Tile:
    if system.holds:
        note = "even at worst" if system.holds_at_worst else "as estimated, but not at worst"
        return Tile("Frame rates", "held", note)
    behind = [network.name for network in system.networks if not network.keeps_up]
    behind = behind or [camera.name for camera in system.cameras if not camera.keeps_up]
    late = [network.name for network in system.networks if not network.meets_deadline]
    if late and not behind:
        return Tile("Deadlines", "missed", f"by {listed(late)}")
    return Tile("Frame rates", "not held", f"frames are dropped by {listed(behind)}" if behind else "")


def _crowd_tiles(system: SystemResult) -> list[Tile]:
    names = [network.name for network in system.networks if network.largest_crowd is not None]
    if not names:
        return []
    note = f"is the largest `per_frame` of {listed(names)} that holds"
    if not any(network.largest_crowd for network in system.networks):
        note = f"the workload does not hold with even one call of {listed(names)} for each frame"
    return [Tile("Largest crowd", crowd_text(system), note)]


def _heaps_tile(system: SystemResult) -> Tile:
    return Tile("Heaps", "fit" if system.fits else "overflow", "with all the networks loaded")


def _traffic_tile(system: SystemResult) -> Tile:
    own_gb_s = system.ddr_traffic_gb_s.get("c7x", 0)
    return Tile(
        "DDR traffic", f"{system.ddr_gb_s:.2f} GB/s", f"was moved in the run, {own_gb_s:.2f} GB/s of it by the C7x"
    )


def _load_gauges(system: SystemResult) -> list[Gauge]:
    gauges = []
    for resource in system.resources:
        if not resource.load and resource.kind not in ("c7x", "ddr", "arm"):
            continue
        words = f"{resource.load:.0%}"
        if f"{resource.load_at_worst:.0%}" != words:
            words += f", at worst {resource.load_at_worst:.0%}"
        gauges.append(
            Gauge(f"{resource_words(resource.name)} demand", words, resource.load, resource.load > NEARLY_FULL)
        )
    return gauges


def _heap_gauges(system: SystemResult) -> list[Gauge]:
    """Show the fullest heap of each core, and any other that overflows."""
    fullest: dict[int | None, HeapUse] = {}
    for heap in sorted(system.heaps, key=lambda heap: heap.share):
        fullest[heap.core] = heap
    gauges = []
    for heap in system.heaps:
        if heap is fullest[heap.core] or heap.overflows:
            label = f"{MEMORY_WORDS[heap.heap]} heap"
            if heap.core is not None and len(system.core_load) > 1:
                label += f", core {heap.core}"
            words = f"{bytes_text(heap.used)} of {bytes_text(heap.capacity)}"
            gauges.append(Gauge(label, words, heap.share, heap.share > NEARLY_FULL))
    return gauges


def plots(system: SystemResult) -> Iterator[Plot]:
    """Plot what happens to each frame, and where DDR's traffic comes from."""
    if system.networks:
        yield _latency_bars(system)
        yield _first_calls(system)
        yield _latencies(system)
    labels = [
        "Software (fitted)" if master == "software" else resource_words(master) for master in system.ddr_traffic_gb_s
    ]
    traffic = {"Traffic": list(system.ddr_traffic_gb_s.values())}
    yield bar_plot("ddr", "DDR traffic by source", labels, traffic, "Read and written (GB/s)", row_height=24)


def _latency_bars(system: SystemResult) -> Plot:
    networks = system.networks
    ways = [way_of(network, system) for network in networks]
    series = {"Mean": [each.mean_ms for each in networks], "Worst": [each.worst_ms for each in networks]}
    plot = bar_plot("ways", "From camera to result", ways, series, "Latency (ms)")
    deadlines = {text(way): each.deadline_ms for way, each in zip(ways, networks, strict=True) if each.deadline_ms}
    if deadlines:
        marker = {"symbol": "line-ns", "size": 18, "line": {"color": COLOURS["fails"], "width": 3}}
        plot.figure["data"].append(markers("Deadline", list(deadlines.values()), list(deadlines), marker))
    return plot


def _latencies(system: SystemResult) -> Plot:
    traces = []
    for index, (network, calls) in enumerate(zip(system.networks, system.calls_ms, strict=True)):
        shown = _thinned(calls)
        arrivals_s = [arrival / 1e3 for arrival, _, _ in shown]
        latencies_ms = [end - arrival for arrival, _, end in shown]
        traces.append(markers(text(network.name), arrivals_s, latencies_ms, {"color": _colour(index), "size": 5}))
    times, names = _drops(system, until_ms=1e3 * system.duration_s)
    if times:
        traces.append(_drop_marks([time / 1e3 for time in times], [0] * len(times), names))
    caption = sentences(
        "This is one run, and the table gives the worst of all." if system.phases > 1 else "",
        "A dropped frame is a cross on the axis." if times else "",
    )
    drawn = figure(traces, "Arrival (s)", LATENCY_AXIS, showlegend=True)
    return Plot("latency", "Latency of each frame", caption, drawn)


def _first_calls(system: SystemResult) -> Plot:
    until_ms = 1e3 * _FIRST_FRAMES / min(network.wanted_fps for network in system.networks if not network.after)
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
    rows = {**ROWS_AXIS, "categoryarray": order}
    layout = figure(traces, "Time (ms)", rows, 110 + _ROW_HEIGHT * len(order), barmode="overlay", showlegend=False)
    caption = (
        "A thin bar is a frame on its way, through the ISP, scaler and queue. A thick bar is its call, or the "
        "calls on all its crops, with any wait for its core. A cross is a dropped frame."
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
    marker = {"symbol": "x", "color": COLOURS["fails"], "size": 11}
    return markers("Dropped", x, y, marker, hovertext=names, cliponaxis=False)


def _thinned(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: 1 + len(items) // _MOST_POINTS]


def _colour(index: int) -> str:
    return SERIES_WITHOUT_RED[index % len(SERIES_WITHOUT_RED)]
