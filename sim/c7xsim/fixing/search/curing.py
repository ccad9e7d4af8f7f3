"""The search's first aim: remove every error, risk and refusal that can be removed, whatever that does to the time.

One cure often gains nothing while another refusal still cuts the network at the same place. So cures are judged by the
violations that they leave, and pruning later drops those that led nowhere.
"""

from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.diagnostics import checks, summary
from c7xsim.findings.finding import Finding
from c7xsim.findings.heads import BOX_DECODING_QUANTISED
from c7xsim.findings.subgraphs import SUBGRAPH_LIMIT
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import LEAST_GAIN, SearchCandidate
from c7xsim.fixing.search.steps import KeepOnArm
from c7xsim.fixing.search.violations import is_reported, violations_of
from c7xsim.request import Request
from c7xsim.results.fix import ChangeKind
from c7xsim.results.simulation import Result
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.rewrite import Rewrite, Site

FindingKey = tuple[str, tuple[str, ...]]  # a finding's id and nodes, which identify it in another simulation


def cured_one_by_one(
    candidate: SearchCandidate, budget: SearchBudget, ignored: frozenset[FindingKey] = frozenset()
) -> SearchCandidate:
    """Give each violation its best cure, gravest first, until none that is left has a cure."""
    given_up: set[Finding] = set()
    while True:
        skipped = ignored.union(map(_key, given_up))
        waiting = [finding for finding in violations_of(candidate.result) if _key(finding) not in skipped]
        if not waiting:
            return candidate
        cure = _best_cure(candidate, budget, waiting[0])
        if cure is None:
            given_up.add(waiting[0])
            continue
        candidate = cure
        # The node that has just gone may have been all that stood in the way of a change to the whole file.
        given_up = {finding for finding in given_up if finding.nodes}


