"""A network and its options part way through the search, and how two of them are ranked."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import inf

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.diagnostics import summary
from c7xsim.findings.subgraphs import DENIED
from c7xsim.fixing.search.steps import Step, context_of
from c7xsim.fixing.search.violations import ViolationCount
from c7xsim.graph.infer import NodeError
from c7xsim.request import Request
from c7xsim.results.fix import Change, ChangeKind
from c7xsim.results.simulation import Result, verdict_rank
from c7xsim.targets.options import Options
from c7xsim.transforms.rewrite import Context, Rewrite, Site
from c7xsim.uncertainty.change import TimeChange, change_between

LEAST_GAIN = 0.005  # as a share of the time; a change that gains less is not worth a different model
LEAST_SITE_GAIN = 0.0005  # the same, for one group of a change's sites
_ROUNDING_MS = 1e-9


@dataclass(frozen=True, eq=False)
class SearchCandidate:
    """A request and the changes that led to it. It is simulated only when its result is first needed."""

    request: Request
    changes: tuple[Change, ...] = ()
    parent: "SearchCandidate | None" = None
    step: Step | None = None  # the step that made it from its parent; none if that may not be undone
    origins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the original's nodes, by new node
    known_result: Result | None = None  # given by a caller who has it already
    _sites: dict[str, list[Site]] = field(default_factory=dict, init=False)

    @cached_property
    def result(self) -> Result:
        """Return the verdict, the findings and the time. Most candidates are only ranked, so it explains nothing."""
        return self.known_result or pipeline.judge(self.request)

    @cached_property
    def violations(self) -> ViolationCount:
        return ViolationCount.of(self.result)

    @cached_property
    def time_ms(self) -> float:
        """Return the time of a call. A network that TIDL-RT refuses is timed with the refused layers on the Arm."""
        result = self.result
        if result.latency_ms is None and result.flow == "tidlrt":
            result = pipeline.judge(self.request.changed(Options(flow="osrt")))
        return result.latency_ms.invoke if result.latency_ms else inf

    @cached_property
    def context(self) -> Context:
        return context_of(self.request)

    def sites_of(self, rewrite: Rewrite) -> list[Site]:
        """Return all the sites of a rewrite. They are cached, because every finding asks for them."""
        if rewrite.id not in self._sites:
            self._sites[rewrite.id] = rewrite.sites(self.context)
        return self._sites[rewrite.id]

    @cached_property
    def denied_nodes(self) -> set[str]:
        """Return the nodes that a deny list or an allow list keeps on the Arm."""
        if not (self.request.options.deny or self.request.options.allow):
            return set()  # without a simulation
        return {name for finding in self.result.findings if DENIED.matches(finding) for name in finding.nodes}

    def cycles_of(self, nodes: set[str]) -> int:
        """Return the cycles of the layers that hold any of these nodes, or 0 if the network cannot be timed."""
        detail = self.result.detail
        if not (detail and detail.plan and detail.timeline):
            return 0
        cycles = 0.0
        for step, entries in detail.timeline.by_step().items():
            if not nodes.isdisjoint(detail.plan.steps[step].layer.nodes):
                cycles += sum(entry.cycles for entry in entries)
        return round(cycles)

    @property
    def self_joins(self) -> list[str]:
        """Return the Concats that join a tensor to itself, which one user's TIDL could not sort."""
        concats = [node for node in self.request.network.model.nodes if node.op == "Concat"]
        return [node.name for node in concats if len(set(node.inputs)) < len(node.inputs)]

    @property
    def keeps_result(self) -> bool:
        """Tell whether it computes what the original does, with no retraining."""
        return all(change.keeps_result for change in self.changes)

    def has_change(self, kind: ChangeKind) -> bool:
        return any(change.kind is kind for change in self.changes)

    def lineage(self) -> list["SearchCandidate"]:
        """Return the candidates from the search's first to this one."""
        line = [self]
        while line[-1].parent:
            line.append(line[-1].parent)
        return line[::-1]

    def steps_back(self) -> Iterator[tuple["SearchCandidate", Step]]:
        """Yield each step that may be undone, latest first, with the candidate that it was made on."""
        stage = self
        while stage.parent and stage.step:
            yield stage.parent, stage.step
            stage = stage.parent

    def then(self, step: Step) -> "SearchCandidate | None":
        """Return the candidate after a step, or None if the step does not apply or breaks the network."""
        try:
            outcome = step.applied_to(self)
        except (NodeError, InputError):
            return None
        if outcome is None:
            return None
        change = replace(outcome.change, nodes=self._original_names(outcome.change.nodes))
        origins = {name: self._original_names(sources) for name, sources in outcome.sources.items()}
        return SearchCandidate(outcome.request, (*self.changes, change), self, step, {**self.origins, **origins})

    def then_each(self, steps: Iterable[Step]) -> "SearchCandidate":
        """Return the candidate after those of the steps that apply."""
        candidate = self
        for step in steps:
            candidate = candidate.then(step) or candidate
        return candidate

    def beats(self, other: "SearchCandidate", least_gain: float = LEAST_GAIN) -> bool:
        """Compare by verdict, then by errors, then by time. One risk fewer wins if it costs no time.

        Unless it cures a refusal, a gain in time counts only if it holds throughout the comparison's likely range.
        """
        if self._standing != other._standing:
            return self._standing < other._standing
        if self._risks != other._risks:
            return self._risks < other._risks and self.time_ms <= other.time_ms + _ROUNDING_MS
        if self.time_ms >= other.time_ms * (1 - least_gain):
            return False
        if self.violations < other.violations:
            return True
        change = self.change_from(other)
        return change is None or change.is_sure_gain

    def has_worse_verdict_than(self, other: "SearchCandidate") -> bool:
        return verdict_rank(self.result.verdict) > verdict_rank(other.result.verdict)

    def change_from(self, other: "SearchCandidate") -> TimeChange | None:
        """Return the change in time from the other to this one, with its range, or None unless both were timed."""
        if not (self.result.latency_ms and other.result.latency_ms):
            return None
        return change_between(other._explained, self._explained)

    @cached_property
    def _explained(self) -> Result:
        return summary.explained(self.result)

    def _original_names(self, nodes: Iterable[str]) -> tuple[str, ...]:
        names: list[str] = []
        for name in nodes:
            names += self.origins.get(name, (name,))
        return tuple(dict.fromkeys(names))

    @property
    def _standing(self) -> tuple[int, int]:
        return verdict_rank(self.result.verdict), self.violations.failing

    @property
    def _risks(self) -> int:
        return len({finding.id for finding in self.result.findings if finding.risk})
