"""The search's second aim: the shortest time, at a verdict that is no worse."""

from collections.abc import Iterator

from c7xsim.findings.finding import Finding
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import LEAST_SITE_GAIN, SearchCandidate
from c7xsim.fixing.search.steps import KeepOnArm, Rewriting, Setting, SiteGroup, tensors_at_16_bits
from c7xsim.fixing.search.violations import is_reported
from c7xsim.results.fix import ChangeKind
from c7xsim.targets.options import CONVERT_BOTH_WAYS, RUNNERS_SUBGRAPH_NODES, Options
from c7xsim.transforms.rewrite import Rewrite, Site


def with_best_sites(
    candidate: SearchCandidate, budget: SearchBudget, rewrite: Rewrite, tried: set[tuple[str, str]]
) -> SearchCandidate:
    """Try the rewrite at all its sites, and then at the groups whose own layers gained. The sites join `tried`."""
    sites = _untried_sites(candidate, budget, rewrite, tried)
    if not sites:
        return candidate
    tried.update((rewrite.id, site.name) for site in sites)

    groups = budget.rewriting(candidate, rewrite, sites).groups
    everywhere = candidate.then(Rewriting(rewrite, groups))
    if everywhere is None or _has_new_faults(everywhere, candidate) or _hides_a_report(everywhere, candidate, rewrite):
        return _group_by_group(candidate, rewrite, groups)
    best = everywhere if _is_better(everywhere, candidate, rewrite) else candidate
    gaining = tuple(group for group in groups if _gains_locally(candidate, everywhere, sites, group))
    fewer = candidate.then(Rewriting(rewrite, gaining)) if gaining != groups else None
    if fewer and _is_better(fewer, candidate, rewrite) and not best.beats(fewer, LEAST_SITE_GAIN):
        return fewer
    return best


def _group_by_group(candidate: SearchCandidate, rewrite: Rewrite, groups: tuple[SiteGroup, ...]) -> SearchCandidate:
    """Add one group at a time, for a rewrite that cannot be made everywhere at once."""
    best = candidate
    chosen: tuple[SiteGroup, ...] = ()
    for group in groups:
        attempt = candidate.then(Rewriting(rewrite, (*chosen, group)))
        if attempt and _is_better(attempt, best, rewrite):
            best, chosen = attempt, (*chosen, group)
    return best


def _gains_locally(before: SearchCandidate, after: SearchCandidate, sites: list[Site], group: SiteGroup) -> bool:
    """Tell whether a group of sites saves time in the layers that it touches."""
    nodes: set[str] = set()
    for site in sites:
        if site.name in group:
            nodes.update(site.nodes, (node.name for node in site.added))
    return after.cycles_of(nodes) < before.cycles_of(nodes)


def _untried_sites(
    candidate: SearchCandidate, budget: SearchBudget, rewrite: Rewrite, tried: set[tuple[str, str]]
) -> list[Site]:
    """Return the sites not yet tried. A layer that the config puts at 16 bits is not changed merely for speed."""
    model = candidate.request.network.model
    wide_tensors = tensors_at_16_bits(model, candidate.request.options)
    wide_nodes = {node.name for node in model.nodes if not wide_tensors.isdisjoint(node.outputs)}
    sites = []
    for site in budget.sites(candidate, rewrite):
        if wide_nodes.isdisjoint(site.nodes) and (rewrite.id, site.name) not in tried:
            sites.append(site)
    return sites


def _has_new_faults(attempt: SearchCandidate, before: SearchCandidate) -> bool:
    """Tell whether some site harms the network in a way that the times of its own layers do not show."""
    if attempt.has_worse_verdict_than(before) or attempt.result.latency_ms is None:
        return True
    return attempt.violations.refused > before.violations.refused


def _is_better(attempt: SearchCandidate, other: SearchCandidate, rewrite: Rewrite) -> bool:
    return attempt.beats(other, LEAST_SITE_GAIN) and not _hides_a_report(attempt, other, rewrite)


def _hides_a_report(attempt: SearchCandidate, before: SearchCandidate, rewrite: Rewrite) -> bool:
    """Tell whether the rewrite hides a layer from a field report, with no evidence that the fault goes too."""
    for finding in before.result.findings:
        is_report = finding.risk and is_reported(finding) and finding.nodes
        if is_report and not rewrite.is_cure_for(finding) and not _still_has(attempt, finding):
            return True
    return False


def _still_has(candidate: SearchCandidate, finding: Finding) -> bool:
    return any(other.id == finding.id and other.nodes for other in candidate.result.findings)


def with_small_subgraphs_on_arm(candidate: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Leave to the Arm any small subgraph that costs more to hand over than it saves."""
    detail = candidate.result.detail
    if ChangeKind.SUBGRAPH_ON_ARM not in budget.option_changes or candidate.result.flow != "osrt":
        return candidate
    if not detail or not detail.build:
        return candidate
    compiled = detail.build.compiled
    by_stage: dict[int, list[str]] = {}
    for node in compiled.graph.nodes:
        if compiled.partition.is_offloaded(node):
            by_stage.setdefault(compiled.partition.stage_of[node], []).extend(node.sources + node.absorbed)
    subgraphs = sorted(by_stage.values(), key=len)
    description = "Keep on the Arm a subgraph that costs more to hand over than it saves"
    for nodes in subgraphs[:-1][: budget.site_groups]:
        attempt = candidate.then(KeepOnArm(ChangeKind.SUBGRAPH_ON_ARM, description, tuple(nodes)))
        if attempt and attempt.beats(candidate, LEAST_SITE_GAIN):
            candidate = attempt
    return candidate


def with_best_options(candidate: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Try each option that changes neither the result nor what the application hands over and gets back."""
    for setting in _settings(candidate):
        attempt = candidate.then(setting) if setting.kind in budget.option_changes else None
        if attempt and attempt.beats(candidate):
            candidate = attempt
    return candidate


def _settings(candidate: SearchCandidate) -> Iterator[Setting]:
    target = candidate.request.target
    if (candidate.result.subgraphs or 0) > 1:
        description = f"Allow {RUNNERS_SUBGRAPH_NODES} nodes in a subgraph"
        yield Setting(ChangeKind.SUBGRAPH_NODES, description, Options(max_subgraph_nodes=RUNNERS_SUBGRAPH_NODES))
    # With TIDL-RT, a conversion would change the application's buffers.
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        description = "Convert inputs and outputs on the C7x"
        yield Setting(ChangeKind.DATA_CONVERT, description, Options(data_convert=CONVERT_BOTH_WAYS))
    if target.high_res:
        yield Setting(ChangeKind.HIGH_RES, "Turn off high-resolution optimisation", Options(high_res=False))
    else:
        yield Setting(ChangeKind.HIGH_RES, "Turn on high-resolution optimisation", Options(high_res=True))
