"""A view is what a result shows, in words and tables. The terminal and the page lay out the same view."""

from collections.abc import Collection, Mapping, Sequence
from math import floor
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Finding
from c7xsim.results.answer import overrides_text
from c7xsim.targets.figure import Figure

VERDICT_WORDS = {
    "runs": "Runs",
    "runs_partly_on_arm": "Runs partly on the Arm",
    "at_risk": "At risk",
    "fails": "Fails",
    # Of a workload
    "holds": "Holds",
    "holds_barely": "Holds, without margin",
    "not_held": "Not held",
    # Of a diff with a limit
    "gate_passed": "Passes",
    "gate_failed": "Does not pass",
}
SHORT_VERDICTS = {"runs": "runs", "runs_partly_on_arm": "partly Arm", "at_risk": "at risk", "fails": "fails"}
BOUND_WORDS = {"compute": "compute", "ddr": "DDR", "on_chip": "on-chip", "overhead": "overhead", "arm": "Arm"}
HAND_OVER = "hand-over"  # the time of a call that is in no layer
MEMORY_WORDS = {
    "l2": "L2",
    "l3": "L3",
    "ddr_persistent": "DDR persistent",
    "ddr_scratch": "DDR scratch",
    "ddr_shared": "DDR shared",
    "ddr_nc_persistent": "DDR NC persistent",
    "ddr_nc_scratch": "DDR NC scratch",
}


class Tile(Struct, frozen=True):
    """A tile shows one headline figure."""

    label: str
    value: str
    note: str = ""


class Gauge(Struct, frozen=True):
    """A gauge shows how much of a capacity is used."""

    label: str
    text: str
    share: float
    alarming: bool


class Table(Struct, frozen=True):
    """A heading that starts with ">" is a column of numbers, and one that starts with "~" may wrap or be cut."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    wraps: bool = True  # else a long cell is cut at its start, since names differ at their ends
    alarming_rows: Collection[int] = ()  # shown in red
    alarming_cells: Collection[tuple[int, int]] = ()  # by row and column; shown in red on the page
    chosen_rows: Collection[int] = ()  # the answer, shown in bold
    first: bool = False  # it is the answer, so it goes above the rest
    most_rows: int | None = None  # outside the page, which scrolls

    @staticmethod
    def of_columns(title: str, columns: Mapping[str, Sequence[str]], caption: str = "", **marks: Any) -> "Table":
        """Return the table that has these cells under each heading."""
        return Table(title, list(columns), list(zip(*columns.values(), strict=True)), caption, **marks)

    def shortened(self) -> "Table":
        """Return the table cut to `most_rows`, with a caption that says so."""
        if self.most_rows is None or len(self.rows) <= self.most_rows:
            return self
        count = f"These are the first {self.most_rows} of {len(self.rows)} rows"
        caption = f"{self.caption} {count}; {Option('out')} writes them all."
        return replace(self, rows=self.rows[: self.most_rows], caption=caption.strip())


class NextStep(Struct, frozen=True):
    """This ends a report: what to do now, and the commands that do it."""

    words: str
    commands: Sequence[str] = ()  # whole shell lines, which the terminal never wraps

    @staticmethod
    def of(words: str, *commands: str | None) -> "NextStep":
        """Return the step without the commands that could not be written out, as for a model in memory."""
        return NextStep(words, [command for command in commands if command])


class View(Struct, frozen=True):
    """In a summary, note or caption, backticks mark code, and the page offers to copy a c7xsim command."""

    title: str
    verdict: str = ""
    tiles: Sequence[Tile] = ()
    gauges: Sequence[Gauge] = ()
    findings: Sequence[Finding] = ()
    tables: Sequence[Table] = ()
    notes: Sequence[str] = ()
    settings: Sequence[tuple[str, str]] = ()  # enough to repeat the result; only the page shows them
    summary: str = ""  # a sentence under the title
    gauges_title: str = "Memory"
    next_step: NextStep | None = None


def grade_of(finding: Finding) -> str:
    """Return the finding's severity, but call a warning that puts the network at risk a risk."""
    return "risk" if finding.risk else finding.severity


def evidence_of(finding: Finding) -> str:
    """Say what kind of evidence the finding rests on, with its source if it has one."""
    kind = finding.evidence.replace("_", " ")
    return f"{kind}: {finding.source}" if finding.source else kind


def sentences(*parts: str) -> str:
    """Join the sentences that are not empty."""
    return " ".join(filter(None, parts))


def with_overrides(name: str, overrides: Mapping[str, float]) -> str:
    """Add any changed figures to a device's name, so that it cannot pass for the stock one."""
    return f"{name} with {overrides_text(overrides)}" if overrides else name


def figure_settings(figures: Mapping[str, Figure]) -> list[tuple[str, str]]:
    """List a device's figures for a page's settings, each with its status and source."""
    return [(key, f"{figure.value:g} ({figure.status}: {figure.source})") for key, figure in figures.items()]


def ms(value: float | None) -> str:
    """Write milliseconds to about three significant figures."""
    if value is None:
        return "-"
    if value < 1:
        return f"{value:.3f}"
    return f"{value:.2f}" if value < 100 else f"{value:.0f}"


def db_text(snr_db: float) -> str:
    """Round down, so that a figure under a threshold never reads as reaching it."""
    return f"{floor(round(snr_db * 10, 6)) / 10:.1f}"


def rate(fps: float | None) -> str:
    """Write frames a second to about three significant figures."""
    if fps is None:
        return "-"
    return f"{fps:.2f}" if fps < 10 else f"{fps:.1f}"


def signed(share: float | None) -> str:
    """Write a fraction as a percentage with its sign."""
    return "-" if share is None else f"{share:+z.1%}"
