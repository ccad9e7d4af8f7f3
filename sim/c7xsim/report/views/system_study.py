"""The report of `whatif` on a workload: its view and its plots."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.base.units import counted
from c7xsim.report.content import NextStep, Table, Tile, View, ms, sentences
from c7xsim.report.figure import COLOURS, Plot, Trace, bar_plot, figure, full_load_line, markers, text
from c7xsim.report.views.products import (
    AT_WORST,
    MARGIN,
    OVERLOAD,
    barely_text,
    chip_text,
    heaviest_step,
    margin_text,
    outcome_of,
    workload_command,
)
from c7xsim.results.studies import Settings, setting_text
from c7xsim.results.system_study import FigureEffect, SystemPoint, SystemState, SystemStudy
from c7xsim.studies.grid import half_of, varies_hardware

_MOST_NAMED = 3
_MOST_ROWS = 24  # in the terminal
_ROWS_AFTER_FRONTIER = 4
_MOST_PLOTS = 12
_FIGURES_TO_VARY = 2
_MARKERS = {
    "Smallest that holds": {"symbol": "star", "size": 20, "color": COLOURS["runs"]},
    "Holds": {"symbol": "circle", "size": 11, "color": COLOURS["runs"]},
    "Does not hold or fit": {"symbol": "x-thin", "size": 9, "line": {"color": COLOURS["fails"], "width": 2}},
}


def view(study: SystemStudy) -> View:
    """Show the frontier or the figure that matters most, and then every point."""
    baseline = study.baseline.system
    tables = []
    if study.frontier and len(study.points) > _MOST_ROWS:
        tables.append(replace(_points_table("The smallest that hold", study.frontier, is_first=True), chosen_rows=()))
    if study.points:
        table = _points_table("Points", study.points, is_first=not tables)
        tables.append(replace(table, most_rows=_ROWS_AFTER_FRONTIER) if tables else table)
    if study.sensitivity:
        tables.append(_sensitivity_table(study))
    if study.pairs:
        tables.append(_pairs_table(study))
    tiles = [Tile("As written", outcome_of(baseline), baseline.limit)]
    if study.points:
        holding = sum(point.will_do for point in study.points)
        tiles.append(Tile("Points that hold", f"{holding} of {len(study.points)}"))
    return View(
        f"What {Path(study.workload).name} needs of {chip_text(baseline)}",
        summary=sentences(*_summary(study)),
        tiles=tiles,
        tables=tables,
        notes=_notes(study),
        next_step=_next_step(study),
    )


def _label(settings: Settings) -> str:
    return ", ".join(f"{key}={setting_text(value)}" for key, value in settings.items())


def _is_smallest(point: SystemPoint) -> bool:
    """Tell whether the point is on the frontier, and has any hardware among its settings to be smaller in."""
    return point.minimal and varies_hardware(point.settings)


def _summary(study: SystemStudy) -> Iterator[str]:
    frontier = study.frontier
    if frontier:
        yield frontier[0].system.risk
        named = "; ".join(_label(point.settings) for point in frontier[:_MOST_NAMED])
        more = f"; and {len(frontier) - _MOST_NAMED} more" if len(frontier) > _MOST_NAMED else ""
        lead = "The smallest hardware that holds it" if _is_smallest(frontier[0]) else "It holds with"
        yield f"{lead}: {named}{more}."
        if len(frontier) == 1:
            yield barely_text(frontier[0].system)
    elif study.points:
        nearest = max(study.points, key=_nearness)
        yield f"No point holds it. The nearest is {_label(nearest.settings)}. {nearest.system.limit}"
    if study.sensitivity:
        yield f"The figure that matters most is {study.sensitivity[0].key}."
    for pair in study.pairs[:1]:
        yield f"{pair.first} and {pair.second} limit in turn."


def _nearness(point: SystemPoint) -> tuple[bool, bool, float]:
    """Rank a point that fails. One that is not overloaded is nearer than any that is."""
    system = point.system
    return system.margin is not None, (system.peak_load or 0) <= 1, system.margin or 0


def _notes(study: SystemStudy) -> list[str]:
    inferred = sum(point.inferred_from is not None for point in study.points)
    if not inferred:
        return [AT_WORST]
    note = (
        f"The verdicts of {counted(inferred, 'point')} are inferred, since more hardware is never slower. "
        "A smaller grid simulates every point."
    )
    return [note, AT_WORST]


def _next_step(study: SystemStudy) -> NextStep:
    if not study.points:
        axes = [Option("vary", _halved_to_doubled(effect)) for effect in study.sensitivity[:_FIGURES_TO_VARY]]
        command = workload_command("whatif", study.baseline.system, *(axes or [Option("sensitivity")]))
        return NextStep.of("Next, vary the figures that matter most, to find how little of each will do.", command)
    point = next(iter(study.frontier), None) or max(study.points, key=_nearness)
    command = workload_command("system", point.system) if point.system.peak_load is not None else None
    if command:
        return NextStep(f"Next, see the latencies and loads at {_label(point.settings)}.", [command])
    words = f"Next, write {_label(point.settings)} into the workload, and give that to the `system` command."
    return heaviest_step(words, point.system)


def _halved_to_doubled(effect: FigureEffect) -> str:
    """Write KEY=A,B,C with the values of a figure that could be simulated."""
    values = [half_of(effect.key, effect.value)] if effect.halved else []
    values += [effect.value, 2 * effect.value] if effect.doubled else [effect.value]
    return f"{effect.key}={','.join(f'{value:g}' for value in values)}"


def _points_table(title: str, points: Sequence[SystemPoint], is_first: bool) -> Table:
    keys = list(points[0].settings)
    rows = []
    for point in points:
        system = point.system
        outcome = outcome_of(system)
        if _is_smallest(point):
            outcome = outcome.replace("holds", "smallest")
        if point.inferred_from is not None:
            outcome = "holds (inferred)" if point.holds else "not held (inferred)"
        settings = (str(setting_text(value)) for value in point.settings.values())
        rows.append((*settings, outcome, margin_text(system), system.limit))
    return Table(
        title,
        (*(f">{key}" for key in keys), "Outcome", ">Margin", "~What limits it"),
        rows,
        MARGIN,
        alarming_cells=[(row, len(keys)) for row, point in enumerate(points) if not point.will_do],
        chosen_rows=[row for row, point in enumerate(points) if point.minimal],
        first=is_first,
        most_rows=_MOST_ROWS,
    )


def _sensitivity_table(study: SystemStudy) -> Table:
    def cells(state: SystemState | None) -> tuple[str, str]:
        return (f"{state.peak_load:.0%}", ms(state.latency_ms)) if state else ("-", "-")

    rows = []
    for effect in study.sensitivity:
        holds = "-" if effect.halved is None else "yes" if effect.halved.will_do else "no"
        rows.append((effect.key, f"{effect.value:.5g}", holds, *cells(effect.halved), *cells(effect.doubled)))
    baseline = study.baseline.system
    return Table(
        "Sensitivity",
        ("Device figure", ">Value", "Half holds", ">Load /2", ">ms /2", ">Load x2", ">ms x2"),
        rows,
        "Each row halves (/2) and doubles (x2) one figure. Load is that of the busiest resource, and ms the longest "
        f"latency of any frame. As written they are {baseline.peak_load:.0%} and {ms(baseline.worst_ms)} ms. "
        "ddr.bus_bits acts as ddr.mts does. A few percent either way may be only a change in which frames meet.",
    )


def _pairs_table(study: SystemStudy) -> Table:
    rows = []
    for pair in study.pairs:
        gains = (pair.first_gain, pair.second_gain, pair.joint_gain)
        rows.append((pair.first, pair.second, *(f"{gain:z.0%}" for gain in gains)))
    return Table(
        "Figures that limit in turn",
        ("First", "Second", ">First x2", ">Second x2", ">Both x2"),
        rows,
        "These are the shares by which the busiest resource's load falls. The second pays once the first is raised.",
    )


def plots(study: SystemStudy) -> Iterator[Plot]:
    """Plot the frontier on the two settings with most values, and each figure's effect."""
    if study.points:
        yield from _frontier_plots(study.points)
    if study.sensitivity:
        yield _sensitivity_plot(study)


