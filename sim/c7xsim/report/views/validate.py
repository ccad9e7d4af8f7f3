"""The report of `validate`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from c7xsim.base.units import counted, listed
from c7xsim.report.content import NextStep, Table, Tile, View, ms, signed
from c7xsim.report.figure import COLOURS, Plot, Trace, agreement_figure, figure, markers, text
from c7xsim.results.validation import ScoredPoint, Validation

_HEIGHT = 380
_STAGE_COLOURS = {"Before": COLOURS["line"], "After": COLOURS["compute"], "Left out": COLOURS["ddr"]}  # in every plot
_ROW_HEIGHT = 16
MOST_ROWS = 20
_GROUPINGS = {"device": "Device", "kind": "Kind of layer", "family": "Family"}


def view(validation: Validation) -> View:
    """Show the errors by device, by kind of layer, by family of networks and for each point."""
    points = validation.points
    worst = _worst(points)
    summary = [
        f"The simulation is {validation.mean_error:.1%} off on average.",
        f"It is furthest off on {worst.name}, by {signed(worst.error)}.",
        *disagreement(validation),
        *map(str, validation.suspects),
    ]
    mean = Tile("Mean error", f"{validation.mean_error:.1%}", f"the mean over {counted(len(points), 'point')}")
    tables = [left_out_table(validation), _pairs(validation), *grouped_tables(validation), points_table(validation)]
    step = "Next, fit a device file to these timings."
    if all(point.beside for point in points):
        step = "No constant is fitted to pairs. Next, calibrate on the kit's timings.csv, and name that file here."
    return View(
        "Simulated times against times measured on boards",
        summary=" ".join(summary),
        tiles=[mean, *held_out_tiles(validation)],
        tables=[table for table in tables if table.rows],
        notes=validation.notes,
        next_step=NextStep.of(step, validation.next_command),
    )


def _worst(points: Sequence[ScoredPoint]) -> ScoredPoint:
    return max(points, key=lambda point: abs(point.error))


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


def points_table(validation: Validation, before: Validation | None = None) -> Table:
    """Return every point. After a fit, a long table starts with the worst."""
    points = validation.points
    indices = list(range(len(points)))
    if before is None or len(points) <= MOST_ROWS:
        return _timings_table("Error of each timing", validation, before, indices)
    indices.sort(key=lambda index: -abs(points[index].error))
    table = _timings_table("Error of each timing, the worst first", validation, before, indices)
    return replace(table, most_rows=MOST_ROWS)


def checks_table(validation: Validation, before: Validation) -> Table:
    """Return the points of the user's own models in a kit."""
    indices = [index for index, point in enumerate(validation.points) if point.is_check]
    return _timings_table("Your own models", validation, before, indices)


def _timings_table(title: str, validation: Validation, before: Validation | None, indices: Sequence[int]) -> Table:
    rows = []
    for index in indices:
        point = validation.points[index]
        errors: list[float | None] = [before.points[index].error] if before else []
        errors.append(point.error)
        if validation.cross_mean_error is not None:
            errors.append(point.cross_error)
        times = ms(point.measured_ms), ms(point.simulated_ms)
        rows.append([point.name, point.device, str(point.bits), point.timer, *times, *map(signed, errors)])
    headings = ("~Model", "Device", ">Bits", "Timer", ">Board ms", ">Sim. ms", *_error_headings(validation, before))
    return Table(title, headings, rows, wraps=False)


def plots(
    validation: Validation, before: Validation | None = None, unexplained: Sequence[ScoredPoint] = ()
) -> Iterator[Plot]:
    """Plot each point against its measurement, and the errors by family. `before` has the points before a fit."""
    yield _times_plot(validation, before)
    yield _errors_plot(validation, before, unexplained)


def _times_plot(validation: Validation, before: Validation | None) -> Plot:
    groups = {"Before": list(before.points)} if before else {}
    for point in validation.points:
        groups.setdefault("After" if before else text(point.device), []).append(point)
    traces = []
    for name, points in groups.items():
        measured_ms = [point.measured_ms for point in points]
        traces.append(_markers(name, points, measured_ms, [point.simulated_ms for point in points]))
    drawn = agreement_figure(traces, "Measured (ms)", "Simulated (ms)", _HEIGHT)
    return Plot("scatter", "Simulated against measured", "", drawn, wide=False)


def _errors_plot(validation: Validation, before: Validation | None, unexplained: Sequence[ScoredPoint]) -> Plot:
    points = validation.points
    column = "kind" if all(point.timer == "layer" for point in points) else "family"

    def errors_of(name: str, shown: Sequence[ScoredPoint], errors: Sequence[float | None]) -> Trace:
        percents = [None if error is None else 100 * error for error in errors]
        return _markers(name, shown, percents, [text(getattr(each, column)) for each in shown])

    traces = [errors_of("Before", points, [point.error for point in before.points])] if before else []
    traces.append(errors_of("After" if before else "Error", points, [point.error for point in points]))
    if validation.cross_mean_error is not None:
        traces.append(errors_of("Left out", points, [point.cross_error for point in points]))
    marked = unexplained if before else [_worst(points)]
    if marked:
        rings = errors_of("Not explained" if before else "Worst", marked, [point.error for point in marked])
        traces.append(rings | {"marker": {"size": 14, "symbol": "circle-open", "color": COLOURS["fails"]}})
    error_axis = {"title": "Error (%)", "rangemode": "tozero", "zeroline": True, "zerolinecolor": COLOURS["line"]}
    row_count = len(validation.by(column))
    rows = {"type": "category", "range": [-0.5, row_count - 0.5]}
    drawn = figure(traces, error_axis, rows, max(_HEIGHT, _ROW_HEIGHT * (6 + row_count)), showlegend=True)
    return Plot("errors", f"Error by {_GROUPINGS[column].lower()}", "", drawn, wide=False)


def _markers(name: str, points: Sequence[ScoredPoint], x: Sequence[float | None], y: Sequence[float | str]) -> Trace:
    marker: dict[str, object] = {"size": 8, "opacity": 0.8}
    if name in _STAGE_COLOURS:
        marker["color"] = _STAGE_COLOURS[name]
    labels = [text(f"{point.name}, {point.device}, {point.bits} bits, {point.timer}") for point in points]
    return markers(name, x, y, marker, hovertext=labels)
