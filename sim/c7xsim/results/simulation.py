"""The result of one simulation, and what the stages before it made."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal, get_args

from msgspec import Struct

from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.compiler.driver import Compiled
from c7xsim.compiler.support import is_refusal
from c7xsim.compiler.target import Target
from c7xsim.engine.call import Timeline
from c7xsim.findings.finding import Finding, is_fault
from c7xsim.findings.subgraphs import SUBGRAPH_LIMIT
from c7xsim.graph.ir import Graph, Shape
from c7xsim.planner.plan import Plan
from c7xsim.request import Request
from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell

Verdict = Literal["runs", "runs_partly_on_arm", "at_risk", "fails"]
Limit = Literal["mma", "vector", "ddr", "dma", "l3", "overhead", "arm", "hand_over"]
SHORTEST_CALL_MS = 1e-6  # keeps a network that does nothing from dividing by zero


class Build(Struct, frozen=True, eq=False):
    """A request, compiled and planned, is all that the checks and reports read besides the timeline. It is internal."""

    request: Request
    graph: Graph  # at the size asked for, before the compiler's passes
    compiled: Compiled
    plan: Plan

    @property
    def target(self) -> Target:
        return self.request.target


class Unknown(Struct, frozen=True):
    """One independent reason why a board's time may differ from the simulated one. It is internal."""

    id: str
    what: str
    if_faster: float  # the change in the time's logarithm, at the fast end of the unknown's own 80% range
    if_slower: float
    probe_settles: bool = False

    @property
    def down(self) -> float:
        return -min(self.if_faster, self.if_slower, 0)

    @property
    def up(self) -> float:
        return max(self.if_faster, self.if_slower, 0)

    @property
    def width(self) -> float:
        """The mean of how far it reaches down and up."""
        return (self.down + self.up) / 2

    @property
    def variance(self) -> float:
        """A measure that adds up over independent unknowns."""
        return self.down**2 + self.up**2


class Doubts(Struct, frozen=True):
    """What one call's time leans on. It is internal."""

    shares: Mapping[str, float]  # the slope of the time's logarithm against each constant's
    unmeasured: tuple[Unknown, ...]  # its sizes and modes that were never timed on the device
    others: tuple[Unknown, ...]


@dataclass(frozen=True)
class RangeCause:
    """This is one of the unknowns that make most of `latency_range_ms`."""

    id: str  # a constant's key, a mode, or one of unexplained, size, structure, plan and image
    what: str
    share: float  # of the range's variance
    range_ms: tuple[float, float]  # if nothing else were unknown
    probe_settles: bool  # `probe` and `calibrate` would measure it


@dataclass(frozen=True)
class Latency:
    """These are the times of one call by each timer, in ms. Each timer includes the one before."""

    c7x: float
    invoke: float
    python: float


@dataclass(frozen=True)
class Traffic:
    """One call moves these bytes through DDR."""

    read: int
    write: int

    @property
    def total(self) -> int:
        return self.read + self.write


@dataclass(frozen=True)
class MemoryUse:
    """A memory's use and its capacity are both in bytes."""

    used: int
    capacity: int


@dataclass(frozen=True)
class NodeCount:
    """These count the nodes of the source file, except those that only compute constants."""

    total: int
    offloaded: int


@dataclass(frozen=True)
class BufferInfo:
    """This describes an input or an output as the application sees it."""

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
    """These are the figures of one compiled layer, in one call."""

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
    mma_utilisation: float | None = None  # MACs over the MMA's peak in the layer's cycles; None off the MMA
    why: str = ""  # the main cause of its time

    @property
    def ddr_bytes(self) -> int:
        """Return the bytes that the layer reads from DDR and writes to it."""
        return self.ddr_read_bytes + self.ddr_write_bytes


def verdict_rank(verdict: Verdict) -> int:
    """Return 0 for the best verdict, and more for each that is worse."""
    return get_args(Verdict).index(verdict)


class Detail:
    """Reports draw their plots from this. It is not part of the public API.

    It is no dataclass, so that `dataclasses.asdict` of a result does not descend into it.
    """

    def __init__(
        self,
        request: Request,
        build: Build | None = None,
        timeline: Timeline | None = None,
        doubts: Doubts | None = None,
    ) -> None:
        self.request = request
        self.build = build
        self.timeline = timeline
        self.doubts = doubts

    @property
    def plan(self) -> Plan | None:
        return self.build.plan if self.build else None


@dataclass(frozen=True, repr=False)
class Result(Answer):
    """This is the result of one simulation. Figures are for one call, and are None if the network cannot run."""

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
    bound: str | None = None  # what most of the call's time goes to
    layers: tuple[LayerResult, ...] | None = None
    overrides: Mapping[str, float] = field(default_factory=dict)  # the device figures that the user changed
    time_breakdown_ms: Mapping[str, float] | None = None  # sums to `invoke`; the largest part first
    ideal_mac_ms: float | None = None  # if the MMA worked at its peak, and nothing else took time
    wanted_fps: float | None = None
    detail: Detail | None = field(default=None, compare=False)
    limited_by: Limit | None = None  # the resource that would gain most by being faster
    savings_ms: Mapping[str, float] | None = None  # of `invoke`, if each resource were twice as fast
    range_causes: tuple[RangeCause, ...] = ()  # the largest first

    def to_dict(self) -> dict[str, Any]:
        return {**self.summary_dict(), "layers": as_plain(self.layers)}

    def summary_dict(self) -> dict[str, Any]:
        """Return the JSON document without its layers."""
        document = {"schema": SCHEMA}
        for key, value in vars(self).items():
            if key not in ("layers", "wanted_fps", "detail"):
                document[key] = as_plain(value)
        if self.wanted_fps:
            return {**document, "wanted_fps": self.wanted_fps, "holds_fps": self.holds(self.wanted_fps)}
        return document

    def rows(self) -> list[Row]:
        rows = []
        for layer in self.layers or ():
            row = {**vars(layer), **overrides_cell(self.overrides)}
            row["nodes"] = ", ".join(layer.nodes)
            row["input_shapes"] = ", ".join(map(shape_text, layer.input_shapes))
            row["output_shape"] = shape_text(layer.output_shape)
            rows.append(row)
        return rows

    def summary_row(self) -> Row:
        """Return the totals, as one row of a study's table."""
        times = asdict(self.latency_ms) if self.latency_ms else {}
        traffic = asdict(self.ddr_bytes) if self.ddr_bytes else {}
        row: Row = {
            "verdict": self.verdict,
            "c7x_ms": times.get("c7x"),
            "invoke_ms": times.get("invoke"),
            "python_ms": times.get("python"),
            "fps": self.fps,
            "ddr_read_bytes": traffic.get("read"),
            "ddr_write_bytes": traffic.get("write"),
            "bound": self.bound,
        }
        for name, use in (self.memory or {}).items():
            row[f"{name}_used_bytes"] = use.used
        return row

    def holds(self, fps: float | None) -> bool:
        """Tell whether the network does not fail, and reaches this frame rate if one is given."""
        return self.verdict != "fails" and (self.fps or 0) >= (fps or 0)

    @property
    def reason(self) -> str:
        """Return the message of the finding that decides the verdict, or nothing if the verdict is `runs`."""
        if self.verdict == "runs":
            return ""
        for finding in self.findings:
            if is_fault(finding) or is_refusal(finding) or SUBGRAPH_LIMIT.matches(finding):
                return finding.message
        return ""
