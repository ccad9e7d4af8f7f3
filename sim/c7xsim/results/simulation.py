"""The result of one simulation."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.engine.call import Timeline
from c7xsim.findings.finding import Finding, is_fault
from c7xsim.graph.ir import Shape
from c7xsim.planner.plan import Plan
from c7xsim.request import Request
from c7xsim.results.answer import SCHEMA, Answer, Row
from c7xsim.results.build import Build

Verdict = Literal["runs", "runs_partly_on_arm", "at_risk", "fails"]


@dataclass(frozen=True)
class Latency:
    c7x: float
    invoke: float
    python: float


@dataclass(frozen=True)
class Traffic:
    read: int
    write: int

    @property
    def total(self) -> int:
        return self.read + self.write


@dataclass(frozen=True)
class MemoryUse:
    used: int
    capacity: int


@dataclass(frozen=True)
class NodeCount:
    total: int
    offloaded: int


@dataclass(frozen=True)
class BufferInfo:
    """An input or output, as the application sees it."""

    name: str
    shape: Shape
    runtime_shape: Shape
    element_type: str
    bytes: int
    padding: tuple[int, int, int, int]  # top, left, bottom, right
    line_pitch: int  # elements
    channel_pitch: int
    scaled_by: Literal["runtime", "application"]


@dataclass(frozen=True)
class LayerResult:
    name: str
    nodes: tuple[str, ...]
    type: str
    unit: str
    bits: int
    input_shapes: tuple[Shape, ...]
    output_shape: Shape
    output_memory: str
    output_bytes: int
    macs: int
    cycles: int  # 0 on the Arm; the next four add up to it
    compute_cycles: int
    ddr_wait_cycles: int
    on_chip_wait_cycles: int
    overhead_cycles: int
    time_ms: float
    ddr_read_bytes: int
    ddr_write_bytes: int
    bound: str
    blocks: int
    slices: int
    weight_bytes: int
    weights_path: str


@dataclass(frozen=True, eq=False)
class Detail:
    """What reports draw from. Not part of the public API."""

    request: Request
    build: Build | None = None
    timeline: Timeline | None = None

    @property
    def plan(self) -> Plan | None:
        return self.build.plan if self.build else None


@dataclass(frozen=True, repr=False)
class Result(Answer):
    """All figures are for one call. They are None when there is nothing to simulate."""

    report: ClassVar[str] = "run"
    table_name: ClassVar[str] = "layers"
    optional_files: ClassVar[tuple[str, ...]] = ("trace.json",)

    model: str
    device: str
    sdk: str
    flow: str
    bits: int
    size: Size | None
    batch: int
    cores: int
    high_res: bool
    verdict: Verdict
    findings: tuple[Finding, ...]
    nodes: NodeCount | None = None
    subgraphs: int | None = None
    macs: int | None = None
    inputs: tuple[BufferInfo, ...] = ()
    outputs: tuple[BufferInfo, ...] = ()
    cycles: int | None = None
    latency_ms: Latency | None = None
    latency_range_ms: tuple[float, float] | None = None
    fps: float | None = None
    ddr_bytes: Traffic | None = None
    memory: Mapping[str, MemoryUse] | None = None
    bound: str | None = None  # what most of the time goes to
    layers: tuple[LayerResult, ...] | None = None
    detail: Detail | None = field(default=None, compare=False)

    def to_dict(self) -> dict[str, Any]:
        layers = None if self.layers is None else [_plain(layer) for layer in self.layers]
        return {**self.summary_dict(), "layers": layers}

    def summary_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            **{key: _plain(value) for key, value in vars(self).items() if key not in ("layers", "detail")},
        }

    def rows(self) -> list[Row]:
        return [
            {
                **vars(layer),
                "nodes": ", ".join(layer.nodes),
                "input_shapes": ", ".join(map(shape_text, layer.input_shapes)),
                "output_shape": shape_text(layer.output_shape),
            }
            for layer in self.layers or ()
        ]

    def summary_row(self) -> Row:
        times, traffic = (asdict(part) if part else {} for part in (self.latency_ms, self.ddr_bytes))
        return {
            "verdict": self.verdict,
            **{f"{timer}_ms": times.get(timer) for timer in ("c7x", "invoke", "python")},
            "fps": self.fps,
            **{f"ddr_{way}_bytes": traffic.get(way) for way in ("read", "write")},
            "bound": self.bound,
            **{f"{name}_used_bytes": use.used for name, use in (self.memory or {}).items()},
        }

    @property
    def reason(self) -> str:
        """The finding that decides the verdict, if it is not `runs`."""
        deciding = (f for f in self.findings if is_fault(f) or (f.severity == "warning" and f.nodes))
        return next((finding.message for finding in deciding), "") if self.verdict != "runs" else ""


def _plain(value: Any) -> Any:
    """As JSON would give it back."""
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping) or hasattr(value, "__dataclass_fields__"):
        return {key: _plain(item) for key, item in (value if isinstance(value, Mapping) else vars(value)).items()}
    return value
