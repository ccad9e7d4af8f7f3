"""One HTML page that holds everything it needs, so that it works offline and can be mailed."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from msgspec.structs import replace

from c7xsim.report import content
from c7xsim.report.explorer.content import explorer_of
from c7xsim.report.plots import plots_of
from c7xsim.report.views import run, view_of
from c7xsim.results.advice import Advice
from c7xsim.results.answer import Answer
from c7xsim.results.simulation import Result
from c7xsim.studies.advice import advise, advise_on
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options


def figures(answer: Answer) -> dict[str, Any]:
    """The page's plots as Plotly figures, by name."""
    from plotly.graph_objects import Figure

    drawn = {}
    for plot in plots_of(answer):
        # A notebook does not recolour the text to suit a clear background, as the page does.
        drawn[plot.name] = Figure(plot.figure).update_layout(paper_bgcolor="white")
    return drawn


def page_html(answer: Answer) -> str:
    """The text of report.html."""
    from plotly.offline import get_plotlyjs

    plots = {plot.name: plot for plot in plots_of(answer)}
    shell = {"plots": plots, "plotly": get_plotlyjs()}
    if isinstance(answer, Result):
        view = replace(run.view(answer, layers=False), settings=run.settings_of(answer))
        advice = _advice_on(answer)
        return _render("run.html", view=view, result=answer, explorer=explorer_of(answer), advice=advice, **shell)
    if isinstance(answer, Advice):
        return _render("advise.html", view=replace(view_of(answer), tables=()), advice=answer, **shell)
    return _render("page.html", view=view_of(answer), **shell)


def summary_html(answer: Answer) -> str:
    """For a notebook: the top of the page, with no scripts."""
    view = view_of(answer)
    if isinstance(answer, Result):
        view = replace(view, tables=())
    return _render("summary.html", view=view)


def _advice_on(result: Result) -> Advice | None:
    """Its many trials skip steady blocks, even if the result did not."""
    if result.detail is None:
        return None
    request = result.detail.request
    if request.options.exact:
        return advise(request.changed(Options(exact=False)), Workers())
    return advise_on(result)


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("c7xsim.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(verdict_words=content.VERDICT_WORDS, evidence_words=content.EVIDENCE_WORDS)
    templates.filters.update(ms=content.ms, grade=content.grade_of)
    return templates
