"""The result of `calibrate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import Answer, Row
from c7xsim.results.validation import Validation

_AT_BOUND = 0.02


@dataclass(frozen=True)
class FittedConstant:
    name: str
    generations: tuple[str, ...]
    unit: str
    start: float
    value: float
    low: float
    high: float
    basis: str

    @property
    def at_bound(self) -> bool:
        return min(self.value - self.low, self.high - self.value) < _AT_BOUND * min(self.value, self.high - self.low)


@dataclass(frozen=True, repr=False)
class Calibration(Answer):
    report: ClassVar[str] = "calibrate"
    table_name: ClassVar[str] = "constants"

    start: str  # "priors" or "shipped"
    constants: tuple[FittedConstant, ...]
    before: Validation
    after: Validation
    documents: dict[str, dict[str, Any]]  # YAML files by name

    def to_dict(self) -> dict[str, Any]:
        errors = {"start_mean_error": self.before.mean_error, **self.after.to_dict()}
        return {**errors, "start": self.start, "constants": self.rows(), "files": list(self.documents)}

    def files(self) -> dict[str, str | bytes]:
        import yaml

        return {Path(name).name: yaml.safe_dump(document, sort_keys=False) for name, document in self.documents.items()}

    def rows(self) -> list[Row]:
        return [{**vars(x), "generations": " ".join(x.generations), "at_bound": x.at_bound} for x in self.constants]
