"""The result of `calibrate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import Answer, Row
from c7xsim.results.validation import ScoredPoint, Validation

_AT_BOUND = 0.02
_UNBROKEN = 10_000  # characters in a line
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
    "key",
    "device",
    "status",
    "error",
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
    key: str = ""  # in a device file
    device: str = ""  # empty if every device of its generations shares it
    status: str = "fitted"  # or "measured on your board" if the timings at least halve its error, or "unchanged"
    error: float = 0  # one standard deviation, as a share of the value

    @property
    def at_bound(self) -> bool:
        """Tell whether the fit took the constant to a bound of its prior, or beyond."""
        if self.status == "unchanged":
            return False
        return min(self.value - self.low, self.high - self.value) < _AT_BOUND * min(self.value, self.high - self.low)

    def row(self) -> Row:
        """Return the constant as a row of the table."""
        row = {column: getattr(self, column) for column in _COLUMNS}
        return row | {"generations": " ".join(self.generations)}


@dataclass(frozen=True)
class Unexplained:
    """This timing is further from the fit than noise would put it."""

    point: ScoredPoint
    # The constants, modes or precision that every unexplained timing uses, and that the others do not clear
    possible_causes: tuple[str, ...]

    def row(self) -> Row:
        """Return the point's row, with its possible causes."""
        return {**self.point.row(), "possible_causes": list(self.possible_causes)}


@dataclass(frozen=True, repr=False)
class Calibration(Answer):
    """This holds the fitted constants, and each timing's error before and after. The fit omits `after.suspects`."""

    table_name: ClassVar[str] = "constants"

    start: str  # "priors" or "shipped"
    constants: tuple[FittedConstant, ...]
    before: Validation
    after: Validation
    documents: dict[str, dict[str, Any]]  # YAML files by name
    noise: float = 0  # the usual scatter of a timing about the fit, as a share of it
    unexplained: tuple[Unexplained, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        errors = self.after.to_dict()
        for row, before in zip(errors["points"], self.before.points, strict=True):
            row["start_error"] = before.error
        return {
            "start_mean_error": self.before.mean_error,
            **errors,
            "start": self.start,
            "constants": self.rows(),
            "noise": self.noise,
            "unexplained": [each.row() for each in self.unexplained],
            "files": list(self.documents),
        }

    def files(self) -> dict[str, str | bytes]:
        """Return the fitted device files."""
        import yaml

        files: dict[str, str | bytes] = {}
        for name, document in self.documents.items():
            files[Path(name).name] = yaml.safe_dump(document, sort_keys=False, width=_UNBROKEN)
        return files

    def rows(self) -> list[Row]:
        """Return a row for each constant."""
        return [constant.row() for constant in self.constants]
