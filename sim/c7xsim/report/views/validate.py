"""The report of `validate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from c7xsim.base.units import counted, listed
from c7xsim.report.content import Table, Tile, View, ms, signed
from c7xsim.report.figure import COLOURS, Plot, Trace, figure, log_axis, rule_line, text
from c7xsim.results.validation import ScoredPoint, Validation

_HEIGHT = 420
_STAGE_COLOURS = {"Before": COLOURS["line"], "After": COLOURS["compute"], "Left out": COLOURS["ddr"]}  # in every plot
_ROW_HEIGHT = 18
_MARGIN = 1.2  # around the points, on logarithmic axes
_MOST_ROWS = 20
_GROUPINGS = {"device": "Device", "kind": "Kind of layer", "family": "Family"}


def view(validation: Validation) -> View:
    """Show the errors by device, by kind of layer, by family of networks and for each point."""
    points = validation.points
    worst = max(points, key=lambda point: abs(point.error))
    summary = [
        f"The simulation is {validation.mean_error:.1%} off on average.",
        f"It is furthest off on {worst.name}, by {signed(worst.error)}.",
        *disagreement(validation),
        *map(str, validation.suspects),
    ]
    mean = Tile("Mean error", f"{validation.mean_error:.1%}", f"the mean over {counted(len(points), 'point')}")
    tables = [left_out_table(validation), _pairs(validation), *grouped_tables(validation), points_table(validation)]
    next_step = "To fit a device file to these timings, give the same table to the `calibrate` command."
    if all(point.beside for point in points):
        next_step = (
            "No constant is fitted to pairs. Calibrate on the kit's timings.csv, and name that device file here."
        )
    return View(
        "Simulated times against times measured on boards",
        summary=" ".join(summary),
        tiles=[mean, *held_out_tiles(validation)],
        tables=[table for table in tables if table.rows],
        notes=validation.notes,
        next_step=next_step,
    )


def held_out_tiles(validation: Validation) -> Iterator[Tile]:
    """Yield the error with each point's group left out of the fit, and how often its own range then holds it."""
    if validation.cross_mean_error is not None:
        first = validation.points[0]
        group = "layer" if first.timer == "layer" else "probe" if first.probe else "family of networks"
        yield Tile("Left out", f"{validation.cross_mean_error:.1%}", f"the mean with each {group} left out of the fit")
    held = [point.cross_in_range for point in validation.points if point.cross_in_range is not None]
    if held:
        yield Tile("In range", f"{sum(held)} of {len(held)}", "left-out points lie in their own range; 80% should")


def disagreement(validation: Validation) -> Iterator[str]:
    """Yield sentences on the probes of a kit that could not be used."""
    disputed = [each.probe for each in validation.left_out if each.disagrees]
    if disputed:
        yield f"TI's tools disagreed with c7xsim's rules on {counted(len(disputed), 'probe')}, left out here."
    untimed = [each.probe for each in validation.left_out if not each.disagrees]
    if untimed:
        yield f"There is no timing of {listed(untimed)}."


def left_out_table(validation: Validation) -> Table:
    """Return the probes on which TI's tools did not do what c7xsim's rules say."""
    rows = [(each.probe, each.cause) for each in validation.left_out if each.disagrees]
    caption = "c7xsim may also be wrong about whether a network with such layers runs on the C7x."
    return Table("Where TI's tools disagreed", ("Probe", "~What happened"), rows, caption, first=True)


def _pairs(validation: Validation) -> Table:
    rows = []
    for point in validation.points:
        if point.beside:
            board = signed(point.slowdown and point.slowdown - 1)
            rows.append((point.name, Path(point.beside).stem, board, signed((point.simulated_slowdown or 1) - 1)))
    headings = ("~Model", "~Beside", ">Board", ">Simulated")
    return Table("Time added by a second network", headings, rows, wraps=False, first=True)


def _error_headings(validation: Validation, before: Validation | None) -> list[str]:
    headings = [">Before", ">After"] if before else [">Error"]
    return headings if validation.cross_mean_error is None else [*headings, ">Left out"]


