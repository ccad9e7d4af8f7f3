"""The result of `calibrate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import Answer, Row
from c7xsim.results.validation import Validation

_AT_BOUND = 0.02
_COLUMNS = (
    "name",
    "generations",
    "unit",
    "start",
    "value",
    "low",
    "high",
    "basis",
    "at_bound",
    "determined",
    "rests_on",
)


@dataclass(frozen=True)
class FittedConstant:
    """One constant, before and after."""

    name: str
    generations: tuple[str, ...]
    unit: str
    start: float
    value: float
    low: float
    high: float
    basis: str
    determined: float = 0  # the share of its prior variance that the timings remove
    rests_on: str = ""  # a family without which they would remove less than half of that

    @property
    def at_bound(self) -> bool:
        """The fit would have taken it further."""
        return min(self.value - self.low, self.high - self.value) < _AT_BOUND * min(self.value, self.high - self.low)

    def row(self) -> Row:
        """As the table has it."""
        row = {column: getattr(self, column) for column in _COLUMNS}
        return row | {"generations": " ".join(self.generations)}


@dataclass(frozen=True, repr=False)
class Calibration(Answer):
    """Fitted constants, and what they do to each timing's error. `after.suspects` are rows left out of the fit."""

    table_name: ClassVar[str] = "constants"

    start: str  # "priors" or "shipped"
    constants: tuple[FittedConstant, ...]
    before: Validation
    after: Validation
    documents: dict[str, dict[str, Any]]  # YAML files by name

    def to_dict(self) -> dict[str, Any]:
        """What --json prints."""
        errors = self.after.to_dict()
        for row, before in zip(errors["points"], self.before.points, strict=True):
            row["start_error"] = before.error
        return {
            "start_mean_error": self.before.mean_error,
            **errors,
            "start": self.start,
            "constants": self.rows(),
            "files": list(self.documents),
        }

    def files(self) -> dict[str, str | bytes]:
        """The device files."""
        import yaml

        return {Path(name).name: yaml.safe_dump(document, sort_keys=False) for name, document in self.documents.items()}

    def rows(self) -> list[Row]:
        """One for each constant."""
        return [constant.row() for constant in self.constants]
