"""The findings that keep a network from the verdict `runs`, which the search sets out to cure."""

from typing import NamedTuple

from c7xsim.compiler.support import is_refusal
from c7xsim.diagnostics.field_reports import REPORTS
from c7xsim.findings.finding import Finding, is_fault
from c7xsim.results.simulation import Result


def violations_of(result: Result) -> list[Finding]:
    """Return the errors, risks and refusals that keep a network from the verdict `runs`, gravest first."""
    violations = []
    for finding in result.findings:
        if is_fault(finding) or is_refusal(finding):
            violations.append(finding)
    return violations


def is_reported(finding: Finding) -> bool:
    """Tell whether a finding is a fault that a user has reported, or that TI's release notes list."""
    return any(report.matches(finding) for report in REPORTS)


def violating_nodes(result: Result) -> set[str]:
    """Return the nodes that any violation names."""
    return {name for finding in violations_of(result) for name in finding.nodes}


class ViolationCount(NamedTuple):
    """The numbers of nodes that violations name. Two counts are compared by their gravest difference."""

    failing: int
    at_risk: int
    refused: int

    @staticmethod
    def of(result: Result) -> "ViolationCount":
        """Count a result's violations. One that is about the whole file counts as one node."""
        failing = at_risk = refused = 0
        for finding in violations_of(result):
            count = len(finding.nodes) or 1
            if finding.severity == "error":
                failing += count
            elif finding.risk:
                at_risk += count
            else:
                refused += count
        return ViolationCount(failing, at_risk, refused)
