"""What a result's own methods call. Each report is imported when first used, since imports are most of a run's time."""

from pathlib import Path
from typing import Any

from c7xsim.results.answer import Answer


class Reports:
    def text(self, answer: Answer) -> str:
        from c7xsim.report.terminal import as_text

        return as_text(answer)

    def html(self, answer: Answer) -> str:
        from c7xsim.report.page import summary_html

        return summary_html(answer)

    def markdown(self, answer: Answer) -> str:
        from c7xsim.report.markdown import markdown
        from c7xsim.report.views import view_of

        return markdown(view_of(answer))

    def figures(self, answer: Answer) -> dict[str, Any]:
        from c7xsim.report.page import figures

        return figures(answer)

    def save(self, answer: Answer, folder: Path) -> list[Path]:
        from c7xsim.report.saving import save

        return save(answer, folder)