def _sensitivity_plot(study: SystemStudy) -> Plot:
    effects = study.sensitivity
    series: dict[str, Sequence[float | None]] = {
        "Halved": [100 * each.halved.peak_load if each.halved else None for each in effects],
        "As written": [100 * (study.baseline.system.peak_load or 0)] * len(effects),
        "Doubled": [100 * each.doubled.peak_load if each.doubled else None for each in effects],
    }
    keys = [effect.key for effect in effects]
    plot = bar_plot("sensitivity", "Sensitivity", keys, series, "Load of the busiest resource (%)", 40, OVERLOAD)
    plot.figure["layout"]["shapes"] = [full_load_line("x")]
    return plot


def _frontier_plots(points: Sequence[SystemPoint]) -> Iterator[Plot]:
    """Draw one plane for each combination of the other settings. Planes that have a smallest point come first."""
    values = {key: _axis_values(points, key) for key in points[0].settings}
    across, *rest = sorted(values, key=lambda key: -len(values[key]))
    upward = rest[0] if rest else None
    planes: dict[str, list[SystemPoint]] = {}
    for point in points:
        planes.setdefault(_label({key: point.settings[key] for key in rest[1:]}), []).append(point)

    names = sorted(planes, key=lambda name: not any(point.minimal for point in planes[name]))
    caption = f"The first {_MOST_PLOTS} of {len(names)} planes are drawn." if len(names) > _MOST_PLOTS else ""
    for number, name in enumerate(names[:_MOST_PLOTS]):
        x_axis = {"title": across, "type": "category", "categoryarray": values[across]}
        y_axis = {"title": upward or "", "type": "category", "categoryarray": values[upward] if upward else [""]}
        traces = [_markers(kind, planes[name], across, upward) for kind in _MARKERS]
        layout = figure(traces, x_axis, y_axis, 130 + 32 * len(y_axis["categoryarray"]), showlegend=True)
        title = f"The frontier at {name}" if name else "The frontier"
        yield Plot(f"frontier{number or ''}", title, caption, layout, wide=len(names) == 1)


def _axis_values(points: Sequence[SystemPoint], key: str) -> list[str]:
    values = list(dict.fromkeys(point.settings[key] for point in points))
    if all(isinstance(value, int | float) for value in values):
        values.sort()
    return [text(setting_text(value)) for value in values]


def _markers(kind: str, points: Sequence[SystemPoint], across: str, upward: str | None) -> Trace:
    smallest, holding, failing = _MARKERS

    def kind_of(point: SystemPoint) -> str:
        if _is_smallest(point):
            return smallest
        return holding if point.will_do else failing

    shown = [point for point in points if kind_of(point) == kind]
    x = [text(setting_text(point.settings[across])) for point in shown]
    y = [text(setting_text(point.settings[upward])) if upward else "" for point in shown]
    return markers(kind, x, y, _MARKERS[kind], hovertext=[text(point.system.limit) for point in shown])
