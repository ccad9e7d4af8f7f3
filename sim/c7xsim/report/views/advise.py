"""The view of `advise`."""

from collections.abc import Iterator

from c7xsim.report.content import Table, View, ms
from c7xsim.report.views.points import INTERRUPTED, SHORT_VERDICTS
from c7xsim.report.views.run import describe, settings_of, tiles
from c7xsim.results.advice import Advice, Suggestion


def view(advice: Advice) -> View:
    """The baseline, each change with its gain, and the commands that make them."""
    baseline = advice.baseline
    return View(
        describe(baseline),
        baseline.verdict,
        list(tiles(baseline)),
        tables=[_table(advice)] if advice.advice else [],
        notes=list(_notes(advice)),
        settings=settings_of(baseline),
        commands=[f"{item.command}  # {number}" for number, item in enumerate(advice.advice, 1) if item.command],
    )


def _table(advice: Advice) -> Table:
    caption = f"Times and gains are for a frame, which takes {ms(advice.frame_ms)} ms"
    caption += " as it is." if advice.baseline.fps else " with the refused layers on the Arm."
    if advice.frame_ms is None:
        caption = "Times are for a frame."
    caption += " Changes that mend a fault come first."
    if any(suggestion.unmeasured for suggestion in advice.advice):
        caption += " * No board measurement covers this mode."
    rows = [_row(number, suggestion) for number, suggestion in enumerate(advice.advice, 1)]
    return Table("Changes, best first", (">#", "~Change", "Mends to", ">ms", ">Gain", "Effect"), rows, caption)


def _row(number: int, suggestion: Suggestion) -> tuple[str, ...]:
    return (
        str(number),
        f"{suggestion.change} *" if suggestion.unmeasured else suggestion.change,
        SHORT_VERDICTS[suggestion.verdict] if suggestion.mends else "",
        ms(suggestion.frame_ms),
        f"{suggestion.gain:+.0%}" if suggestion.frame_ms else "-",
        suggestion.effect,
    )


def _notes(advice: Advice) -> Iterator[str]:
    if advice.baseline.reason:
        yield advice.baseline.reason
    if not advice.advice:
        yield "No change that was tried mends anything or gains 1%."
    detail = advice.baseline.detail
    points_to_fix = any(item.command and item.options is None for item in advice.advice)
    if points_to_fix and detail and not detail.request.network.model.has_weights:
        yield "The model does not hold its weights, so `fix` will skip the changes that need them."
    if advice.interrupted:
        yield INTERRUPTED
