"""A finding, the kinds that findings are made from, and the catalogue of those kinds."""

import pkgutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Literal

from msgspec import Struct, structs

Severity = Literal["error", "warning", "note"]
Evidence = Literal["documented", "inferred", "computed", "field_report"]


@dataclass(frozen=True)
class Finding:
    """A finding says what is wrong or worth knowing, at which nodes, on what evidence, and what to do about it."""

    id: str
    severity: Severity
    evidence: Evidence
    message: str
    fix: str = ""
    source: str = ""
    nodes: tuple[str, ...] = ()
    risk: bool = False  # a warning that makes the verdict `at_risk`


def is_fault(finding: Finding) -> bool:
    """Tell whether the finding makes the verdict `fails` or `at_risk`."""
    return finding.severity == "error" or finding.risk


def grouped(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Merge findings that differ only in their nodes, and put the most severe first."""
    nodes_of: dict[Finding, list[str]] = {}
    for finding in findings:
        nodes_of.setdefault(replace(finding, nodes=()), []).extend(finding.nodes)
    merged = []
    for finding, nodes in nodes_of.items():
        merged.append(replace(finding, nodes=tuple(dict.fromkeys(nodes))))
    return tuple(sorted(merged, key=_rank))


def _rank(finding: Finding) -> int:
    if finding.severity == "error":
        return 0
    if finding.risk:
        return 1
    return 2 if finding.severity == "warning" else 3


class Kind(Struct, frozen=True):
    """A kind of finding. `message` and `fix` are format strings, which the check that raises it fills in."""

    id: str
    severity: Severity
    evidence: Evidence
    meaning: str  # one line, for the docs
    message: str
    fix: str
    source: str = ""  # empty where c7xsim's own computation is the only evidence
    risk: bool = False  # a warning that makes the verdict `at_risk`
    may_be_error: bool = False  # the check may raise it as an error, with `as_error`

    def raised(self, nodes: Iterable[str] = (), /, **values: object) -> Finding:
        """Return a finding of this kind about the nodes, with `values` filled into its sentences."""
        message = self.message.format(**values)
        fix = self.fix.format(**values)
        return Finding(self.id, self.severity, self.evidence, message, fix, self.source, tuple(nodes), self.risk)

    def matches(self, finding: Finding) -> bool:
        """Tell whether the finding is of this kind."""
        return finding.id == self.id

    def as_error(self, is_error: bool) -> "Kind":
        """Return this kind as an error if `is_error`, for a case that certainly stops the network."""
        assert self.may_be_error
        return structs.replace(self, severity="error", risk=False) if is_error else self


def catalogue() -> list[Kind]:
    """Return every kind that a module of this package defines, sorted by id.

    Operator rules and field reports carry their own ids, and are not included.
    """
    names = [module.name for module in pkgutil.iter_modules(import_module(__package__).__path__)]
    modules = [import_module(f"{__package__}.{name}") for name in names]
    kinds = {value for module in modules for value in vars(module).values() if isinstance(value, Kind)}
    return sorted(kinds, key=lambda kind: kind.id)
