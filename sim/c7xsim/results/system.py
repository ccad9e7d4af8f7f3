"""The result of `system`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from c7xsim.base.units import listed, shape_text
from c7xsim.base.values import Size
from c7xsim.findings.finding import Finding
from c7xsim.results.answer import SCHEMA, Answer, Row, as_plain, overrides_cell
from c7xsim.targets.figure import Figure
from c7xsim.targets.options import Options

NOTE = "No board measurement covers several networks sharing a chip, or more than one camera."
NEARLY_FULL = 0.9  # A resource or heap that is fuller leaves too little margin.
_ONLY_FOR_REPORTS = ("calls_ms", "drops_ms", "device_figures", "workload_file", "options")


@dataclass(frozen=True)
class StreamResult:
    """One network of a product. Latencies run from a frame's arrival at its camera, in the worst phase."""

    name: str
    core: int  # its first core
    priority: int
    verdict: str  # of the network alone, as `check` gives it
    wanted_fps: float
    fps: float
    alone_ms: float
    mean_ms: float | None  # None if no frame finished
    p99_ms: float | None
    dropped: int
    preemptions: int
    model: str = ""
    size: Size | None = None
    bits: int = 8
    cores: int = 1
    camera: str | None = None  # that of its first stage; several are joined by commas
    keeps_up: bool = True  # whether it keeps its rate for ever, whatever a short run shows
    latency_range_ms: tuple[float, float] | None = None  # the range of the mean latency
    worst_ms: float | None = None  # the longest latency of any frame, with `per_frame` at its most
    deadline_ms: float | None = None
    meets_deadline: bool = True
    after: str | None = None
    per_frame: tuple[int, int] | None = None
    largest_crowd: int | None = None  # the largest `per_frame` at which the product holds and fits
    arm_ms: float = 0
    alternative: int = 0  # 0 as written, else its place in the list of alternatives, from 1
    risks: tuple[Finding, ...] = ()
    check_command: str | None = None  # None for a model in memory

    def to_dict(self) -> dict[str, Any]:
        """Return the network's entry in the JSON."""
        entry: dict[str, Any] = as_plain(self)
        entry["latency_ms"] = {"mean": entry.pop("mean_ms"), "p99": entry.pop("p99_ms"), "worst": entry.pop("worst_ms")}
        return entry

    def row(self) -> Row:
        """Return the network's row in the table."""
        row: Row = {}
        for name, value in vars(self).items():
            if name == "latency_range_ms":
                row["low_ms"], row["high_ms"] = value or (None, None)
            else:
                row[name] = value
        row["size"] = shape_text(self.size) if self.size else None
        row["per_frame"] = " to ".join(map(str, self.per_frame)) if self.per_frame else None
        row["risks"] = ", ".join(risk.id for risk in self.risks)
        return row


@dataclass(frozen=True)
class CameraResult:
    """One camera of a product."""

    name: str
    size: Size
    fps: float
    format: str
    record: str | None
    dropped: int
    keeps_up: bool


@dataclass(frozen=True)
class ResourceLoad:
    """A product's demand on a resource, as a share of its capacity. It may be above 1."""

    name: str  # "core 0" and so on, ddr, isp, scaler, codec, encoder, jpeg_encoder or arm
    load: float
    load_at_worst: float  # with every network at the slow end of its range
    capacity_status: str  # documented, derived, fitted, assumed or given

    @property
    def kind(self) -> str:
        """The resource's name, but `c7x` for every core."""
        return "c7x" if self.name.startswith("core ") else self.name

    @property
    def margin(self) -> float:
        """The share of the capacity that is spare. It is negative if the resource is overloaded."""
        return round(1 - self.load, 4)


@dataclass(frozen=True)
class HeapUse:
    """A heap, with all the networks loaded. Sizes are in bytes."""

    heap: str
    core: int | None  # None for the region that the whole chip shares
    used: int
    capacity: int

    @property
    def share(self) -> float:
        """The share of the heap that is used. It is above 1 if the heap overflows."""
        return self.used / max(1, self.capacity)

    @property
    def overflows(self) -> bool:
        return self.used > self.capacity

    @property
    def words(self) -> str:
        """The heap's name in a sentence."""
        name = self.heap.removeprefix("ddr_").replace("nc_", "non-cacheable ")
        return f"the {name} heap" if self.core is None else f"the {name} heap of core {self.core}"


