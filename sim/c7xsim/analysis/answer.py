"""What every command's result can do."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    import pandas

SCHEMA = 1
Row = dict[str, Any]


class Answer(ABC):
    """The reports are imported on first use: pandas and Plotly take longer to load than a simulation takes."""

    table_name: ClassVar[str] = "points"

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The document that --json prints."""

    @abstractmethod
    def rows(self) -> list[Row]:
        """The main table, as flat rows."""

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1, allow_nan=False) + "\n"

    def to_dataframe(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.rows())

    def figures(self) -> dict[str, Any]:
        """The report's plots, as Plotly figures, by name."""
        from c7xsim.report.page import figures

        return figures(self)

    def save(self, folder: str | Path) -> list[Path]:
        """Write what --out writes."""
        from c7xsim.report.saving import save

        return save(self, Path(folder))

    def __str__(self) -> str:
        from c7xsim.report.terminal import as_text

        return as_text(self)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from c7xsim.report.page import summary_html

        return summary_html(self)
