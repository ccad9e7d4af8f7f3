"""The result of `fix`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar

from c7xsim.readers.paths import CONFIG_FILE as CONFIG_FILE
from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell
from c7xsim.results.simulation import Result

MODEL_FILE = "model.onnx"
IMPORT_FILE = "import.txt"
HEADS_FILE = "heads.prototxt"
DECODER_FILE = "decode.onnx"
README_FILE = "README.md"
SCRIPT_FILE = "compile.py"
SCRIPT_OPTIONS_FILE = "compile.json"
PICTURE_LIST_FILE = "pictures.txt"
FRAMES_FOLDER = "calibration"
MODEL_FILES = {"onnx": MODEL_FILE, "tflite": "network.tflite", "caffe": "network.prototxt"}  # by the model's format
CAFFE_WEIGHTS_FILE = "network.caffemodel"
DEVICE_CONFIG_FILE = "device.cfg"
DEVICE_FILE = "device.yaml"
PACKAGE_FILES = (
    *MODEL_FILES.values(),
    CONFIG_FILE,
    IMPORT_FILE,
    HEADS_FILE,
    DECODER_FILE,
    README_FILE,
    SCRIPT_FILE,
    SCRIPT_OPTIONS_FILE,
    PICTURE_LIST_FILE,
    CAFFE_WEIGHTS_FILE,
    DEVICE_CONFIG_FILE,
    DEVICE_FILE,
    f"{FRAMES_FOLDER}/*",
    f"{FRAMES_FOLDER}/*/*",
)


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
    EQUALISE = "equalise-channels"
    SIXTEEN_BITS = "16-bit-layers"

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


@dataclass(frozen=True)
class Signal:
    """The worst output's signal-to-noise ratio on the user's frames, as the emulation of TIDL's rounding gives it."""

    before_db: float | None  # None if the network did not compile as it came
    after_db: float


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
    left_out: tuple[str, ...] = ()  # a sentence for each rewrite that failed its proof, or cost too much signal
    to_fill_in: tuple[str, ...] = ()  # what the package still lacks
    commands: tuple[str, ...] = ()  # any one of these compiles the package, from its folder
    decoding_ms: float | None = None  # the Arm's time for decode.onnx, which `after` does not include
    change_range: tuple[float, float] | None = None  # the likely range of `change`
    signal: Signal | None = None  # measured only on the user's frames
    min_snr_db: float | None = None

    @property
    def invoke_ms(self) -> float | None:
        """Return the time of a call after the changes, with any decoding that the application takes over."""
        return self.after.latency_ms.invoke + (self.decoding_ms or 0) if self.after.latency_ms else None

    @property
    def fps(self) -> float | None:
        """Return the frame rate at that time."""
        return 1e3 * self.after.batch / self.invoke_ms if self.invoke_ms and self.decoding_ms else self.after.fps

    @property
    def change(self) -> float | None:
        """Return the change in a call's time, as a share of the time before."""
        return self.invoke_ms / self.before.latency_ms.invoke - 1 if self.invoke_ms and self.before.latency_ms else None

    @property
    def holds_fps(self) -> bool:
        """Tell whether the network does not fail, and reaches any wanted frame rate with its decoding."""
        return self.after.holds(None) and (self.fps or 0) >= (self.after.wanted_fps or 0)

    @property
    def keeps_signal(self) -> bool:
        """Tell whether the signal reaches the threshold, if one was given."""
        return self.min_snr_db is None or (self.signal is not None and self.signal.after_db >= self.min_snr_db)

    @property
    def proof_headline(self) -> str:
        """Say in one sentence whether the values were proved."""
        if not all(change.keeps_result for change in self.changes):
            return "Not the same values: the network must be trained again."
        if self.max_error is None:
            return f"Not compared: {self.proof.partition(': ')[2] or self.proof}"
        extent = " up to its heads" if any(change.kind is ChangeKind.DETECT for change in self.changes) else ""
        decoding = f"with {DECODER_FILE}, " if DECODER_FILE in self.package else ""
        return f"Proved: {decoding}it computes what the original does{extent}."

    @property
    def where_to_compile(self) -> str:
        """Say where the commands are to be run."""
        what = f"TI's runner or else {SCRIPT_FILE}" if len(self.commands) > 1 else "this command"
        tools = f"TI's tools for {self.after.device} and SDK {self.after.sdk}"
        return f"To compile, go to the package's folder on an x86 Linux PC that has {tools}, and run {what}."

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
            "left_out": list(self.left_out),
            "to_fill_in": list(self.to_fill_in),
            "commands": list(self.commands),
            "decoding_ms": self.decoding_ms,
            "invoke_ms": self.invoke_ms,
            "change": self.change,
            "change_range": as_plain(self.change_range),
            "holds_fps": self.holds_fps if self.after.wanted_fps else None,
            "signal": as_plain(self.signal),
            "min_snr_db": self.min_snr_db,
        }

    def rows(self) -> list[Row]:
        overrides = overrides_cell(self.after.overrides)
        return [{**vars(change), "nodes": ", ".join(change.nodes), **overrides} for change in self.changes]

    def files(self) -> dict[str, str | bytes]:
        return dict(self.package)

    def needed_files(self) -> list[Path]:
        return list(self.sources)
