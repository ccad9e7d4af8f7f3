"""The view of `whatif`."""

from collections.abc import Sequence

from c7xsim.report.content import BOUND_WORDS, Table, Tile, View, ms, rate, signed
from c7xsim.report.views.points import SHORT_VERDICTS, bound_cell, point_label, point_notes, points_title
from c7xsim.report.views.run import describe
from c7xsim.results.point import setting_text
from c7xsim.results.study import MovedLayer, Study

_MOST_NAMED = 6


def view(study: Study) -> View:
    """The baseline, then a row for each point."""
    keys = tuple(study.points[0].settings) if study.points else ()
    tiles = [_baseline_tile(study)]
    if study.wanted_fps and study.points:
        tiles.append(_rate_tile(study))
    tables = []
    if study.points:
        tables.append(_points_table(study, keys))
    if study.moved_layers:
        tables.append(_moved_table(study.moved_layers))
    if study.sensitivity:
        tables.append(_sensitivity_table(study))
    title = points_title((study.baseline, *study.points), keys)
    return View(title, tiles=tiles, tables=tables, notes=point_notes(study.points, study.interrupted))


def _baseline_tile(study: Study) -> Tile:
    baseline = study.baseline
    if baseline.result is None:
        return Tile("Baseline", "-", baseline.error)
    settings = describe(baseline.result).removeprefix(f"{baseline.result.model}: ")
    return Tile("Baseline", f"{ms(baseline.invoke_ms)} ms", settings)


def _rate_tile(study: Study) -> Tile:
    safe = sum(point.safely_holds(study.wanted_fps) for point in study.points)
    at_risk = sum(point.holds(study.wanted_fps) for point in study.points) - safe
    least = [point_label(study.points[index]) for index in study.minimal[:_MOST_NAMED]]
    note = "hold it"
    if least:
        note += f"; the least: {'; '.join(least)}"
    if at_risk:
        note += f". {at_risk} more would, but at risk"
    return Tile(f"{study.wanted_fps:g} fps", f"{safe} of {len(study.points)}", note)


def _points_table(study: Study, keys: Sequence[str]) -> Table:
    headings = [*(f"~{key}" for key in keys), "Verdict", ">ms", ">fps", ">Change", "Bound"]
    if study.wanted_fps:
        headings.append("Holds")
    rows = []
    for index, point in enumerate(study.points):
        row = [str(setting_text(value)) for value in point.settings.values()]
        row += [SHORT_VERDICTS[point.verdict], ms(point.invoke_ms), rate(point.fps)]
        row += [signed(study.change(point)), bound_cell(point)]
        if study.wanted_fps:
            row.append(_holds_cell(study, index))
        rows.append(row)
    return Table("Points", headings, rows, "Change is in the time for a frame, from the baseline.", first=True)


def _holds_cell(study: Study, index: int) -> str:
    point = study.points[index]
    if index in study.minimal:
        return "least"
    if point.safely_holds(study.wanted_fps):
        return "yes"
    return "at risk" if point.holds(study.wanted_fps) else "no"


def _moved_table(layers: Sequence[MovedLayer]) -> Table:
    rows = []
    for layer in layers:
        bound = BOUND_WORDS.get(layer.first_bound, layer.first_bound)
        if layer.second_bound != layer.first_bound:
            bound += f" to {BOUND_WORDS.get(layer.second_bound, layer.second_bound)}"
        rows.append((layer.name, ms(layer.first_ms), ms(layer.second_ms), bound))
    return Table("Layers that moved most", ("~Layer", ">First ms", ">Second ms", "Bound"), rows, wraps=False)


def _sensitivity_table(study: Study) -> Table:
    rows = []
    for effect in study.sensitivity:
        rows.append((effect.key, f"{effect.value:g}", signed(effect.halved), signed(effect.doubled)))
    caption = "Change in time, with one parameter changed."
    return Table("Sensitivity", ("Parameter", ">Now", ">Halved", ">Doubled"), rows, caption)
