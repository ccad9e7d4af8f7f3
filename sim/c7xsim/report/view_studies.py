"""The views of `sweep`, `whatif`, `advise` and `system`."""

from collections.abc import Sequence

from c7xsim.analysis.advice import Advice
from c7xsim.analysis.points import Point, setting_text
from c7xsim.analysis.sweep import Sweep
from c7xsim.analysis.system import NOTE, SystemResult
from c7xsim.analysis.whatif import Study
from c7xsim.base.units import MIB, bytes_text, counted, listed, shape_text
from c7xsim.report.view import BOUND_WORDS, MEMORY_WORDS, Gauge, Table, Tile, View, Viewers, ms, rate, signed
from c7xsim.report.view_run import describe, settings_of, tiles

_SHORT_VERDICTS = {"runs": "runs", "runs_partly_on_arm": "part Arm", "at_risk": "at risk", "fails": "fails"}
_SHORT_MEMORIES = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "Persistent",
    "ddr_scratch": "Scratch",
    "ddr_shared": "Shared",
    "ddr_nc_persistent": "NC persist.",
    "ddr_nc_scratch": "NC scratch",
}
_INTERRUPTED = "Interrupted: this is what was finished."
_MOST_REASONS = 8


def point_label(point: Point) -> str:
    return ", ".join(
        str(setting_text(value)) if key in ("size", "device") else f"{key} {setting_text(value)}"
        for key, value in point.settings.items()
    )


def _title(points: Sequence[Point], varied: tuple[str, ...]) -> str:
    return next((describe(point.result, varied) for point in points if point.result), "No point could be simulated")


def _figures(point: Point) -> tuple[str, ...]:
    result = point.result
    traffic = f"{result.ddr_bytes.total / 1e6:.1f}" if result and result.ddr_bytes else "-"
    return (
        _SHORT_VERDICTS[point.verdict],
        ms(point.invoke_ms),
        rate(point.fps),
        traffic,
        BOUND_WORDS.get((result and result.bound) or "", "-"),
    )


def _point_notes(points: Sequence[Point], interrupted: bool) -> list[str]:
    """Why points do not simply run, and what in them no board has measured."""
    labels: dict[str, list[str]] = {}
    for point in points:
        labels.setdefault(point.reason, []).append(point_label(point))
    labels.pop("", None)
    notes = [
        f"At {'; '.join(names[:2])}{f' and {len(names) - 2} more' * (len(names) > 2)}: {why}"
        for why, names in labels.items()
    ]
    doubts = (f.message for point in points if point.result for f in point.result.findings if f.id == "unmeasured")
    more = [f"{len(notes) - _MOST_REASONS} more reasons are in --json and --out."] * (len(notes) > _MOST_REASONS)
    return [*notes[:_MOST_REASONS], *more, *dict.fromkeys(doubts), *[_INTERRUPTED] * interrupted]


def sweep_view(sweep: Sweep) -> View:
    rows = [
        (point_label(point), *_figures(point), f"{len(point.spilled)}{f' (+{len(new)})' * bool(new)}")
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
    notes = _point_notes(sweep.points if sweep.limit is None else (), sweep.interrupted)
    return View(_title(sweep.points, ("size",)), tiles=headline, tables=tables, notes=notes)


def study_view(study: Study) -> View:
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
            verdict, *times, _, bound = _figures(point)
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
    notes = _point_notes(study.points, study.interrupted)
    return View(_title((baseline, *study.points), keys), tiles=headline, tables=tables, notes=notes)


def advice_view(advice: Advice) -> View:
    rows = [
        (
            f"{item.change}{' *' * item.unmeasured}" + (f": {' '.join(item.options)}" if item.options else ""),
            _SHORT_VERDICTS[item.verdict] if item.mends else "",
            ms(item.invoke_ms),
            f"{item.gain:+.0%}" if item.invoke_ms else "-",
            item.effect,
        )
        for item in advice.advice
    ]
    caption = "Gain is the share of a frame's time saved. Changes that mend a fault come first."
    caption += " * No board measurement covers this mode." * any(item.unmeasured for item in advice.advice)
    notes = [
        advice.baseline.reason,
        "" if rows else "No change that was tried mends anything or gains 1%.",
        _INTERRUPTED * advice.interrupted,
    ]
    return View(
        describe(advice.baseline),
        advice.baseline.verdict,
        list(tiles(advice.baseline)),
        tables=[Table("Changes, best first", ("~Change", "Mends to", ">ms", ">Gain", "Effect"), rows, caption)]
        * bool(rows),
        notes=list(filter(None, notes)),
        settings=settings_of(advice.baseline),
    )


def system_view(system: SystemResult) -> View:
    behind = [network.name for network in system.networks if network.dropped or network.mean_ms is None]
    rows = [
        (
            x.name,
            str(x.core),
            str(x.priority),
            f"{x.wanted_fps:g}",
            rate(x.fps),
            ms(x.alone_ms),
            ms(x.mean_ms),
            ms(x.p99_ms),
            str(x.dropped),
        )
        for x in system.networks
    ]
    gauges = [Gauge(f"Core {core}", f"{load:.0%} busy", load, load > 0.9) for core, load in enumerate(system.core_load)]
    gauges.append(Gauge("DDR bandwidth", f"{system.ddr_load:.0%} of sustained", system.ddr_load, system.ddr_load > 0.9))
    for heap in system.heaps:
        label = MEMORY_WORDS[heap.heap] + ("" if heap.core is None or len(system.core_load) == 1 else f" {heap.core}")
        share = heap.used / max(1, heap.capacity)
        gauges.append(Gauge(label, f"{bytes_text(heap.used)} of {bytes_text(heap.capacity)}", share, share > 0.9))
    troubled = [
        f"{x.name}, alone: {_SHORT_VERDICTS[x.verdict]}. `c7xsim check` says why."
        for x in system.networks
        if x.verdict != "runs"
    ]
    return View(
        f"{counted(len(rows), 'network')} on {system.device}, SDK {system.sdk}, for {system.duration_s:g} s",
        tiles=[
            Tile(
                "Frame rates",
                "not held" if behind else "held",
                f"frames are lost by {listed(behind)}" if behind else "no frame is dropped",
            ),
            Tile("Heaps", "fit" if system.fits else "overflow", "with all the networks loaded"),
            Tile("DDR traffic", f"{system.ddr_gb_s:.2f} GB/s", f"{system.background_ddr_gb_s:g} of it background"),
        ],
        gauges=gauges,
        tables=[
            Table(
                "Networks",
                ("~Name", ">Core", ">Priority", ">Wanted", ">fps", ">Alone", ">Mean", ">p99", ">Dropped"),
                rows,
                "Latencies are in ms, from a frame's arrival.",
            )
        ],
        notes=[*troubled, NOTE],
    )


VIEWS: Viewers = {
    Sweep: sweep_view,
    Study: study_view,
    Advice: advice_view,
    SystemResult: system_view,
}
