"""The report and the plots of `fix`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from c7xsim.base.units import counted, listed
from c7xsim.report.content import VERDICT_WORDS, Table, View, ms, rate
from c7xsim.report.figure import Plot, bar_plot
from c7xsim.report.views.run import describe, settings_of
from c7xsim.results.fix import Change, Fix
from c7xsim.results.simulation import Result


def view(fix: Fix) -> View:
    """Show the figures before and after, what was changed, what is still wrong, and the proof."""
    after = replace(fix.after, model=fix.before.model)
    old, new = _figures(fix.before), _figures(after)
    comparison = [(measure, old[measure], new[measure]) for measure in new]
    tables = [Table("Before and after", ("", ">Before", ">After"), comparison, first=True)]
    if fix.changes:
        tables.append(_change_table(fix))
    every_node = [(f"Nodes of {change.id}", ", ".join(change.nodes)) for change in fix.changes if change.nodes]
    return View(
        describe(after),
        after.verdict,
        summary=_summary(fix),
        findings=[finding for finding in after.findings if finding.severity != "note"],
        tables=tables,
        notes=[fix.proof, *fix.notes],
        settings=[*every_node, *settings_of(after)],
    )


def _summary(fix: Fix) -> str:
    before, after = fix.before.latency_ms, fix.after.latency_ms
    if not fix.changes:
        return "Nothing was changed."
    changes = counted(len(fix.changes), "change")
    if after is None:
        return f"After {changes}, the network still fails."
    if before is None:
        return f"After {changes}, a call takes {ms(after.invoke)} ms."
    difference = _difference(before.invoke, after.invoke)
    return f"After {changes}, a call takes {ms(after.invoke)} ms, which is {difference}. {fix.why_slower}".rstrip()


def _difference(before_ms: float, after_ms: float) -> str:
    percent = round(100 * (after_ms / before_ms - 1))
    if percent == 0:
        return "about as long as before"
    return f"{percent}% longer than before" if percent > 0 else f"{-percent}% less than before"


def _figures(result: Result) -> dict[str, str]:
    latency, likely, nodes = result.latency_ms, result.latency_range_ms, result.nodes
    figures = {
        "Verdict": VERDICT_WORDS[result.verdict],
        "Latency (ms)": ms(latency.invoke if latency else None),
        "Likely range (ms)": f"{ms(likely[0])} to {ms(likely[1])}" if likely else "-",
        "Rate (fps)": rate(result.fps),
        "Nodes offloaded": f"{nodes.offloaded} of {nodes.total}" if nodes else "-",
        "Subgraphs": "-" if result.subgraphs is None else str(result.subgraphs),
        "DDR traffic (MB)": f"{result.ddr_bytes.total / 1e6:.1f}" if result.ddr_bytes else "-",
    }
    if result.wanted_fps:
        figures[f"Holds {result.wanted_fps:g} fps"] = "yes" if result.holds(result.wanted_fps) else "no"
    return figures


def _change_table(fix: Fix) -> Table:
    rows = []
    for change in fix.changes:
        where = f" (at {listed(change.nodes, 1)})" if change.nodes else ""
        rows.append((change.id, change.description + where, _effect(change)))
    has_more = any(len(change.nodes) > 1 for change in fix.changes)
    caption = "changes.csv and the page's settings list every node." if has_more else ""
    lossy = [index for index, change in enumerate(fix.changes) if not change.keeps_result]
    return Table("Changes", ("Id", "~Change", "Values"), rows, caption, alarming_rows=lossy, first=True)


def _effect(change: Change) -> str:
    if not change.keeps_result:
        return "RETRAIN"
    return "new outputs" if change.alters_outputs else "same"


def plots(fix: Fix) -> Iterator[Plot]:
    """Plot where a call's time went before, and where it goes after."""
    before, after = _time_by_kind(fix.before), _time_by_kind(fix.after)
    kinds = sorted({**before, **after}, key=lambda kind: -max(before[kind], after[kind]))
    if kinds:
        series = {"Before": [before[kind] for kind in kinds], "After": [after[kind] for kind in kinds]}
        yield bar_plot("time", "Time by kind of layer", kinds, series, "Time in a call (ms)", 44)


def _time_by_kind(result: Result) -> defaultdict[str, float]:
    times: defaultdict[str, float] = defaultdict(float)
    for layer in result.layers or ():
        times["on the Arm" if layer.unit == "arm" else layer.type] += layer.time_ms
    return times