def grouped_tables(validation: Validation, before: Validation | None = None) -> Iterator[Table]:
    """Yield the mean errors by each thing in which the points differ. `before` has the same points before a fit."""
    for column, heading in _GROUPINGS.items():
        groups = validation.by(column)
        earlier = before.by(column) if before else {}
        rows = []
        for name, means in groups.items():
            errors = [earlier[name]["mean_error"]] if before else []
            errors.append(means["mean_error"])
            cells = [f"{error:.1%}" for error in errors]
            if validation.cross_mean_error is not None:
                cells.append(f"{means['cross_mean_error']:.1%}" if "cross_mean_error" in means else "-")
            rows.append([name, f"{means['points']:g}", *cells])
        if len(groups) > 1:
            headings = (heading, ">Points", *_error_headings(validation, before))
            yield Table(f"Mean error by {heading.lower()}", headings, rows)


def points_table(
    validation: Validation, before: Validation | None = None, title: str = "", chosen: Sequence[object] = ()
) -> Table:
    """Return the chosen points, or all of them. After a fit, a long table starts with the worst."""
    points = validation.points
    indices = [index for index in range(len(points)) if not chosen or chosen[index]]
    worst_first = before is not None and len(indices) > _MOST_ROWS
    if worst_first:
        indices.sort(key=lambda index: -abs(points[index].error))
    rows = []
    for index in indices:
        point = points[index]
        errors: list[float | None] = [before.points[index].error] if before else []
        errors.append(point.error)
        if validation.cross_mean_error is not None:
            errors.append(point.cross_error)
        times = ms(point.measured_ms), ms(point.simulated_ms)
        rows.append([point.name, point.device, str(point.bits), point.timer, *times, *map(signed, errors)])
    headings = ("~Model", "Device", ">Bits", "Timer", ">Board ms", ">Sim. ms", *_error_headings(validation, before))
    title = title or ("Error of each timing" + (", the worst first" if worst_first else ""))
    return Table(title, headings, rows, wraps=False, most_rows=_MOST_ROWS if worst_first else None)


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


def plots(
    validation: Validation, before: Validation | None = None, unexplained: Sequence[ScoredPoint] = ()
) -> Iterator[Plot]:
    """Plot each point against its measurement, and the errors by family. `before` has the points before a fit."""
    points = validation.points
    groups: dict[str, list[tuple[float, float, str]]] = {}
    if before:
        groups["Before"] = [(point.measured_ms, point.simulated_ms, _label(point)) for point in before.points]
    for point in points:
        name = "After" if before else point.device
        groups.setdefault(name, []).append((point.measured_ms, point.simulated_ms, _label(point)))
    times = scatter(groups, "Measured (ms)", "Simulated (ms)")
    yield Plot("scatter", "Simulated against measured", "", times, wide=False)

    column = "kind" if all(point.timer == "layer" for point in points) else "family"

    def errors_of(name: str, shown: Sequence[ScoredPoint], errors: Sequence[float | None]) -> Trace:
        percents = [None if error is None else 100 * error for error in errors]
        return _markers(name, percents, [text(getattr(each, column)) for each in shown], list(map(_label, shown)))

    traces = [errors_of("Before", points, [point.error for point in before.points])] if before else []
    traces.append(errors_of("After" if before else "Error", points, [point.error for point in points]))
    if validation.cross_mean_error is not None:
        traces.append(errors_of("Left out", points, [point.cross_error for point in points]))
    marked = unexplained if before else [max(points, key=lambda point: abs(point.error))]
    if marked:
        rings = errors_of("Not explained" if before else "Worst", marked, [point.error for point in marked])
        traces.append(rings | {"marker": {"size": 14, "symbol": "circle-open", "color": COLOURS["fails"]}})
    error_axis = {"title": "Error (%)", "rangemode": "tozero", "zeroline": True, "zerolinecolor": "#56606b"}
    height = max(_HEIGHT, _ROW_HEIGHT * (6 + len(validation.by(column))))
    rows = {"type": "category", "range": [-0.5, len(validation.by(column)) - 0.5]}
    errors = figure(traces, error_axis, rows, height, showlegend=True)
    yield Plot("errors", f"Error by {_GROUPINGS[column].lower()}", "", errors, wide=False)


def _markers(name: str, x: Sequence[float | None], y: Sequence[float | str], labels: list[str]) -> Trace:
    marker: dict[str, object] = {"size": 8, "opacity": 0.8}
    if name in _STAGE_COLOURS:
        marker["color"] = _STAGE_COLOURS[name]
    return {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "hovertext": labels, "marker": marker}


def _label(point: ScoredPoint) -> str:
    return text(f"{point.name}, {point.device}, {point.bits} bits, {point.timer}")
