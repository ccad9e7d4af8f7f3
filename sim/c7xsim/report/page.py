"""One HTML page that holds everything it needs, so that it works offline and can be mailed."""

from dataclasses import replace
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from c7xsim.base.units import listed
from c7xsim.report.content import EVIDENCE_WORDS, VERDICT_WORDS
from c7xsim.report.plots import plots_of
from c7xsim.report.views import view_of
from c7xsim.report.views.run import settings_of
from c7xsim.results.advice import Suggestion
from c7xsim.results.answer import Answer
from c7xsim.results.simulation import Result
from c7xsim.studies.advice import advise
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options

_TOP_SUGGESTIONS = 3


def figures(answer: Answer) -> dict[str, Any]:
    from plotly.graph_objects import Figure

    return {plot.name: Figure(plot.figure) for plot in plots_of(answer)}


def page_html(answer: Answer) -> str:
    from plotly.offline import get_plotlyjs

    view, plots = view_of(answer), plots_of(answer)
    layers: list[dict[str, Any]] = []
    suggestions = None
    if isinstance(answer, Result):
        view, layers, suggestions = (
            replace(view, settings=settings_of(answer)),
            _layer_details(answer),
            _suggestions(answer),
        )
    data = {"plots": {plot.name: plot.figure for plot in plots}, "layers": layers}
    return (
        _templates()
        .get_template("page.html")
        .render(view=view, plots=plots, suggestions=suggestions, data=data, plotly=get_plotlyjs())
    )


def summary_html(answer: Answer) -> str:
    """For a notebook: the top of the page, with no scripts."""
    view = view_of(answer)
    return (
        _templates()
        .get_template("summary.html")
        .render(view=replace(view, tables=() if isinstance(answer, Result) else view.tables))
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("c7xsim.report", "assets"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    templates.globals.update(verdict_words=VERDICT_WORDS, evidence_words=EVIDENCE_WORDS, listed=listed)
    return templates


def _layer_details(result: Result) -> list[dict[str, Any]]:
    """A network that was not simulated still has compiled layers to choose from."""
    if result.layers or not result.detail or not result.detail.plan:
        return result.rows()
    layers = (step.layer for step in result.detail.plan.steps)
    return [
        {"name": x.name, "type": x.type, "nodes": ", ".join(x.nodes), "unit": "refused" if x.refused else x.unit}
        for x in layers
    ]


def _suggestions(result: Result) -> list[Suggestion] | None:
    if result.detail is None:
        return None
    return list(advise(result.detail.request.changed(Options(exact=False)), Workers()).advice[:_TOP_SUGGESTIONS])
