"""What every command's result can do."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

if TYPE_CHECKING:
    import pandas

SCHEMA = 1
Row = dict[str, Any]


class Presenter(Protocol):
    """Prints, plots and saves results. The reports import the result types, so they are handed in from above."""

    def text(self, answer: "Answer") -> str: ...

    def html(self, answer: "Answer") -> str: ...

    def markdown(self, answer: "Answer") -> str: ...

    def figures(self, answer: "Answer") -> dict[str, Any]: ...

    def save(self, answer: "Answer", folder: Path) -> list[Path]: ...


class Answer(ABC):
    """The base of every result."""

    presenter: ClassVar[Presenter]
    report: ClassVar[str]  # names its modules in report/views and report/plots
    table_name: ClassVar[str] = "points"
    optional_files: ClassVar[tuple[str, ...]] = ()  # an earlier result's are removed if this one has none

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The document that --json prints."""

    @abstractmethod
    def rows(self) -> list[Row]:
        """The main table, as flat rows."""

    def files(self) -> dict[str, str | bytes]:
        """What `save` writes besides the page, the document and the table, by file name."""
        return {}

    def needed_files(self) -> list[Path]:
        """Files that the result rests on, which `save` must not replace even if c7xsim wrote them."""
        return []

    def to_json(self) -> str:
        """The text that --json prints."""
        return json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"

    def to_markdown(self) -> str:
        """The summary as Markdown, for a pull request."""
        return self.presenter.markdown(self)

    def to_dataframe(self) -> "pandas.DataFrame":
        """The main table."""
        import pandas  # takes longer to load than a simulation takes

        return pandas.DataFrame(self.rows())

    def figures(self) -> dict[str, Any]:
        """The report's plots, as Plotly figures, by name."""
        return self.presenter.figures(self)

    def save(self, folder: str | Path) -> list[Path]:
        """Write what --out writes, and return the files."""
        return self.presenter.save(self, Path(folder))

    def __str__(self) -> str:
        return self.presenter.text(self)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self.presenter.html(self)
