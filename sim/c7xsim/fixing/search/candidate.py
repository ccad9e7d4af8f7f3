"""A network and its options part way through the search, and how two of them are ranked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf
from typing import NamedTuple

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding, is_fault
from c7xsim.fixing.search.steps import Step, context_of
from c7xsim.graph.infer import NodeError
from c7xsim.request import Request
from c7xsim.results.fix import Change
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options
from c7xsim.transforms.rewrite import Context, Rewrite, Site

VERDICTS = ("runs", "runs_partly_on_arm", "at_risk", "fails")  # best first
LEAST_GAIN = 0.005  # of the time; a change that gains less is not worth a different model
_ROUNDING = 1e-9


class Trouble(NamedTuple):
    """Nodes that stand between a network and the verdict `runs`. Compared gravest first."""

    failing: int
    at_risk: int
    refused: int


def troubles_of(result: Result) -> list[Finding]:
    """The findings that a cure would remove, gravest first."""
    troubles = []
    for finding in result.findings:
        # Nodes past the subgraph limit are on the Arm through no fault of their own.
        is_refusal = finding.severity == "warning" and finding.nodes and finding.id != "subgraph-limit"
        if is_fault(finding) or is_refusal:
            troubles.append(finding)
    return troubles


def trouble_of(result: Result) -> Trouble:
    """A finding about the whole file counts as one node."""
    failing = at_risk = refused = 0
    for finding in troubles_of(result):
        count = len(finding.nodes) or 1
        if finding.severity == "error":
            failing += count
        elif finding.risk:
            at_risk += count
        else:
            refused += count
    return Trouble(failing, at_risk, refused)


@dataclass(frozen=True, eq=False)
class Candidate:
    """It is simulated when first asked about, so that a list of steps can be made again for one simulation."""

    request: Request
    changes: tuple[Change, ...] = ()
    parent: "Candidate | None" = None
    step: Step | None = None  # what made it of its parent
    origins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the original's nodes, by new node
    simulated: Result | None = None  # the request's result, if the caller has it
    _sites: dict[str, list[Site]] = field(default_factory=dict, init=False)

    @cached_property
    def result(self) -> Result:
        return self.simulated or pipeline.simulate(self.request)

    @cached_property
    def trouble(self) -> Trouble:
        return trouble_of(self.result)

    @cached_property
    def time_ms(self) -> float:
        """Of a call. A network that the import tool refuses is timed with the refused layers on the Arm."""
        result = self.result
        if result.latency_ms is None and result.flow == "tidlrt":
            result = pipeline.simulate(self.request.changed(Options(flow="osrt")))
        return result.latency_ms.invoke if result.latency_ms else inf

    @cached_property
    def context(self) -> Context:
        return context_of(self.request)

    def sites_of(self, rewrite: Rewrite) -> list[Site]:
        """Each finding asks for them again, so they are kept."""
        if rewrite.id not in self._sites:
            self._sites[rewrite.id] = rewrite.sites(self.context)
        return self._sites[rewrite.id]

    def nodes_found(self, finding_id: str) -> set[str]:
        """The nodes that findings of this id are about."""
        return {name for finding in self.result.findings if finding.id == finding_id for name in finding.nodes}

    def lineage(self) -> list["Candidate"]:
        """From the search's first candidate to this one."""
        line = [self]
        while line[-1].parent:
            line.append(line[-1].parent)
        return line[::-1]

    def then(self, step: Step) -> "Candidate | None":
        """None if the step does not apply here, or the rest of the network does not take it."""
        try:
            outcome = step.applied_to(self.request)
        except (NodeError, InputError):
            return None
        if outcome is None:
            return None
        change = replace(outcome.change, nodes=self.in_original(outcome.change.nodes))
        origins = {name: self.in_original(sources) for name, sources in outcome.sources.items()}
        return Candidate(outcome.request, (*self.changes, change), self, step, {**self.origins, **origins})

    def then_each(self, steps: Iterable[Step]) -> "Candidate":
        """After those of the steps that apply."""
        candidate = self
        for step in steps:
            candidate = candidate.then(step) or candidate
        return candidate

    def in_original(self, nodes: Iterable[str]) -> tuple[str, ...]:
        """What the user's own model calls these nodes."""
        names: list[str] = []
        for name in nodes:
            names += self.origins.get(name, (name,))
        return tuple(dict.fromkeys(names))

    def beats(self, other: "Candidate", least_gain: float = LEAST_GAIN) -> bool:
        """By verdict, then by errors, then by time. One risk fewer counts if it costs no time."""
        if self._standing != other._standing:
            return self._standing < other._standing
        if self._risks != other._risks:
            return self._risks < other._risks and self.time_ms <= other.time_ms + _ROUNDING
        return self.time_ms < other.time_ms * (1 - least_gain)

    @property
    def _standing(self) -> tuple[int, int]:
        return VERDICTS.index(self.result.verdict), self.trouble.failing

    @property
    def _risks(self) -> int:
        return len({finding.id for finding in self.result.findings if finding.risk})
