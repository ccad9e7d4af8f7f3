"""The report and the plots of `advise`."""

from collections.abc import Iterator
from textwrap import shorten

from msgspec.structs import replace

from c7xsim.base.units import listed
from c7xsim.report.content import SHORT_VERDICTS, NextStep, Table, View, ms
from c7xsim.report.figure import COLOURS, LONGEST_ROW_LABEL, Plot, bar_plot
from c7xsim.report.views.run import describe, settings_of, tiles
from c7xsim.results.advice import Advice, Suggestion
from c7xsim.results.commands import completed

NO_ADVICE = "No change that was tried cures a fault, or is sure to gain and saves 1% of the time."


def view(advice: Advice) -> View:
    """Show the baseline, each change with its gain, and the commands that make them."""
    baseline = advice.baseline
    return View(
        describe(baseline),
        baseline.verdict,
        list(tiles(baseline)),
        tables=[_table(advice)] if advice.advice else [],
        notes=list(_notes(advice)),
        settings=settings_of(baseline),
        summary=_summary(advice),
        next_step=_next_step(advice),
    )


def page(advice: Advice) -> str:
    """Return the page. In place of the table it gives each change with its command, so it ends with only the first."""
    from c7xsim.report.page import page_html

    shown = replace(view(advice), tables=())
    if advice.advice and advice.advice[0].command:
        shown = replace(shown, next_step=NextStep("Next, try the first change.", [advice.advice[0].command]))
    return page_html(shown, plots(advice), "advise.html", advice=advice)


def _summary(advice: Advice) -> str:
    if not advice.advice:
        return NO_ADVICE
    best = advice.advice[0]
    outcomes = [f"cures {listed(best.cures, 3)}"] if best.mends and best.cures else []
    if best.frame_ms and advice.frame_ms:
        outcomes.append(f"{'saves' if best.gain >= 0 else 'adds'} {abs(best.gain):.0%} of a frame's time")
    return f"The first change {' and '.join(outcomes) or 'leaves fewer faults'}."


def _next_step(advice: Advice) -> NextStep | None:
    commands = [f"{item.command}  # {number}" for number, item in enumerate(advice.advice, 1) if item.command]
    if commands:
        return NextStep("Next, make a change with the command that has its number.", commands)
    if advice.baseline.detail is None:
        return None
    if advice.advice:
        words = "Next, make a change in your model or its config, and see what it gives with `c7xsim run`."
    elif advice.baseline.verdict == "runs":
        words = "Next, check it on your board, with the kit that `c7xsim probe` writes."
    else:
        words = "Next, mend the findings that `c7xsim check` lists."
    return NextStep(completed(words, advice.baseline.detail.request))


def _table(advice: Advice) -> Table:
    caption = f"Times and gains are for a frame, which takes {ms(advice.frame_ms)} ms"
    caption += " now." if advice.baseline.fps else " with the refused layers on the Arm."
    if advice.frame_ms is None:
        caption = "Times are for a frame."
    cures = sum(suggestion.mends for suggestion in advice.advice)
    if 0 < cures < len(advice.advice):
        caption += f" The changes up to number {cures} cure a fault, so they come first even if they gain less."
    if any(suggestion.unmeasured for suggestion in advice.advice):
        caption += " * No board measurement covers this mode."
    rows = [_row(number, suggestion) for number, suggestion in enumerate(advice.advice, 1)]
    columns = (">#", "~Change", "Verdict after", ">ms", ">Gain", ">Likely", "Effect")
    return Table("Changes, best first", columns, rows, caption)


def _row(number: int, suggestion: Suggestion) -> tuple[str, ...]:
    change = f"{suggestion.change} *" if suggestion.unmeasured else suggestion.change
    low, high = suggestion.gain_range or (0, 0)
    return (
        str(number),
        f"{change}. {suggestion.why_ranked}" if suggestion.why_ranked else change,
        SHORT_VERDICTS[suggestion.verdict],
        ms(suggestion.frame_ms),
        f"{suggestion.gain:+.0%}" if suggestion.frame_ms else "-",
        f"{100 * low:+z.0f} to {high:+z.0%}" if suggestion.gain_range else "-",
        suggestion.effect,
    )


def _notes(advice: Advice) -> Iterator[str]:
    if advice.baseline.reason:
        yield advice.baseline.reason
    detail = advice.baseline.detail
    points_to_fix = any(item.command and item.options is None for item in advice.advice)
    if points_to_fix and detail and not detail.request.network.model.has_weights:
        yield "The model does not hold its weights, so `fix` will skip the changes that need them."


def plots(advice: Advice) -> Iterator[Plot]:
    """Plot the gain of each change that has a time."""
    labels, gains = [], []
    for number, suggestion in enumerate(advice.advice, 1):
        if suggestion.frame_ms:
            labels.append(shorten(f"{number}. {suggestion.change}", LONGEST_ROW_LABEL, placeholder="…"))
            gains.append(100 * suggestion.gain)
    if labels:
        caption = "Green marks the change to try first, and red any other that costs time."
        plot = bar_plot("gain", "Gain of each change", labels, {"Gain": gains}, "Time saved (%)", caption=caption)
        colours = [COLOURS["compute" if gain >= 0 else "fails"] for gain in gains]
        if advice.advice[0].frame_ms:
            colours[0] = COLOURS["runs"]
        plot.figure["data"][0]["marker"] = {"color": colours}
        yield plot
