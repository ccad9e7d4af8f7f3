"""The view of `advise`."""

from c7xsim.report.content import Table, View, ms
from c7xsim.report.views.points import INTERRUPTED, SHORT_VERDICTS
from c7xsim.report.views.run import describe, settings_of, tiles
from c7xsim.results.advice import Advice


def view(advice: Advice) -> View:
    rows = [
        (
            f"{item.change}{' *' * item.unmeasured}" + (f": {' '.join(item.options)}" if item.options else ""),
            SHORT_VERDICTS[item.verdict] if item.mends else "",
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
        INTERRUPTED * advice.interrupted,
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
