"""The report and the plots of `fix`."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from c7xsim.base.units import counted, listed
from c7xsim.report.content import HAND_OVER, VERDICT_WORDS, NextStep, Table, View, db_text, ms, rate, sentences
from c7xsim.report.figure import ROWS_AXIS, SERIES_WITHOUT_RED, Plot, figure, text
from c7xsim.report.views.run import describe, settings_of
from c7xsim.results.commands import cd_line
from c7xsim.results.fix import DECODER_FILE, Change, Fix
from c7xsim.results.simulation import Result

_ROOM_FOR_TOTALS = 1.35


def view(fix: Fix) -> View:
    """Show the figures before and after, what was changed, what is still wrong, and the proof."""
    after = replace(fix.after, model=fix.before.model)
    tables = [Table("Before and after", ("", ">Before", ">After"), _comparison(fix), first=True)]
    if fix.changes:
        tables.append(_change_table(fix))
    every_node = [(f"Nodes of {change.id}", ", ".join(change.nodes)) for change in fix.changes if change.nodes]
    lacking = [f"Still to fill in: {item[0].lower()}{item[1:]}" for item in fix.to_fill_in]
    return View(
        describe(after),
        after.verdict,
        summary=sentences(fix.proof_headline, _gain(fix), _on_signal(fix), *fix.left_out),
        findings=[finding for finding in after.findings if finding.severity != "note"],
        tables=tables,
        notes=[fix.proof, *fix.notes, *lacking],
        next_step=NextStep(_how_to_compile(fix), fix.commands),
        settings=[*every_node, *settings_of(after)],
    )


def saved_step(fix: Fix, folder: Path) -> NextStep:
    """Give the commands that compile the package in this folder."""
    return NextStep(_how_to_compile(fix), [cd_line(folder), *fix.commands])


def _how_to_compile(fix: Fix) -> str:
    model = fix.before.detail.request.network.model if fix.before.detail else None
    if model and model.format == "onnx" and not model.has_weights:
        return f"This package has no weights, so first run `fix` on the trained model. {fix.where_to_compile}"
    return fix.where_to_compile


def _gain(fix: Fix) -> str:
    if not fix.changes:
        return "Nothing was changed."
    changes = counted(len(fix.changes), "change")
    if fix.invoke_ms is None:
        return f"After {changes}, the network still fails."
    decoding = f" with the {ms(fix.decoding_ms)} ms of its decoding" if fix.decoding_ms else ""
    time = f"After {changes}, a call takes {ms(fix.invoke_ms)} ms{decoding}"
    if fix.change is None or fix.change_range is None:
        return f"{time}."
    low, high = fix.change_range
    likely = f" (likely {low:+z.0%} to {high:+z.0%})" if round(100 * low) or round(100 * high) else ""
    return f"{time}, which is {_difference(fix.change)}{likely}. {fix.why_slower}".rstrip()


def _difference(change: float) -> str:
    percent = round(100 * change)
    if percent == 0:
        return "about as long as before"
    return f"{percent}% longer than before" if percent > 0 else f"{-percent}% less than before"


def _on_signal(fix: Fix) -> str:
    wanted = "" if fix.min_snr_db is None else f"the {fix.min_snr_db:g} dB asked for"
    if fix.signal is None:
        return wanted and f"It is not known to keep {wanted}."
    outcome = wanted and f", which {'reaches' if fix.keeps_signal else 'misses'} {wanted}"
    return f"Its signal is estimated at {db_text(fix.signal.after_db)} dB{outcome}."


def _comparison(fix: Fix) -> list[tuple[str, str, str]]:
    old, new = _figures(fix.before), _figures(fix.after)
    rows = [(measure, old[measure], new[measure]) for measure in new]
    if fix.decoding_ms:
        rows.append((f"With {DECODER_FILE} (ms)", old["Latency (ms)"], ms(fix.invoke_ms)))
        rows.append((f"With {DECODER_FILE} (fps)", old["Rate (fps)"], rate(fix.fps)))
    if fix.signal:
        before = "-" if fix.signal.before_db is None else db_text(fix.signal.before_db)
        rows.append(("Signal to noise (dB)", before, db_text(fix.signal.after_db)))
    wanted_fps = fix.after.wanted_fps
    if wanted_fps:
        answers = ["yes" if holds else "no" for holds in (fix.before.holds(wanted_fps), fix.holds_fps)]
        rows.append((f"Holds {wanted_fps:g} fps", answers[0], answers[1]))
    return rows


def _figures(result: Result) -> dict[str, str]:
    latency, likely, nodes = result.latency_ms, result.latency_range_ms, result.nodes
    return {
        "Verdict": VERDICT_WORDS[result.verdict],
        "Latency (ms)": ms(latency.invoke if latency else None),
        "Likely range (ms)": f"{ms(likely[0])} to {ms(likely[1])}" if likely else "-",
        "Rate (fps)": rate(result.fps),
        "Nodes offloaded": f"{nodes.offloaded} of {nodes.total}" if nodes else "-",
        "Subgraphs": "-" if result.subgraphs is None else str(result.subgraphs),
        "DDR traffic (MB)": f"{result.ddr_bytes.total / 1e6:.1f}" if result.ddr_bytes else "-",
    }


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
    """Plot a call before and after, each as one bar of its parts, which sum to the headline's time."""
    decoding = {DECODER_FILE: fix.decoding_ms} if fix.decoding_ms else {}
    bars = {"Before": dict(fix.before.time_breakdown_ms or {})}
    if fix.after.time_breakdown_ms:
        bars["After"] = {**fix.after.time_breakdown_ms, **decoding}
    bars = {label: parts for label, parts in bars.items() if parts}
    if not bars:
        return
    bars = _with_few_parts(bars)
    traces = []
    for index, part in enumerate(dict.fromkeys(part for parts in bars.values() for part in parts)):
        times = [parts.get(part, 0) for parts in bars.values()]
        marker = {"color": SERIES_WITHOUT_RED[index]}
        traces.append(
            {"type": "bar", "orientation": "h", "name": text(part), "x": times, "y": list(bars), "marker": marker}
        )
    totals = {label: sum(parts.values()) for label, parts in bars.items()}
    marks = [
        {"x": total, "y": label, "text": f" <b>{ms(total)} ms</b>", "xanchor": "left", "showarrow": False}
        for label, total in totals.items()
    ]
    x_axis = {"title": "Time in a call (ms)", "range": [0, _ROOM_FOR_TOTALS * max(totals.values())]}
    drawn = figure(traces, x_axis, {**ROWS_AXIS, "showgrid": False}, 240, barmode="stack", annotations=marks)
    yield Plot("time", "Where a call's time goes", "Each bar is a whole call, hand-over included.", drawn)


def _with_few_parts(bars: dict[str, dict[str, float]]) -> dict[str, dict[str, float]]:
    """Sum the kinds of hand-over, and then the smallest parts, so that each part has a colour of its own."""
    bars = {
        label: _summed(parts, lambda part: HAND_OVER if part.startswith(HAND_OVER) else part)
        for label, parts in bars.items()
    }
    largest: dict[str, float] = {}
    for parts in bars.values():
        largest |= {part: max(time_ms, largest.get(part, 0)) for part, time_ms in parts.items()}
    named = {HAND_OVER, *sorted(largest, key=largest.__getitem__, reverse=True)[: len(SERIES_WITHOUT_RED) - 2]}
    return {label: _summed(parts, lambda part: part if part in named else "the rest") for label, parts in bars.items()}


def _summed(parts: dict[str, float], group_of: Callable[[str], str]) -> dict[str, float]:
    sums: dict[str, float] = {}
    for part, time_ms in parts.items():
        sums[group_of(part)] = sums.get(group_of(part), 0) + time_ms
    return sums
