"""The report of `validate`."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.base.units import counted
from c7xsim.report.content import Table, Tile, View, ms, signed
from c7xsim.report.figure import Plot, Trace, figure, log_axis, rule_line, text
from c7xsim.results.validation import ScoredPoint, Validation

POINT_HEADINGS = ("~Model", "Device", ">Bits", "Timer", ">Board ms", ">Sim. ms")
_HEIGHT = 420
_MARGIN = 1.2  # around the points, on logarithmic axes


def view(validation: Validation) -> View:
    """Show the errors by device, by family of networks and for each point."""
    left_out = [">Left out"] if validation.cross_mean_error is not None else []
    rows = []
    for point in validation.points:
        rows.append([*point_cells(point), *error_cells(point)])
    points = Table("Points", (*POINT_HEADINGS, ">Error", *left_out), rows, wraps=False)
    return View(
        "Simulated times against times measured on boards",
        summary=" ".join(map(str, validation.suspects)),
        tiles=error_tiles(validation),
        tables=[_grouped(validation, "device", left_out), _grouped(validation, "family", left_out), points],
    )


def error_tiles(validation: Validation, label: str = "Mean error") -> list[Tile]:
    """Return the mean errors as headline figures."""
    tiles = [Tile(label, f"{validation.mean_error:.1%}", f"the mean over {counted(len(validation.points), 'point')}")]
    left_out = validation.cross_mean_error
    if left_out is not None:
        tiles.append(Tile("Left out", f"{left_out:.1%}", "the mean with each family of networks left out of the fit"))
    return tiles


def point_cells(point: ScoredPoint) -> list[str]:
    """Return the point's cells for the columns in POINT_HEADINGS."""
    name = point.model if point.timer == "layer" else Path(point.model).stem
    return [name, point.device, str(point.bits), point.timer, ms(point.measured_ms), ms(point.simulated_ms)]


def error_cells(point: ScoredPoint) -> list[str]:
    """Return the point's error, and its error with its family left out of the fit if that is known."""
    if point.cross_error is None:
        return [signed(point.error)]
    return [signed(point.error), signed(point.cross_error)]


def _grouped(validation: Validation, column: str, left_out: list[str]) -> Table:
    rows = []
    for name, means in validation.by(column).items():
        row = [name, f"{means['points']:g}", f"{means['mean_error']:.1%}"]
        if left_out:
            row.append(f"{means['cross_mean_error']:.1%}")
        rows.append(row)
    return Table(f"By {column}", (column.title(), ">Points", ">Mean error", *left_out), rows)


def scatter(groups: dict[str, list[tuple[float, float, str]]], measured: str, simulated: str) -> dict[str, object]:
    """Plot each group's points, which are (measured, simulated, label). The last two arguments title the axes."""
    traces: list[Trace] = []
    values: list[float] = []
    for name, points in groups.items():
        x, y, labels = zip(*points, strict=True)
        traces.append(_markers(text(name), list(x), list(y), list(labels)))
        values += [value for value in x + y if value > 0]
    ends = [min(values, default=1) / _MARGIN, max(values, default=1) * _MARGIN]
    return figure([rule_line("Equal", ends, ends), *traces], log_axis(measured), log_axis(simulated), _HEIGHT)


def plots(validation: Validation) -> Iterator[Plot]:
    """Plot each point against its measurement, and the errors by family."""
    by_device: dict[str, list[tuple[float, float, str]]] = {}
    for point in validation.points:
        by_device.setdefault(point.device, []).append((point.measured_ms, point.simulated_ms, _label(point)))
    times = scatter(by_device, "Measured (ms)", "Simulated (ms)")
    yield Plot("scatter", "Simulated against measured", "", times, wide=False)

    families = [text(point.family) for point in validation.points]
    labels = [_label(point) for point in validation.points]
    traces = [_markers("Fitted", [100 * point.error for point in validation.points], families, labels)]
    left_out = [100 * point.cross_error for point in validation.points if point.cross_error is not None]
    if left_out:
        traces.append(_markers("Left out", left_out, families, labels))
    error_axis = {"title": "Error (%)", "zeroline": True, "zerolinecolor": "#56606b"}
    errors = figure(traces, error_axis, {"type": "category"}, _HEIGHT, showlegend=True)
    yield Plot("errors", "Error by family", "", errors, wide=False)


def _markers(name: str, x: list[float], y: list[float] | list[str], labels: list[str]) -> Trace:
    marker = {"size": 8, "opacity": 0.8}
    return {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "hovertext": labels, "marker": marker}


def _label(point: ScoredPoint) -> str:
    return text(f"{Path(point.model).stem}, {point.device}, {point.bits} bits, {point.timer}")
