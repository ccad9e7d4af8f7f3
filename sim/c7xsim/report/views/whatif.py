"""The view of `whatif`."""

from c7xsim.report.content import BOUND_WORDS, Table, Tile, View, ms, signed
from c7xsim.report.views.points import point_cells, point_label, point_notes, points_title
from c7xsim.report.views.run import describe
from c7xsim.results.point import setting_text
from c7xsim.results.study import Study


def view(study: Study) -> View:
    keys = tuple(study.points[0].settings) if study.points else ()
    baseline, tables = study.baseline, []
    headline = [
        Tile(
            "Baseline",
            f"{ms(baseline.invoke_ms)} ms",
            describe(baseline.result).partition(": ")[2] if baseline.result else baseline.error,
        )
    ]
    if study.wanted_fps:
        least = [point_label(study.points[index]) for index in study.minimal]
        holding = sum(point.holds(study.wanted_fps) for point in study.points)
        headline.append(
            Tile(
                f"{study.wanted_fps:g} fps",
                f"{holding} of {len(study.points)}",
                f"hold it; the least: {'; '.join(least[:6]) or 'none'}",
            )
        )
    if study.points:
        rows = []
        for index, point in enumerate(study.points):
            verdict, *times, _, bound = point_cells(point)
            mark = (
                ["least" if index in study.minimal else "yes" if point.holds(study.wanted_fps) else "no"]
                if study.wanted_fps
                else []
            )
            rows.append(
                [
                    *(str(setting_text(value)) for value in point.settings.values()),
                    verdict,
                    *times,
                    signed(study.change(point)),
                    bound,
                    *mark,
                ]
            )
        headings = (
            *(f"~{key}" for key in keys),
            "Verdict",
            ">ms",
            ">fps",
            ">Change",
            "Bound",
            *["Holds"] * bool(study.wanted_fps),
        )
        tables.append(Table("Points", headings, rows, "Change is in the time for a frame, from the baseline."))
    if moved := study.moved_layers:
        changes = [
            (
                x.name,
                ms(x.first_ms),
                ms(x.second_ms),
                " to ".join(dict.fromkeys(BOUND_WORDS.get(b, b) for b in (x.first_bound, x.second_bound))),
            )
            for x in moved
        ]
        tables.append(
            Table("Layers that moved most", ("~Layer", ">First ms", ">Second ms", "Bound"), changes, wraps=False)
        )
    if study.sensitivity:
        effects = [(x.key, f"{x.value:g}", signed(x.halved), signed(x.doubled)) for x in study.sensitivity]
        tables.append(
            Table(
                "Sensitivity",
                ("Parameter", ">Now", ">Halved", ">Doubled"),
                effects,
                "Change in time, with one parameter changed.",
            )
        )
    notes = point_notes(study.points, study.interrupted)
    return View(points_title((baseline, *study.points), keys), tiles=headline, tables=tables, notes=notes)
