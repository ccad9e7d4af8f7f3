"""The view of `sweep`."""

from collections.abc import Sequence

from c7xsim.base.units import MIB, counted, listed, shape_text
from c7xsim.base.values import Size
from c7xsim.report.content import MEMORY_WORDS, Table, Tile, View, ms, rate
from c7xsim.report.views.points import SHORT_VERDICTS, bound_cell, point_label, point_notes, points_title
from c7xsim.results.point import Point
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
    """Every size that was asked for, or the few at the limit that a search found."""
    return _sizes_view(sweep) if sweep.limit is None else _search_view(sweep)


def _sizes_view(sweep: Sweep) -> View:
    tiles = []
    if sweep.wanted_fps:
        holding = [point_label(point) for point in sweep.points if point.safely_holds(sweep.wanted_fps)]
        tiles.append(Tile(f"Safe at {sweep.wanted_fps:g} fps", counted(len(holding), "size"), listed(holding, 8)))

    rows = []
    first_spills = []
    for point, new in zip(sweep.points, sweep.first_spills, strict=True):
        spills = str(len(point.spilled))
        if new:
            spills += f" (+{len(new)})"
            first_spills.append((point_label(point), listed(new, 3)))
        rows.append((*_cells(point), _traffic_cell(point), bound_cell(point), spills))
    caption = "Spills counts the layers whose output does not fit L3; (+N) of them spill here first."
    tables = [
        Table("Sizes", ("Size", "Verdict", ">ms", ">fps", ">DDR MB", "Bound", ">Spills"), rows, caption, first=True)
    ]
    tables += _memory_tables(sweep.points)
    if first_spills:
        tables.append(Table("Layers that first spill", ("Size", "~Layers"), first_spills))
    title = points_title(sweep.points, ("size",))
    return View(title, tiles=tiles, tables=tables, notes=point_notes(sweep.points, sweep.interrupted))


def _search_view(sweep: Sweep) -> View:
    at_rate = f" at {sweep.wanted_fps:g} fps" if sweep.wanted_fps else ""
    tiles = [Tile(f"Largest safe{at_rate}", _size_cell(sweep.largest_safe), sweep.safe_limit or "")]
    if sweep.largest != sweep.largest_safe:
        tiles.append(Tile("Largest at risk", _size_cell(sweep.largest), sweep.limit or ""))
    rows = [(*_cells(point), bound_cell(point), _fullest_heap(point)) for point in _edges(sweep)]
    caption = f"The search tried {counted(len(sweep.points), 'size')}; --json and --out have them all."
    table = Table(
        "At the limit", ("Size", "Verdict", ">ms", ">fps", "Bound", "~Fullest heap"), rows, caption, first=True
    )
    title = points_title(sweep.points, ("size",))
    return View(title, tiles=tiles, tables=[table], notes=point_notes(sweep.answers, sweep.interrupted))


def _edges(sweep: Sweep) -> list[Point]:
    """Each size that was found and the next one up; or, if none was, the smallest."""
    shown = set()
    for index, point in enumerate(sweep.points):
        if point.settings["size"] in (sweep.largest, sweep.largest_safe):
            shown |= {index, index + 1}
    return [point for index, point in enumerate(sweep.points) if index in (shown or {0})]


def _cells(point: Point) -> tuple[str, ...]:
    return point_label(point), SHORT_VERDICTS[point.verdict], ms(point.invoke_ms), rate(point.fps)


def _size_cell(size: Size | None) -> str:
    return shape_text(size) if size else "none"


def _traffic_cell(point: Point) -> str:
    if point.result is None or point.result.ddr_bytes is None:
        return "-"
    return f"{point.result.ddr_bytes.total / 1e6:.1f}"


def _fullest_heap(point: Point) -> str:
    if point.result is None or point.result.memory is None:
        return "-"
    heaps = {name: use for name, use in point.result.memory.items() if name.startswith("ddr")}
    name, use = max(heaps.items(), key=lambda entry: entry[1].used / max(1, entry[1].capacity))
    return f"{MEMORY_WORDS[name].removeprefix('DDR ')}, {use.used / MIB:.0f} of {use.capacity / MIB:.0f} MiB"


def _memory_tables(points: Sequence[Point]) -> list[Table]:
    """One table, or none if no point was simulated."""
    rows = []
    capacities = {}
    for point in points:
        if point.result and point.result.memory:
            memory = point.result.memory
            rows.append((point_label(point), *(f"{use.used / MIB:.2f}" for use in memory.values())))
            capacities = {name: use.capacity for name, use in memory.items()}
    if not rows:
        return []
    rows.append(("Capacity", *(f"{capacity / MIB:.2f}" for capacity in capacities.values())))
    return [Table("Memory in MiB", ("Size", *(f">{_SHORT_MEMORIES[name]}" for name in capacities)), rows)]
