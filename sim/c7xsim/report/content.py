"""What a result shows, in words and tables. The terminal and the page lay out the same view."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from c7xsim.findings.finding import Finding

VERDICT_WORDS = {"runs": "Runs", "runs_partly_on_arm": "Runs partly on the Arm", "at_risk": "At risk", "fails": "Fails"}
BOUND_WORDS = {"compute": "compute", "ddr": "DDR", "on_chip": "on-chip", "overhead": "overhead", "arm": "Arm"}
EVIDENCE_WORDS = {
    "documented": "documented",
    "inferred": "inferred",
    "computed": "computed",
    "field_report": "field report",
}
MEMORY_WORDS = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "DDR persistent",
    "ddr_scratch": "DDR scratch",
    "ddr_shared": "DDR shared",
    "ddr_nc_persistent": "DDR NC persistent",
    "ddr_nc_scratch": "DDR NC scratch",
}


class Tile(NamedTuple):
    label: str
    value: str
    note: str = ""


class Gauge(NamedTuple):
    label: str
    text: str
    share: float
    alarming: bool


@dataclass(frozen=True)
class Table:
    """A heading that starts with ">" is a column of numbers, and one that starts with "~" may wrap or be cut."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    wraps: bool = True  # else a long cell is cut at its start, since names differ at their ends
    of_layers: bool = False  # row N is layer N


@dataclass(frozen=True)
class View:
    title: str
    verdict: str = ""
    tiles: Sequence[Tile] = ()
    gauges: Sequence[Gauge] = ()
    findings: Sequence[Finding] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    settings: Sequence[tuple[str, str]] = ()  # enough to repeat the result; only the page shows them


def ms(value: float | None) -> str:
    return "-" if value is None else f"{value:.{3 if value < 1 else 2 if value < 100 else 0}f}"


def rate(fps: float | None) -> str:
    return "-" if fps is None else f"{fps:.{2 if fps < 10 else 1}f}"


def signed(share: float | None) -> str:
    return "-" if share is None else f"{share:+.1%}"
