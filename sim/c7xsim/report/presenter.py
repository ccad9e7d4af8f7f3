"""Find a result's report, and lay it out as text, Markdown, figures or a page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from c7xsim.report.content import View, sentences
from c7xsim.report.figure import Plot
from c7xsim.report.markdown import markdown
from c7xsim.report.terminal import rendered
from c7xsim.report.views.index import report_of
from c7xsim.results.answer import Answer
from c7xsim.results.simulation import Result

_INTERRUPTED = "The work was interrupted, so this answer rests only on what was finished."


class Presenter:
    """A result's own methods call this to print, plot and save it. Jinja and Plotly load only when they are needed."""

    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._report = report_of(answer)

    def view(self, saved_in: Path | None = None) -> View:
        """Return the view. If the result's own files are saved in a folder, its next step is to use them."""
        view = self._report.view(self._answer)
        if getattr(self._answer, "interrupted", False):
            view = replace(view, summary=sentences(_INTERRUPTED, view.summary))
        if saved_in and hasattr(self._report, "saved_step"):
            return replace(view, next_step=self._report.saved_step(self._answer, saved_in))
        return view

    def plots(self) -> Iterator[Plot]:
        return self._report.plots(self._answer)

    def text(self) -> str:
        return rendered(self.view(), width=80, colour=False)

    def markdown(self) -> str:
        return markdown(self.view())

    def figures(self) -> dict[str, Any]:
        from plotly.graph_objects import Figure

        # A notebook does not recolour the text to suit a clear background, as the page does.
        return {plot.name: Figure(plot.figure).update_layout(paper_bgcolor="white") for plot in self.plots()}

    def summary_html(self) -> str:
        from c7xsim.report.page import summary_html

        view = self.view()
        return summary_html(replace(view, tables=()) if isinstance(self._answer, Result) else view)

    def page_html(self, saved_in: Path | None = None) -> str:
        from c7xsim.report.page import page_html

        if hasattr(self._report, "page"):
            return str(self._report.page(self._answer))
        return page_html(self.view(saved_in), self.plots())

    def save(self, folder: Path) -> list[Path]:
        from c7xsim.report.saving import save

        return save(self._answer, self.page_html(folder), folder)
