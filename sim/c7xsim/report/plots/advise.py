"""The plots of `advise`."""

from collections.abc import Iterator
from textwrap import wrap

from c7xsim.report.figure import Plot, text
from c7xsim.report.plots.common import bar_plot
from c7xsim.results.advice import Advice


def plots(advice: Advice) -> Iterator[Plot]:
    """The gain of each change that has a time."""
    labels, gains = [], []
    for number, suggestion in enumerate(advice.advice, 1):
        if suggestion.frame_ms:
            lines = wrap(f"{number}. {suggestion.change}", 30, max_lines=3)
            labels.append("<br>".join(map(text, lines)))
            gains.append(100 * suggestion.gain)
    if labels:
        yield bar_plot("gain", "Gain of each change", labels, {"Gain": gains}, "Time saved on a frame (%)", 50)