@dataclass(frozen=True, repr=False)
class SystemResult(Answer):
    """A product on one chip."""

    device: str
    sdk: str
    duration_s: float
    networks: tuple[StreamResult, ...]
    core_load: tuple[float, ...]  # the share of the run for which each core was busy
    ddr_gb_s: float  # of the whole chip
    background_ddr_gb_s: float
    ddr_load: float  # `ddr_gb_s` over what DDR can sustain, at most 1
    heaps: tuple[HeapUse, ...]
    # For each network, the arrival, start and end of each call.
    calls_ms: tuple[tuple[tuple[float, float, float], ...], ...] = field(default=(), compare=False)
    holds: bool = False  # every rate can be kept up for ever, and every deadline is met
    holds_at_worst: bool = False  # also with every network at the slow end of its range
    limit: str = ""  # why it does not hold, or what would give out first
    limit_at_worst: str = ""
    block_load: Mapping[str, float] = field(default_factory=dict, hash=False)
    resources: tuple[ResourceLoad, ...] = ()
    ddr_traffic_gb_s: Mapping[str, float] = field(default_factory=dict, hash=False)  # by master
    cameras: tuple[CameraResult, ...] = ()
    better_placement: Mapping[str, int] | None = field(default=None, hash=False)  # cores that would hold and fit
    overrides: Mapping[str, float] = field(default_factory=dict, hash=False)
    assumptions: tuple[str, ...] = ()  # what had to be assumed in reading the workload
    drops_ms: tuple[tuple[float, ...], ...] = field(default=(), compare=False)  # when each dropped call arrived
    device_figures: Mapping[str, Figure] = field(default_factory=dict, compare=False)
    phases: int = 0  # the number of seeded starts of the streams that were tried
    peak_load: float | None = None  # the highest load of any resource, or of a network on its own time
    ddr_capacity_bytes: Mapping[str, int] = field(default_factory=dict, hash=False)  # by part
    obstacles: tuple[str, ...] = ()  # what the chip cannot do at any load
    # A report writes its next command from these. There is no file for a dictionary, or if it has other cores.
    workload_file: str = field(default="", compare=False)
    options: Options = field(default=Options(), compare=False)

    @property
    def margin(self) -> float | None:
        """The share that is spare of whatever is tightest: a resource, a heap or a deadline.

        Deadlines count only while the rates are kept, since a backlog's latency follows the length of the run.
        """
        if self.peak_load is None:
            return None
        # An overloaded resource is what `limit` names, though a network that uses it may be further behind.
        overloads = [resource.load for resource in self.resources if resource.load > 1]
        shares = [max(overloads, default=self.peak_load), *(heap.share for heap in self.heaps)]
        for network in self.networks:
            if network.worst_ms and network.deadline_ms and network.keeps_up and self.peak_load <= 1:
                shares.append(network.worst_ms / network.deadline_ms)
        return round(1 - max(shares), 4)

    @property
    def worst_ms(self) -> float | None:
        """The longest latency of any frame of any network."""
        return max((network.worst_ms for network in self.networks if network.worst_ms), default=None)

    @property
    def why_barely(self) -> str:
        """Sentences on why a product that holds and fits does so without margin, or an empty string."""
        if not self.will_do:
            return ""
        sentences = []
        if not self.holds_at_worst:
            clause = as_clause(self.limit_at_worst)
            sentences.append(f"It fails if the networks are at the slow end of their ranges: {clause}")
        if any(heap.share > NEARLY_FULL for heap in self.heaps):
            sentences.append("A heap is over 90% full, and what TIDL puts in its heaps is only partly known.")
        if any(each.load > NEARLY_FULL and each.capacity_status == "assumed" for each in self.resources):
            sentences.append("A resource is over 90% loaded, and its capacity is only assumed.")
        return " ".join(sentences)

    @property
    def ddr_needed_bytes(self) -> int:
        """The DDR that the networks and frame buffers need. Linux and the application come on top."""
        return sum(self.ddr_capacity_bytes.values()) - self.ddr_capacity_bytes.get("unused_heaps", 0)

    @property
    def fits(self) -> bool:
        """Whether the heaps hold all the networks at once."""
        return not any(heap.overflows for heap in self.heaps)

    @property
    def will_do(self) -> bool:
        """Whether the product holds, and fits the heaps."""
        return self.holds and self.fits

    @property
    def advice(self) -> str:
        """A sentence that gives `better_placement`, or an empty string if there is none."""
        if not self.better_placement:
            return ""
        moved: dict[int, list[str]] = {}
        for network in self.networks:
            if self.better_placement[network.name] != network.core:
                moved.setdefault(self.better_placement[network.name], []).append(network.name)
        moves = "; ".join(f"{', '.join(names)} on core {core}" for core, names in sorted(moved.items()))
        return f"Another placement would hold: {moves}. `core: auto` finds it."

    @property
    def risk(self) -> str:
        """Sentences on the networks that may fail on the board, with the first risk and its cure. It may be empty."""
        names = [network.name for network in self.networks if network.verdict == "at_risk"]
        if not names:
            return ""
        risks = [f"{risk.message} {risk.fix}" for network in self.networks for risk in network.risks]
        return " ".join([f"At risk of failing on the board: {listed(names)}.", *risks[:1]]).strip()

    def to_dict(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key not in _ONLY_FOR_REPORTS}
        return {
            "schema": SCHEMA,
            **own,
            "networks": [network.to_dict() for network in self.networks],
            "core_load": list(self.core_load),
            "heaps": as_plain(self.heaps),
            "resources": [{**as_plain(resource), "margin": resource.margin} for resource in self.resources],
            "cameras": as_plain(self.cameras),
            "assumptions": list(self.assumptions),
            "obstacles": list(self.obstacles),
            "fits": self.fits,
            "margin": self.margin,
            "why_barely": self.why_barely,
            "risk": self.risk,
            "ddr_needed_bytes": self.ddr_needed_bytes,
            "advice": self.advice,
            "note": NOTE,
        }

    def rows(self) -> list[Row]:
        return [network.row() | overrides_cell(self.overrides) for network in self.networks]


def as_clause(sentence: str) -> str:
    """Let a sentence follow a colon. A word in capitals, such as DDR, keeps them."""
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]
