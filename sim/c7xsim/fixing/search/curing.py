"""The search's first aim: remove every error, risk and refusal that can be removed, whatever that does to the time.

One cure often gains nothing while another refusal still cuts the network at the same place. So cures are judged by the
nodes left in trouble, and pruning later drops those that led nowhere.
"""

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.findings.finding import Finding
from c7xsim.fixing.search.budget import RISK_ON_ARM, Scope
from c7xsim.fixing.search.candidate import Candidate, troubles_of
from c7xsim.fixing.search.steps import KeepOnArm, Rewriting
from c7xsim.transforms.rewrite import Rewrite


class Complaint(Struct, frozen=True):
    """What makes a finding the same one in another simulation."""

    id: str
    nodes: tuple[str, ...]


def cured(candidate: Candidate, scope: Scope, ignored: frozenset[Complaint] = frozenset()) -> Candidate:
    """Take the findings one by one, gravest first, until none that is left has a cure."""
    given_up: set[Complaint] = set()
    while True:
        waiting = [x for x in troubles_of(candidate.result) if _complaint(x) not in ignored.union(given_up)]
        if not waiting:
            return candidate
        cure = _best_cure(candidate, scope, waiting[0])
        if cure is None:
            given_up.add(_complaint(waiting[0]))
            continue
        candidate = cure
        # The node that has just gone may have been all that stood in the way of a change to the whole file.
        given_up = {complaint for complaint in given_up if complaint.nodes}


def _best_cure(candidate: Candidate, scope: Scope, finding: Finding) -> Candidate | None:
    """The one that leaves least trouble, and of those the fastest."""
    whole = _with_whole_pattern_replaced(candidate, scope, finding)
    if whole and whole.trouble < candidate.trouble:
        return whole
    attempts = [_attempt(candidate, scope, rewrite, finding) for rewrite in scope.rewrites]
    cures = [attempt for attempt in attempts if attempt and attempt.trouble < candidate.trouble]
    return min(cures, key=lambda cure: (cure.trouble, cure.time_ms), default=None)


def with_risks_on_arm(candidate: Candidate, scope: Scope) -> Candidate:
    """Keep the nodes at risk off the C7x, unless that breaks the network into more pieces than TIDL offloads."""
    if RISK_ON_ARM not in scope.allowed or candidate.result.flow != "osrt":
        return candidate
    risks = [finding for finding in candidate.result.findings if finding.risk and finding.nodes]
    steps = [KeepOnArm(RISK_ON_ARM, f"Keep the nodes of the risk {risk.id} on the Arm", risk.nodes) for risk in risks]
    attempt = candidate.then_each(steps)
    if attempt.nodes_found("subgraph-limit") or not attempt.beats(candidate):
        return candidate
    # Only a failure that someone has seen is worth giving up the C7x for.
    was_seen = any(risk.evidence == "field_report" for risk in risks)
    return attempt if attempt.result.subgraphs or was_seen else candidate


def _with_whole_pattern_replaced(candidate: Candidate, scope: Scope, finding: Finding) -> Candidate | None:
    """A report about several layers stops matching when one goes, but its network ran only with all of them gone."""
    if finding.evidence != "field_report":
        return None
    left = set(finding.nodes)
    steps = 0
    for rewrite in scope.rewrites:
        sites = scope.sites(candidate, rewrite) if finding.id in rewrite.cures else []
        sites = [site for site in sites if not left.isdisjoint(site.nodes)]
        if not sites:
            continue
        attempt = candidate.then(Rewriting(rewrite, scope.grouped(candidate, sites), is_required=True))
        if attempt:
            candidate = attempt
            steps += 1
            left = left.difference(*(site.nodes for site in sites))
    return candidate if steps > 1 else None


def _attempt(candidate: Candidate, scope: Scope, rewrite: Rewrite, finding: Finding) -> Candidate | None:
    is_known_cure = finding.id in rewrite.cures
    # Any rewrite that replaces a refused node may cure it. A risk names ordinary layers, which many rewrites touch.
    if finding.risk and not is_known_cure:
        return None
    sites = []
    for site in scope.sites(candidate, rewrite):
        if (is_known_cure and not site.nodes) or not set(site.nodes).isdisjoint(finding.nodes):
            sites.append(site)
    if not sites:
        return None
    attempt = candidate.then(Rewriting(rewrite, scope.grouped(candidate, sites)))
    if attempt is None or not scope.further_rewrites or not is_known_cure:
        return attempt
    # What the rewrite made may be refused in its turn, and have a cure of its own.
    others = [other for other in troubles_of(candidate.result) if other is not finding]
    deeper = replace(scope, further_rewrites=scope.further_rewrites - 1)
    return cured(attempt, deeper, frozenset(map(_complaint, others)))


def _complaint(finding: Finding) -> Complaint:
    return Complaint(finding.id, finding.nodes)
