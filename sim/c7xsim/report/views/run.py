"""The report of `run` and `check`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import bytes_text, counted, shape_text
from c7xsim.diagnostics.limits import DDR_AND_DMA
from c7xsim.diagnostics.summary import bound_of
from c7xsim.report.content import (
    BOUND_WORDS,
    MEMORY_WORDS,
    Gauge,
    NextStep,
    Table,
    Tile,
    View,
    figure_settings,
    ms,
    rate,
    with_overrides,
)
from c7xsim.results.answer import overrides_text
from c7xsim.results.commands import completed
from c7xsim.results.simulation import LayerResult, Limit, Result
from c7xsim.targets.schema import SPECS

if TYPE_CHECKING:
    from c7xsim.report.figure import Plot

_ALARMING_SHARE = 0.9  # of a heap; a full L2 or L3 is no fault
LIMIT_WORDS: dict[Limit, str] = {
    "mma": "the MMA",
    "vector": "the vector unit",
    "ddr": "DDR",
    "dma": "the DMA",
    "l3": "L3's port",
    "overhead": "layer set-up",
    "arm": "the Arm",
    "hand_over": "hand-over",
}
_NOTABLY_MORE = 1.2
_SLOWEST_LAYERS = 8
_SMALLEST_PART = 0.01  # of the time; lesser parts share a row
_BAR_CELLS = 30


def view(result: Result) -> View:
    """Show all that `run` and `check` do."""
    return replace(headline(result), tables=[*_time_tables(result), *buffer_tables(result)])


def run_view(result: Result, every_layer: bool) -> View:
    """Show where the time goes, and the slowest layers or every one."""
    more = [_layer_table(result)] if every_layer and result.layers else []
    return replace(headline(result), tables=[*_time_tables(result), *more])


def check_view(result: Result) -> View:
    """Show the buffers that the application must allocate, in place of the layers."""
    return replace(headline(result), tables=[*range_tables(result), *buffer_tables(result)])


def headline(result: Result) -> View:
    """Show the verdict, the figures, the findings and the next step, but no table."""
    return View(
        title=describe(result),
        verdict=result.verdict,
        tiles=list(tiles(result)),
        gauges=_gauges(result),
        findings=result.findings,
        next_step=_next_step(result),
    )


def _next_step(result: Result) -> NextStep | None:
    """Say what to do about this result. A saved result no longer names its file, so it has no next step."""
    if result.detail is None:
        return None
    if result.verdict != "runs":
        words = "Next, mend the findings. `c7xsim advise` tries the known cures."
    elif not result.holds(result.wanted_fps):
        words = "Next, look for the missing speed with `c7xsim advise`."
    else:
        words = "Next, look for more speed with `c7xsim advise`."
    return NextStep(completed(words, result.detail.request))


def page(result: Result) -> str:
    """Return the text of the page, whose code is loaded only here because `run` seldom needs it."""
    from c7xsim.report.explorer.page import explorer_html

    return explorer_html(result)


def plots(result: Result) -> Iterator["Plot"]:
    """Yield the plots of the page."""
    from c7xsim.report.explorer.page import plots

    return plots(result)


def describe(result: Result) -> str:
    """Name the model and its settings."""
    return f"{result.model}: {describe_settings(result)}"


def describe_settings(result: Result, leaving_out: tuple[str, ...] = ()) -> str:
    """Name the settings, leaving out the options and device figures that a study varies."""
    overrides = {key: value for key, value in result.overrides.items() if key not in leaving_out}
    parts = {"device": with_overrides(result.device, overrides)}
    if overrides and "device" in leaving_out:
        parts["overrides"] = f"with {overrides_text(overrides)}"
    parts |= {"sdk": f"SDK {result.sdk}", "flow": result.flow, "bits": f"{result.bits} bits"}
    if result.size:
        parts["size"] = shape_text(result.size)
    if result.batch > 1:
        parts["batch"] = f"batch {result.batch}"
    if result.cores > 1:
        parts["cores"] = f"{result.cores} cores"
    if result.high_res:
        parts["high_res"] = "high-res"
    return ", ".join(text for key, text in parts.items() if key not in leaving_out)


def tiles(result: Result) -> Iterator[Tile]:
    """Yield the headline figures that the result has."""
    if result.latency_ms and result.latency_range_ms and result.ddr_bytes:
        times = result.latency_ms
        low, high = result.latency_range_ms
        timers = f"C7x alone {ms(times.c7x)}, from Python {ms(times.python)}"
        yield Tile("Latency", f"{ms(times.invoke)} ms", f"likely {ms(low)} to {ms(high)}; {timers}")
        yield Tile("Rate", f"{rate(result.fps)} fps", _limit_text(result, times.invoke))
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


def _limit_text(result: Result, invoke_ms: float) -> str:
    """Name the real limit, and say how much lifting it is worth."""
    if not (result.limited_by and result.savings_ms and invoke_ms):
        return ""
    share = result.savings_ms[result.limited_by] / invoke_ms
    text = f"limited by {LIMIT_WORDS[result.limited_by]}: twice as fast would save {share:.0%}"
    joint_share = result.savings_ms[DDR_AND_DMA] / invoke_ms
    if joint_share > _NOTABLY_MORE * share:
        text += f", and DDR and the DMA together {joint_share:.0%}"
    return text


def settings_of(result: Result) -> list[tuple[str, str]]:
    """List the options in force, and every device figure with its source."""
    from importlib import metadata  # slow to import, and only pages show this

    settings = [("c7xsim", metadata.version("c7xsim")), ("Network", describe(result))]
    if result.detail is None:
        return settings
    request = result.detail.request
    for key, value in vars(request.options).items():
        if value not in (None, ()):
            settings.append((key, _option_text(value)))
    settings.append(("data_convert in force", str(request.target.data_convert)))
    return settings + figure_settings(request.target.device.figures)


def _wanted_rate_tile(result: Result, fps: float) -> Tile:
    label = f"{fps:g} fps"
    budget_ms = 1e3 * result.batch / fps
    note = f"that rate allows {ms(budget_ms)} ms a call"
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


def _time_tables(result: Result) -> list[Table]:
    if not result.layers:
        return range_tables(result)
    return [_breakdown_table(result), *range_tables(result), _slowest_layers_table(result)]


def time_parts(result: Result) -> dict[str, float]:
    """Return the parts of a call in ms, the largest first. Several small ones are summed as "the rest"."""
    parts = dict(result.time_breakdown_ms or {})
    total_ms = sum(parts.values())
    large = {name: time_ms for name, time_ms in parts.items() if time_ms >= _SMALLEST_PART * total_ms}
    if len(parts) - len(large) > 1:
        return {**large, "the rest": total_ms - sum(large.values())}
    return parts


def against_peak(result: Result) -> str:
    """Say how far the call is from the MMA's peak, or nothing if it has no MACs."""
    if not (result.ideal_mac_ms and result.latency_ms):
        return ""
    return (
        f"At the MMA's peak, the network's MACs would take {ms(result.ideal_mac_ms)} ms; "
        f"the call takes {result.latency_ms.invoke / result.ideal_mac_ms:.1f} times that."
    )


