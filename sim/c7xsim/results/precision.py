"""The result of `precision`."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell
from c7xsim.results.simulation import Result

EMULATED_FILE = "emulated.onnx"


@dataclass(frozen=True)
class OutputFidelity:
    """How close one output, or one part of it, stays to its float values."""

    name: str
    part: str | None  # the indices, where parts of very different range are judged apart
    peak: float  # the largest magnitude in float
    snr_db: float  # the signal's power over the error's, summed over the frames
    cosine: float  # the mean over the frames
    agreement: float | None  # the share of frames or pixels that keep their class
    agreement_of: str | None  # "top class" or "pixel class"


@dataclass(frozen=True)
class LayerLoss:
    """What the rounding of one compiled layer's weights and output costs."""

    name: str
    nodes: tuple[str, ...]
    type: str
    bits: int
    loss_db: float  # the signal that would come back if this layer alone were exact
    noise_share: float
    alone_snr_db: float  # the signal if this layer alone were rounded
    measured: bool  # else its noise is its share of a group of layers that were measured together
    cause: str  # stable; a script may filter on it
    why: str


@dataclass(frozen=True)
class FrontierPoint:
    """One list of 16-bit layers, with its simulated time and its emulated signal."""

    names: tuple[str, ...]  # for TI's output_feature_16bit_names_list
    bits: int  # TI's tensor_bits; at 16 the input is 16-bit too, and the list is not needed
    invoke_ms: float
    snr_db: float
    verdict: str
    outputs: tuple[OutputFidelity, ...]


@dataclass(frozen=True)
class SchemeRule:
    """One rule by which the emulation rounds."""

    rule: str
    status: str  # documented, derived or assumed
    source: str


@dataclass(frozen=True)
class FrameCounts:
    """How the folder's frames were used."""

    found: int
    calibrating: int
    measuring: int
    held_out: bool  # the frames that measure did not calibrate


@dataclass(frozen=True, repr=False)
class Precision(Answer):
    """An estimate of what quantisation costs a network, and of the fastest ways back. It is not TIDL bit for bit."""

    table_name: ClassVar[str] = "layers"
    optional_files: ClassVar[tuple[str, ...]] = (EMULATED_FILE,)

    result: Result  # the simulation with the options as they were given
    snr_db: float  # of the worst output, with those options
    outputs: tuple[OutputFidelity, ...]
    layers: tuple[LayerLoss, ...]  # the most harmful first
    frontier: tuple[FrontierPoint, ...]  # from the fastest to the truest
    min_snr_db: float | None
    chosen: FrontierPoint | None  # the fastest that reaches `min_snr_db`
    chosen_result: Result  # the simulation of that list, or `result` if none was chosen
    equalised_snr_db: float | None  # after channel ranges are evened out; None where no layers allow that
    images: str
    frames: FrameCounts
    raw_pixels: bool  # pictures went in as 0 to 255, for want of a mean and a scale
    scale_type: int  # TI's quantization_scale_type
    scheme: tuple[SchemeRule, ...]
    notes: tuple[str, ...]
    emulated: bytes = field(compare=False)  # the ONNX model whose signal is `snr_db`

    @property
    def invoke_ms(self) -> float:
        """Return the time of a call with the options as they were given."""
        assert self.result.latency_ms
        return self.result.latency_ms.invoke

    @property
    def falls_short(self) -> bool:
        """Tell whether a signal was asked for that no list reaches."""
        return self.min_snr_db is not None and self.chosen is None

    def to_dict(self) -> dict[str, Any]:
        result = self.result
        document: dict[str, Any] = {"schema": SCHEMA, "model": result.model, "device": result.device, "sdk": result.sdk}
        document |= {"bits": result.bits, "verdict": result.verdict, "invoke_ms": self.invoke_ms}
        for key, value in vars(self).items():
            if key not in ("result", "chosen_result", "emulated"):
                document[key] = as_plain(value)
        wanted_fps = self.chosen_result.wanted_fps
        if wanted_fps:
            document |= {"wanted_fps": wanted_fps, "holds_fps": self.chosen_result.holds(wanted_fps)}
        return document

    def rows(self) -> list[Row]:
        overrides = overrides_cell(self.result.overrides)
        return [{**vars(layer), "nodes": ", ".join(layer.nodes), **overrides} for layer in self.layers]

    def files(self) -> dict[str, str | bytes]:
        return {EMULATED_FILE: self.emulated}
