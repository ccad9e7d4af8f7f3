"""The view of `sweep`."""

from c7xsim.base.units import MIB, counted, listed, shape_text
from c7xsim.report.content import Table, Tile, View
from c7xsim.report.views.points import point_cells, point_label, point_notes, points_title
from c7xsim.results.sweep import Sweep

_SHORT_MEMORIES = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "Persistent",
    "ddr_scratch": "Scratch",
    "ddr_shared": "Shared",
    "ddr_nc_persistent": "NC persist.",
    "ddr_nc_scratch": "NC scratch",
}


def view(sweep: Sweep) -> View:
    rows = [
        (point_label(point), *point_cells(point), f"{len(point.spilled)}{f' (+{len(new)})' * bool(new)}")
        for point, new in zip(sweep.points, sweep.first_spills, strict=True)
    ]
    firsts = [
        (point_label(point), listed(new, 3)) for point, new in zip(sweep.points, sweep.first_spills, strict=True) if new
    ]
    caption = "Spills counts the layers whose output does not fit L3; (+N) of them spill here first."
    tables = [Table("Sizes", ("Size", "Verdict", ">ms", ">fps", ">DDR MB", "Bound", ">Spills"), rows, caption)]
    memories = [
        (point_label(point), point.result.memory) for point in sweep.points if point.result and point.result.memory
    ]
    if memories:
        used = [(label, *(f"{use.used / MIB:.2f}" for use in memory.values())) for label, memory in memories]
        capacity = ("Capacity", *(f"{use.capacity / MIB:.2f}" for use in memories[0][1].values()))
        tables.append(
            Table(
                "Memory in MiB", ("Size", *(f">{_SHORT_MEMORIES[name]}" for name in memories[0][1])), [*used, capacity]
            )
        )
    tables += [Table("Layers that first spill", ("Size", "~Layers"), firsts)] * bool(firsts)
    headline = []
    if sweep.limit is not None:
        label = f"Largest at {sweep.wanted_fps:g} fps" if sweep.wanted_fps else "Largest size"
        headline.append(Tile(label, shape_text(sweep.largest) if sweep.largest else "none", sweep.limit))
    elif sweep.wanted_fps:
        holding = [point_label(point) for point in sweep.points if point.holds(sweep.wanted_fps)]
        headline.append(Tile(f"{sweep.wanted_fps:g} fps", counted(len(holding), "size"), listed(holding, 8)))
    notes = point_notes(sweep.points if sweep.limit is None else (), sweep.interrupted)
    return View(points_title(sweep.points, ("size",)), tiles=headline, tables=tables, notes=notes)