def _breakdown_table(result: Result) -> Table:
    parts = time_parts(result)
    total_ms = sum(parts.values())
    rows = []
    for name, time_ms in parts.items():
        share = time_ms / total_ms
        rows.append((name, ms(time_ms), f"{share:.0%}", "#" * round(share * _BAR_CELLS)))
    return Table("Where the time goes", ("Part", ">ms", ">Share", " "), rows, against_peak(result))


def range_tables(result: Result) -> list[Table]:
    """Show the unknowns that make most of the latency's range, and which of them a board would settle."""
    if not result.range_causes:
        return []
    rows = []
    for cause in result.range_causes:
        what = f"{cause.what} ({cause.id})" if cause.id in SPECS else cause.what
        alone = " to ".join(map(ms, cause.range_ms))
        rows.append((what, f"{cause.share:.0%}", alone, "yes" if cause.probe_settles else "no"))
    caption = "The range should hold on 80% of boards."
    if result.detail and any(cause.probe_settles for cause in result.range_causes):
        words = " `c7xsim probe` writes a kit that settles those marked yes, on your board."
        caption += completed(words, result.detail.request)
    return [Table("What makes the range", ("~Unknown", ">Share", ">Alone, ms", "Probe"), rows, caption)]


def _slowest_layers_table(result: Result) -> Table:
    """Show the slowest layers, each with the cause of its time."""
    layers = result.layers or ()
    slowest = sorted(layers, key=lambda layer: -layer.time_ms)[:_SLOWEST_LAYERS]
    rows = []
    for layer in slowest:
        rows.append((f"{layer.name} ({layer.type}, {_shape(layer)})", ms(layer.time_ms), layer.why))
    caption = ""
    if len(layers) > len(slowest) and result.latency_ms:
        share = sum(layer.time_ms for layer in slowest) / result.latency_ms.invoke
        caption = f"These take {share:.0%} of the call. {Option('all_layers')} lists all {len(layers)} layers."
    return Table("Slowest layers", ("~Layer", ">ms", "~Why"), rows, caption)


def _layer_table(result: Result) -> Table:
    """Show every layer, in the order that they run."""
    rows = []
    for index, layer in enumerate(result.layers or ()):
        row = (
            str(index),
            layer.name,
            layer.type,
            _shape(layer),
            layer.output_memory.upper(),
            f"{layer.time_ms * 1e3:.0f}",
            "" if layer.mma_utilisation is None else f"{layer.mma_utilisation:.0%}",
            f"{layer.ddr_bytes / 1e3:.0f}",
            BOUND_WORDS[bound_of(layer)],
        )
        rows.append(row)
    headings = (">#", "~Layer", "Type", "Output", "In", ">us", ">MMA", ">DDR kB", "Bound")
    caption = "In is the memory that holds the output, and MMA is the share of its peak that the layer reaches."
    return Table("Every layer", headings, rows, caption, wraps=False)


def buffer_tables(result: Result) -> list[Table]:
    """Show the inputs and outputs that the application must allocate."""
    if not result.inputs:
        return []
    kinds = []
    layouts = []
    for side, buffers in (("in", result.inputs), ("out", result.outputs)):
        for index, buffer in enumerate(buffers):
            place = f"{side} {index}"
            size = f"{buffer.bytes:,}"
            kinds.append((place, buffer.name, shape_text(buffer.shape), buffer.element_type, size, buffer.scaled_by))
            padding = " ".join(map(str, buffer.padding))
            pitches = str(buffer.line_pitch), str(buffer.channel_pitch)
            layouts.append((place, shape_text(buffer.runtime_shape), padding, *pitches))
    caption = "Padding is top, left, bottom, right; pitches are in elements."
    if result.flow == "tidlrt":
        caption += " Both follow TI's compiled plans; on a board, take them from the I/O descriptor."
    layout_headings = ("Index", "Shape at run time", "Padding", ">Line pitch", ">Channel pitch")
    return [
        Table("Inputs and outputs", ("Index", "~Name", "Shape", "Type", ">Bytes", "Scaled by"), kinds),
        Table("Layout of the inputs and outputs", layout_headings, layouts, caption),
    ]


def _shape(layer: LayerResult) -> str:
    """Write the layer's output shape, leaving out a batch of 1."""
    shape = layer.output_shape
    return shape_text(shape[1:] if len(shape) > 2 and shape[0] == 1 else shape)
