"""What the simulator has to say about a network, beyond numbers."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Severity = Literal["error", "warning", "note"]
Evidence = Literal["documented", "inferred", "computed", "field_report"]


@dataclass(frozen=True)
class Finding:
    """What is wrong or worth knowing, where, on what evidence, and what to do about it."""

    id: str
    severity: Severity
    evidence: Evidence
    message: str
    fix: str = ""
    source: str = ""
    nodes: tuple[str, ...] = ()
    risk: bool = False  # a warning that makes the verdict `at_risk`


def is_fault(finding: Finding) -> bool:
    """It makes the verdict `fails` or `at_risk`."""
    return finding.severity == "error" or finding.risk


def grouped(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Merge findings that differ only in their nodes, and put the gravest first."""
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
