"""The view of `run` and `check`."""

from collections.abc import Iterator

from c7xsim.base.units import bytes_text, counted, shape_text
from c7xsim.report.content import BOUND_WORDS, MEMORY_WORDS, Gauge, Tile, View, ms, rate
from c7xsim.report.views.run_tables import breakdown_table, buffer_tables, layer_table, slowest_layers_table
from c7xsim.results.plain import overrides_text
from c7xsim.results.simulation import Result

_ALARMING_SHARE = 0.9  # of a heap; a full L2 or L3 is no fault


def view(result: Result, layers: bool = True, buffers: bool = True, every_layer: bool = False) -> View:
    """`layers` shows where the time goes and the slowest layers, and `every_layer` adds the rest."""
    tables = []
    if layers and result.layers:
        tables += [breakdown_table(result), slowest_layers_table(result)]
    if every_layer and result.layers:
        tables.append(layer_table(result))
    if buffers and result.inputs:
        tables += buffer_tables(result)
    return View(
        title=describe(result),
        verdict=result.verdict,
        tiles=list(tiles(result)),
        gauges=_gauges(result),
        findings=result.findings,
        tables=tables,
    )


def describe(result: Result, leaving_out: tuple[str, ...] = ()) -> str:
    """The model and its settings, but for the options and device figures that a study varies."""
    overrides = {key: value for key, value in result.overrides.items() if key not in leaving_out}
    parts = {"device": result.device}
    if overrides and "device" in leaving_out:
        parts["overrides"] = f"with {overrides_text(overrides)}"
    elif overrides:
        parts["device"] += f" with {overrides_text(overrides)}"
    parts |= {"sdk": f"SDK {result.sdk}", "flow": result.flow, "bits": f"{result.bits} bits"}
    if result.size:
        parts["size"] = shape_text(result.size)
    if result.batch > 1:
        parts["batch"] = f"batch {result.batch}"
    if result.cores > 1:
        parts["cores"] = f"{result.cores} cores"
    if result.high_res:
        parts["high_res"] = "high-res"
    return f"{result.model}: " + ", ".join(text for key, text in parts.items() if key not in leaving_out)


def tiles(result: Result) -> Iterator[Tile]:
    """The headline figures, of those that the result has."""
    if result.latency_ms and result.latency_range_ms and result.ddr_bytes:
        times = result.latency_ms
        low, high = result.latency_range_ms
        timers = f"C7x {ms(times.c7x)}, Python {ms(times.python)}"
        yield Tile("Latency", f"{ms(times.invoke)} ms", f"likely {ms(low)} to {ms(high)}; {timers}")
        yield Tile("Rate", f"{rate(result.fps)} fps", f"mostly bound by {BOUND_WORDS[result.bound or 'compute']}")
        traffic = result.ddr_bytes
        ways = f"{traffic.read / 1e6:.1f} read and {traffic.write / 1e6:.1f} written"
        yield Tile("DDR traffic", f"{traffic.total / 1e6:.1f} MB", f"{ways}, each call")
    if result.nodes and result.macs is not None:
        count = f"{result.nodes.offloaded} of {result.nodes.total} nodes"
        where = f"{count} offloaded, in {counted(result.subgraphs or 0, 'subgraph')}"
        if result.flow == "tidlrt" and result.nodes.offloaded < result.nodes.total:
            where = f"{count} accepted"
        yield Tile("Network", f"{result.macs / 1e9:.3g} GMAC", where)
    if result.wanted_fps:
        yield _wanted_rate_tile(result, result.wanted_fps)


def settings_of(result: Result) -> list[tuple[str, str]]:
    """The options in force, and every device figure with its source."""
    from importlib import metadata  # slow to import, and only pages show this

    settings = [("c7xsim", metadata.version("c7xsim")), ("Network", describe(result))]
    if result.detail is None:
        return settings
    request = result.detail.request
    for key, value in vars(request.options).items():
        if value not in (None, ()):
            settings.append((key, _option_text(value)))
    settings.append(("data_convert in force", str(request.target.data_convert)))
    for key, figure in request.target.device.figures.items():
        settings.append((key, f"{figure.value:g} ({figure.status}: {figure.source})"))
    return settings


def _wanted_rate_tile(result: Result, fps: float) -> Tile:
    label = f"{fps:g} fps"
    budget_ms = 1e3 * result.batch / fps
    note = f"it allows {ms(budget_ms)} ms a call"
    if not result.holds(fps):
        return Tile(label, "not held", note)
    if result.latency_range_ms and result.latency_range_ms[1] > budget_ms:
        note += ", which the slow end of the range exceeds"
    return Tile(label, "held", note)


def _gauges(result: Result) -> list[Gauge]:
    gauges = []
    for name, use in (result.memory or {}).items():
        share = use.used / max(1, use.capacity)
        text = f"{bytes_text(use.used)} of {bytes_text(use.capacity)}"
        gauges.append(Gauge(MEMORY_WORDS[name], text, share, name.startswith("ddr") and share > _ALARMING_SHARE))
    return gauges


def _option_text(value: object) -> str:
    if type(value) is not tuple:
        return str(value)
    items = []
    for item in value:
        words = item if isinstance(item, tuple) else (item,)
        items.append(" ".join(map(str, words)).strip())
    return ", ".join(items)
