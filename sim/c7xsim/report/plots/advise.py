"""The plots of `advise`."""

from collections.abc import Iterator
from textwrap import wrap

from c7xsim.report.figure import Plot, text
from c7xsim.report.plots.common import bar_plot
from c7xsim.results.advice import Advice


def plots(advice: Advice) -> Iterator[Plot]:
    if timed := [item for item in advice.advice if item.invoke_ms]:
        labels = ["<br>".join(map(text, wrap(item.change, 30, max_lines=3))) for item in timed]
        yield bar_plot(
            "gain",
            "Gain of each change",
            labels,
            {"Gain": [100 * item.gain for item in timed]},
            "Time saved on a frame (%)",
            50,
        )
