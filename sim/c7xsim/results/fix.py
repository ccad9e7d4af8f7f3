"""The result of `fix`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row, overrides_cell
from c7xsim.results.simulation import Result

MODEL_FILE = "model.onnx"
CONFIG_FILE = "config.yaml"
IMPORT_FILE = "import.txt"
HEADS_FILE = "heads.prototxt"
PACKAGE_FILES = (MODEL_FILE, CONFIG_FILE, IMPORT_FILE, HEADS_FILE)


class ChangeKind(Enum):
    """What a change does. A rewrite has an id of its own, and any other change has its kind's value as its id."""

    REWRITE = "rewrite"
    SIZE = "size"
    DETECT = "detect"
    CUT = "cut"
    DECODING_ON_ARM = "decoding-on-arm"
    OFFSETS_AT_16_BITS = "offsets-at-16-bits"
    RISK_ON_ARM = "risk-on-arm"
    SUBGRAPH_ON_ARM = "subgraph-on-arm"
    HIGH_RES = "high-res"
    DATA_CONVERT = "data-convert"
    SUBGRAPH_NODES = "subgraph-nodes"

    def change(self, description: str, nodes: tuple[str, ...] = ()) -> "Change":
        """Return a change of this kind. Only a rewrite can alter the values."""
        return Change(self.value, nodes, description, keeps_result=True)


@dataclass(frozen=True)
class Change:
    """One thing that `fix` did to the model or its compile options."""

    id: str
    nodes: tuple[str, ...]  # as the original names them; none for an option, or a change to the whole file
    description: str
    keeps_result: bool  # otherwise the network must be trained again

    @property
    def kind(self) -> ChangeKind:
        return next((kind for kind in ChangeKind if kind.value == self.id), ChangeKind.REWRITE)

    @property
    def alters_outputs(self) -> bool:
        """Tell whether the application gets other tensors after this change."""
        return self.kind in (ChangeKind.DETECT, ChangeKind.CUT)


@dataclass(frozen=True, repr=False)
class Fix(Answer):
    """A model and its compile options, made for one device and release. `save` writes them."""

    table_name: ClassVar[str] = "changes"
    optional_files: ClassVar[tuple[str, ...]] = PACKAGE_FILES

    before: Result
    after: Result  # simulated from the files of the package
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
