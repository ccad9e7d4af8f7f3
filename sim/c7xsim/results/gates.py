"""What a gate makes of a result: the verdict that it judges by, and the risks that no choice avoids."""

from collections.abc import Iterable

from c7xsim.findings.finding import Finding
from c7xsim.findings.subgraphs import DENIED
from c7xsim.results.simulation import Result, Verdict


def gate_verdict(result: Result, allow_arm: bool) -> Verdict:
    """Return the verdict. With `allow_arm`, nodes that a deny list put on the Arm do not count against it."""
    if not allow_arm or result.verdict != "runs_partly_on_arm":
        return result.verdict
    denied: set[str] = set()
    for finding in filter(DENIED.matches, result.findings):
        denied.update(finding.nodes)
    on_arm = [layer for layer in result.layers or () if layer.unit == "arm"]
    if denied and all(denied.issuperset(layer.nodes) for layer in on_arm):
        return "runs"
    return result.verdict


def passes_strictly(result: Result, fps: float | None, allow_arm: bool) -> bool:
    """Tell whether the network runs on the C7x with no risk, and reaches this frame rate if one is given."""
    return gate_verdict(result, allow_arm) == "runs" and result.holds(fps)


def risks_of(result: Result) -> dict[str, Finding]:
    """Return the findings that put the network at risk, by id."""
    return {finding.id: finding for finding in result.findings if finding.risk}


def standing_risks(results: Iterable[Result]) -> tuple[Finding, ...]:
    """Return the risks that all the results share, leaving out results that fail. They are worded as in the first."""
    risks = [risks_of(result) for result in results if result.verdict != "fails"]
    if not risks:
        return ()
    return tuple(finding for name, finding in risks[0].items() if all(name in others for others in risks))
