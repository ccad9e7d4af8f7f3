"""Every result has these methods, and puts its values into JSON and tables with these functions."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas

    from c7xsim.report.presenter import Presenter

SCHEMA = 1
Row = dict[str, Any]


class Answer(ABC):
    """Every command's result is one of these."""

    table_name: ClassVar[str] = "points"
    # An earlier result's files that match these patterns are removed if this result lacks them.
    optional_files: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Return the JSON document, as dictionaries and lists."""

    @abstractmethod
    def rows(self) -> list[Row]:
        """Return the main table, as a dictionary for each row."""

    def files(self) -> dict[str, str | bytes]:
        """Return what `save` writes besides the page, the document and the table, by file name."""
        return {}

    def needed_files(self) -> list[Path]:
        """Return the files that the result was made from, which `save` must not replace even if c7xsim wrote them."""
        return []

    def to_json(self) -> str:
        """Return the JSON document, as the command prints it."""
        return json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"

    def to_markdown(self) -> str:
        """Return the summary as Markdown, for a pull request."""
        return self._presenter().markdown()

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return the main table as a pandas DataFrame."""
        import pandas  # takes longer to load than a simulation takes

        return pandas.DataFrame(self.rows())

    def figures(self) -> dict[str, Any]:
        """Return the report's plots as Plotly figures, by name."""
        return self._presenter().figures()

    def save(self, folder: str | Path) -> list[Path]:
        """Write the page, the JSON document, the table and any other files of this result, and return their paths."""
        return self._presenter().save(Path(folder))

    def __str__(self) -> str:
        return self._presenter().text()

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return self._presenter().summary_html()

    def _presenter(self) -> "Presenter":
        # This is the one import that runs upward: reports are built on results, yet a result must print itself.
        from c7xsim.report.presenter import Presenter

        return Presenter(self)


def as_plain(value: Any) -> Any:
    """Convert a value to the dictionaries, lists and scalars that JSON would give back."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [as_plain(item) for item in value]
    fields = value if isinstance(value, Mapping) else vars(value)
    return {key: as_plain(item) for key, item in fields.items()}


def overrides_text(overrides: Mapping[str, float]) -> str:
    """Write the changed device figures as a user types them: KEY=VALUE."""
    return ", ".join(f"{key}={value:.10g}" for key, value in overrides.items())


def overrides_cell(overrides: Mapping[str, float]) -> dict[str, str]:
    """Return a cell that records the changed device figures in a table's row, or no cell if there are none."""
    return {"overrides": overrides_text(overrides)} if overrides else {}