def cured_at_once(candidate: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Make every known cure together, and compile the network but do not time it.

    New nodes keep the names of those that they replace, so the findings before and after can be compared.
    """
    needs_plan = False
    for _ in range(1 + budget.cure_depth):
        sites = []
        for finding in violations_of(candidate.result):
            cures = known_cures(candidate, budget, finding)
            sites += cures
            if cures and is_reported(finding):
                needs_plan = True
        if not sites:
            break
        request = candidate.request.with_model(apply_sites(candidate.context, sites).model)
        candidate = SearchCandidate(request, parent=candidate, known_result=_untimed_result(request, needs_plan))
    return candidate


def known_cures(candidate: SearchCandidate, budget: SearchBudget, finding: Finding) -> list[Site]:
    """Return the sites at which a rewrite that is listed as a cure for the finding touches it."""
    sites = []
    for rewrite in budget.rewrites:
        if rewrite.is_cure_for(finding):
            sites += _sites_touching(candidate, budget, rewrite, finding)
    return sites


def with_risks_on_arm(candidate: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Keep the nodes at risk off the C7x, unless that breaks the network into more pieces than TIDL offloads."""
    if ChangeKind.RISK_ON_ARM not in budget.option_changes or candidate.result.flow != "osrt":
        return candidate
    risks = [finding for finding in candidate.result.findings if finding.risk and finding.nodes]
    risks = [risk for risk in risks if not BOX_DECODING_QUANTISED.matches(risk)]  # that has a change of its own
    attempt = candidate.then_each(
        KeepOnArm(ChangeKind.RISK_ON_ARM, f"Keep the nodes of the risk {risk.id} on the Arm", risk.nodes)
        for risk in risks
    )
    if attempt is candidate or _has_too_many_subgraphs(attempt.request) or not attempt.beats(candidate):
        return candidate
    # Only a failure that someone has seen is worth giving up the C7x for.
    was_seen = any(map(is_reported, risks))
    return attempt if attempt.result.subgraphs or was_seen else candidate


def _has_too_many_subgraphs(request: Request) -> bool:
    return any(map(SUBGRAPH_LIMIT.matches, _compiler_findings(request)))


def _best_cure(candidate: SearchCandidate, budget: SearchBudget, finding: Finding) -> SearchCandidate | None:
    """Return the cure that leaves the fewest violations, and of those the fastest.

    One that joins no tensor to itself is preferred, where that is free.
    """
    whole = _with_whole_pattern_replaced(candidate, budget, finding)
    if whole and whole.violations < candidate.violations:
        return whole
    attempts = [_attempt(candidate, budget, rewrite, finding) for rewrite in budget.rewrites]
    cures = [attempt for attempt in attempts if attempt and attempt.violations < candidate.violations]
    cures.sort(key=lambda cure: (cure.violations, cure.time_ms))
    as_good = [cure for cure in cures if cure.violations == cures[0].violations]
    plainer = [cure for cure in as_good if len(cure.self_joins) < len(cures[0].self_joins)]
    if plainer and _costs_nothing_sure(plainer[0], cures[0]):
        return plainer[0]
    return cures[0] if cures else None


def _costs_nothing_sure(slower: SearchCandidate, faster: SearchCandidate) -> bool:
    change = slower.change_from(faster)
    if change is None:
        return slower.time_ms <= faster.time_ms * (1 + LEAST_GAIN)
    return change.fraction < LEAST_GAIN or not change.is_sure_loss


def _with_whole_pattern_replaced(
    candidate: SearchCandidate, budget: SearchBudget, finding: Finding
) -> SearchCandidate | None:
    """Replace all of a field report's layers. It stops matching when one goes, but ran only with all gone."""
    if finding.evidence != "field_report":
        return None
    left = set(finding.nodes)
    steps = 0
    for rewrite in budget.rewrites:
        sites = budget.sites(candidate, rewrite) if rewrite.is_cure_for(finding) else []
        sites = [site for site in sites if not left.isdisjoint(site.nodes)]
        if not sites:
            continue
        attempt = candidate.then(replace(budget.rewriting(candidate, rewrite, sites), is_required=True))
        if attempt:
            candidate = attempt
            steps += 1
            left = left.difference(*(site.nodes for site in sites))
    return candidate if steps > 1 else None


def _attempt(
    candidate: SearchCandidate, budget: SearchBudget, rewrite: Rewrite, finding: Finding
) -> SearchCandidate | None:
    is_known_cure = rewrite.is_cure_for(finding)
    # Any rewrite that replaces a refused node may cure it. A risk names ordinary layers, which many rewrites touch.
    if finding.risk and not is_known_cure:
        return None
    sites = _sites_touching(candidate, budget, rewrite, finding)
    if not sites:
        return None
    attempt = candidate.then(budget.rewriting(candidate, rewrite, sites))
    if attempt is None or not budget.cure_depth or not is_known_cure:
        return attempt
    # What the rewrite made may be refused in its turn, and have a cure of its own.
    others = frozenset(_key(other) for other in violations_of(candidate.result) if other is not finding)
    return cured_one_by_one(attempt, replace(budget, cure_depth=budget.cure_depth - 1), others)


def _sites_touching(candidate: SearchCandidate, budget: SearchBudget, rewrite: Rewrite, finding: Finding) -> list[Site]:
    """Return the rewrite's sites at the finding's nodes. A known cure may also change the whole file."""
    nodes = set(finding.nodes) - budget.spared_nodes
    if finding.nodes and not nodes:
        return []
    sites = []
    for site in budget.sites(candidate, rewrite):
        if not nodes.isdisjoint(site.nodes) or (not site.nodes and rewrite.is_cure_for(finding)):
            sites.append(site)
    return sites


def _untimed_result(request: Request, needs_plan: bool) -> Result:
    findings = checks.of_request(request)
    if needs_plan:
        findings += checks.of_build(pipeline.compile_and_plan(request))
    else:
        findings += _compiler_findings(request)
    return summary.of_request(request, findings)


def _compiler_findings(request: Request) -> tuple[Finding, ...]:
    return pipeline.compile_at(request, pipeline.resize(request)).findings


def _key(finding: Finding) -> FindingKey:
    return finding.id, finding.nodes
