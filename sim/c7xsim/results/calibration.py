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
    """This is one constant of the model, with its values before and after the fit."""

    name: str
    generations: tuple[str, ...]
    unit: str
    start: float
    value: float
    low: float
    high: float
    basis: str
    determined: float = 0  # the timings remove this share of its prior variance
    rests_on: str = ""  # without this family of networks, they would remove less than half as much

    @property
    def at_bound(self) -> bool:
        """Tell whether a bound stopped the fit from moving the constant further."""
        return min(self.value - self.low, self.high - self.value) < _AT_BOUND * min(self.value, self.high - self.low)

    def row(self) -> Row:
        """Return the constant as a row of the table."""
        row = {column: getattr(self, column) for column in _COLUMNS}
        return row | {"generations": " ".join(self.generations)}


@dataclass(frozen=True, repr=False)
class Calibration(Answer):
    """This holds the fitted constants, and each timing's error before and after. The fit omits `after.suspects`."""

    table_name: ClassVar[str] = "constants"

    start: str  # "priors" or "shipped"
    constants: tuple[FittedConstant, ...]
    before: Validation
    after: Validation
    documents: dict[str, dict[str, Any]]  # YAML files by name

    def to_dict(self) -> dict[str, Any]:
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
        """Return the fitted device files."""
        import yaml

        return {Path(name).name: yaml.safe_dump(document, sort_keys=False) for name, document in self.documents.items()}

    def rows(self) -> list[Row]:
        """Return a row for each constant."""
        return [constant.row() for constant in self.constants]
