"""The plots of `choose`."""

from collections.abc import Iterator

from c7xsim.report.figure import COLOURS, SERIES_WITHOUT_RED, Plot, figure
from c7xsim.report.views.products import RESOURCE_WORDS
from c7xsim.results.choice import Choice

_HIGHEST_PERCENT = 200  # a larger overload would flatten the bars that matter


def plots(choice: Choice) -> Iterator[Plot]:
    """Plot the load on every resource of every chip."""
    chips = [candidate for candidate in choice.devices if candidate.can_run]
    traces = []
    highest = 100.0
    for (kind, words), colour in zip(RESOURCE_WORDS.items(), SERIES_WITHOUT_RED, strict=False):
        percents = [100 * chip.loads.get(kind, 0) for chip in chips]
        if any(percents):
            names = [chip.device for chip in chips]
            traces.append({"type": "bar", "name": words, "x": names, "y": percents, "marker": {"color": colour}})
            highest = max(highest, *percents)

    capacity = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 100, "y1": 100}
    capacity["line"] = {"color": COLOURS["fails"], "dash": "dash", "width": 1.5}
    load_axis = {"title": "Load (%)", "range": [0, 1.05 * min(highest, _HIGHEST_PERCENT)]}
    caption = "A bar past the dashed line is an overload."
    if highest > _HIGHEST_PERCENT:
        caption += f" Bars are cut off above {_HIGHEST_PERCENT}%."
    layout = figure(traces, {"type": "category"}, load_axis, barmode="group", shapes=[capacity], showlegend=True)
    yield Plot("loads", "Load on each resource", caption, layout)
