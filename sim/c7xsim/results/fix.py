"""The result of `fix`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.plain import overrides_cell
from c7xsim.results.simulation import Result

MODEL_FILE = "model.onnx"
CONFIG_FILE = "config.yaml"
IMPORT_FILE = "import.txt"
HEADS_FILE = "heads.prototxt"
PACKAGE_FILES = (MODEL_FILE, CONFIG_FILE, IMPORT_FILE, HEADS_FILE)
NEW_OUTPUTS = ("detect", "cut")  # ids of the changes after which the application gets other tensors


@dataclass(frozen=True)
class Change:
    """One thing that `fix` did to the model or its compile options."""

    id: str
    nodes: tuple[str, ...]  # as the original names them; none for an option, or a change to the whole file
    description: str
    keeps_result: bool  # else the network must be trained again


@dataclass(frozen=True, repr=False)
class Fix(Answer):
    """A model and its compile options, made for one device and release. `save` writes them."""

    report: ClassVar[str] = "fix"
    table_name: ClassVar[str] = "changes"
    optional_files: ClassVar[tuple[str, ...]] = PACKAGE_FILES

    before: Result
    after: Result  # of the package itself, read back
    changes: tuple[Change, ...]
    max_error: float | None  # as a share of the output's largest value; None where values were not compared
    proof: str  # what was compared, or why nothing was
    notes: tuple[str, ...]
    why_slower: str  # empty unless a call takes longer than before
    package: Mapping[str, str | bytes] = field(compare=False)  # by file name
    sources: tuple[Path, ...] = field(default=(), compare=False)  # the user's files that it was made from

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "changes": [{**vars(change), "nodes": list(change.nodes)} for change in self.changes],
            "before": self.before.summary_dict(),
            "after": self.after.summary_dict(),
            "max_error": self.max_error,
            "proof": self.proof,
            "notes": list(self.notes),
            "why_slower": self.why_slower,
            "files": list(self.package),
        }

    def rows(self) -> list[Row]:
        overrides = overrides_cell(self.after.overrides)
        return [{**vars(change), "nodes": ", ".join(change.nodes), **overrides} for change in self.changes]

    def files(self) -> dict[str, str | bytes]:
        return dict(self.package)

    def needed_files(self) -> list[Path]:
        return list(self.sources)
