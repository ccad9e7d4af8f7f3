"""Write one HTML page that holds everything it needs, so that it works offline and can be mailed."""

from collections.abc import Iterable
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from c7xsim.report import content
from c7xsim.report.content import View
from c7xsim.report.figure import Plot


def page_html(view: View, plots: Iterable[Plot], template: str = "page.html", **values: object) -> str:
    """Return the text of report.html. A template that extends page.html may take further values."""
    from plotly.offline import get_plotlyjs

    by_name = {plot.name: plot for plot in plots}
    return _templates().get_template(template).render(view=view, plots=by_name, plotly=get_plotlyjs(), **values)


def summary_html(view: View) -> str:
    """Return the top of the page, with no scripts, for a notebook."""
    return _templates().get_template("summary.html").render(view=view)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("c7xsim.report", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(verdict_words=content.VERDICT_WORDS)
    templates.filters.update(ms=content.ms, grade=content.grade_of, evidence=content.evidence_of)
    return templates
