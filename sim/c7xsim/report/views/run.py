"""The view of `run` and `check`."""

from collections.abc import Iterator
from importlib import metadata

from c7xsim.base.units import bytes_text, counted, shape_text
from c7xsim.diagnostics.layer_table import bound_of
from c7xsim.report.content import BOUND_WORDS, MEMORY_WORDS, Gauge, Table, Tile, View, ms, rate
from c7xsim.results.simulation import Result


def view(result: Result, layers: bool = True, buffers: bool = True) -> View:
    tables = [_layer_table(result)] if layers and result.layers else []
    tables += _buffer_tables(result) if buffers and result.inputs else []
    gauges = [
        Gauge(
            MEMORY_WORDS[name],
            f"{bytes_text(use.used)} of {bytes_text(use.capacity)}",
            share,
            name.startswith("ddr") and share > 0.9,
        )
        for name, use in (result.memory or {}).items()
        for share in [use.used / max(1, use.capacity)]
    ]
    return View(describe(result), result.verdict, list(tiles(result)), gauges, result.findings, tables)


def describe(result: Result, leaving_out: tuple[str, ...] = ()) -> str:
    parts = {
        "device": result.device,
        "sdk": f"SDK {result.sdk}",
        "flow": result.flow,
        "bits": f"{result.bits} bits",
        "size": result.size and shape_text(result.size),
        "batch": result.batch > 1 and f"batch {result.batch}",
        "cores": result.cores > 1 and f"{result.cores} cores",
        "high_res": result.high_res and "high-res",
    }
    return f"{result.model}: " + ", ".join(text for key, text in parts.items() if text and key not in leaving_out)


def tiles(result: Result) -> Iterator[Tile]:
    if result.latency_ms and result.latency_range_ms and result.ddr_bytes:
        times, (low, high), traffic = result.latency_ms, result.latency_range_ms, result.ddr_bytes
        yield Tile(
            "Latency",
            f"{ms(times.invoke)} ms",
            f"likely {ms(low)} to {ms(high)}; C7x {ms(times.c7x)}, Python {ms(times.python)}",
        )
        yield Tile("Rate", f"{rate(result.fps)} fps", f"mostly bound by {BOUND_WORDS[result.bound or 'compute']}")
        yield Tile(
            "DDR traffic",
            f"{traffic.total / 1e6:.1f} MB",
            f"{traffic.read / 1e6:.1f} read and {traffic.write / 1e6:.1f} written, each call",
        )
    if result.nodes and result.macs is not None:
        where = f"{result.nodes.offloaded} of {result.nodes.total} nodes offloaded"
        imports = result.flow == "osrt" or result.nodes.offloaded == result.nodes.total
        yield Tile(
            "Network",
            f"{result.macs / 1e9:.3g} GMAC",
            f"{where}, in {counted(result.subgraphs or 0, 'subgraph')}"
            if imports
            else where.replace("offloaded", "accepted"),
        )


def _layer_table(result: Result) -> Table:
    rows = [
        (
            str(index),
            layer.name,
            layer.type,
            shape_text(
                layer.output_shape[1:]
                if len(layer.output_shape) > 2 and layer.output_shape[0] == 1
                else layer.output_shape
            ),
            layer.output_memory.upper(),
            f"{layer.time_ms * 1e3:.0f}",
            f"{(layer.ddr_read_bytes + layer.ddr_write_bytes) / 1e3:.0f}",
            BOUND_WORDS[bound_of(layer)],
        )
        for index, layer in enumerate(result.layers or ())
    ]
    return Table(
        "Layers",
        (">#", "~Layer", "Type", "Output", "In", ">Time us", ">DDR kB", "Bound"),
        rows,
        wraps=False,
        of_layers=True,
    )


def _buffer_tables(result: Result) -> list[Table]:
    sides = (("in", result.inputs), ("out", result.outputs))
    buffers = [(f"{side} {index}", buffer) for side, each in sides for index, buffer in enumerate(each)]
    kinds = [(place, x.name, shape_text(x.shape), x.element_type, f"{x.bytes:,}", x.scaled_by) for place, x in buffers]
    layouts = [
        (place, shape_text(x.runtime_shape), " ".join(map(str, x.padding)), str(x.line_pitch), str(x.channel_pitch))
        for place, x in buffers
    ]
    caption = "Padding is top, left, bottom, right; pitches are in elements."
    if result.flow == "tidlrt":
        caption += " Both follow TI's compiled plans; on a board, take them from the I/O descriptor."
    return [
        Table("Inputs and outputs", ("Index", "~Name", "Shape", "Type", ">Bytes", "Scaled by"), kinds),
        Table(
            "Their layout", ("Index", "Shape at run time", "Padding", ">Line pitch", ">Channel pitch"), layouts, caption
        ),
    ]


def settings_of(result: Result) -> list[tuple[str, str]]:
    """The options in force, and every device figure with its source."""
    settings = [("c7xsim", metadata.version("c7xsim")), ("Network", describe(result))]
    if result.detail:
        request = result.detail.request
        settings += [
            (key, _option_text(value)) for key, value in vars(request.options).items() if value not in (None, ())
        ]
        settings.append(("data_convert in force", str(request.target.data_convert)))
        settings += [(key, f"{x.value:g} ({x.status}: {x.source})") for key, x in request.target.device.figures.items()]
    return settings


def _option_text(value: object) -> str:
    if type(value) is tuple:
        return ", ".join(" ".join(map(str, item)).strip() if isinstance(item, tuple) else str(item) for item in value)
    return str(value)
