"""The sentence by which `run` says that `fix` can cure a finding."""

from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding
from c7xsim.fixing.search.budget import hint_budget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.curing import known_cures
from c7xsim.fixing.search.driver import search
from c7xsim.fixing.search.violations import violating_nodes, violations_of
from c7xsim.graph.infer import NodeError
from c7xsim.graph.tails import arithmetic_of, box_decoding
from c7xsim.results.simulation import Build, Result

_IN_DECODING = "It is part of the box decoding, which `c7xsim fix` keeps off the C7x as one tail."
_NO_WEIGHTS = " The cure may need the weights, which this file does not hold."


def hints_for(result: Result, build: Build) -> dict[Finding, str]:
    """Return a sentence for each finding that an exact rewrite removes, from all of its nodes or from some."""
    decoding = box_decoding(build.graph)
    on_arm = frozenset(node.name for node in arithmetic_of(decoding)) if decoding else frozenset()
    budget = hint_budget(on_arm)
    start = SearchCandidate(build.request, known_result=result)
    try:
        best = search(start, budget)
    except (NodeError, InputError):
        best = start

    # A finding that had no cure may be gone only because the search did not plan or time the network.
    treated: set[str] = set()
    for stage in best.lineage()[:-1]:
        treated.update(each.id for each in violations_of(stage.result) if known_cures(stage, budget, each))

    caveat = "" if build.request.network.model.has_weights else _NO_WEIGHTS
    hints = {}
    for finding in violations_of(result):
        cured = _what_is_cured(finding, best.result, on_arm) if finding.id in treated else ""
        if cured:
            hints[finding] = f"`c7xsim fix` can cure {cured} with the same values, and does so where it helps.{caveat}"
        elif finding.nodes and on_arm.issuperset(finding.nodes):
            hints[finding] = _IN_DECODING
    return hints


def _what_is_cured(finding: Finding, after: Result, on_arm: frozenset[str]) -> str:
    if not finding.nodes:
        return "" if any(other.id == finding.id for other in violations_of(after)) else "this"
    count = len(set(finding.nodes) - on_arm - violating_nodes(after))
    if count == len(finding.nodes):
        return "this"
    return f"{count} of these {len(finding.nodes)} nodes" if count else ""
