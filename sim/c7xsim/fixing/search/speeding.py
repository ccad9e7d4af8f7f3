"""The search's second aim: the shortest time, at a verdict that is no worse."""

from collections.abc import Iterator

from c7xsim.fixing.search.budget import DATA_CONVERT, HIGH_RES, SUBGRAPH_NODES, SUBGRAPH_ON_ARM, Scope
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.search.pruning import LEAST_SITE_GAIN
from c7xsim.fixing.search.steps import KeepOnArm, Rewriting, Setting, SiteGroup, tensors_at_16_bits
from c7xsim.targets.options import CONVERT_BOTH_WAYS, Options
from c7xsim.transforms.rewrite import Rewrite, Site

_RUNNERS_SUBGRAPH_NODES = 3000  # what TI's own runner allows (edgeai-tidlrunner)


def with_best_sites(candidate: Candidate, scope: Scope, rewrite: Rewrite, tried: set[tuple[str, str]]) -> Candidate:
    """Start from all of the rewrite's sites or from none, and turn each group over once. Adds the sites to `tried`."""
    sites = _untried_sites(candidate, scope, rewrite, tried)
    if not sites:
        return candidate
    tried.update((rewrite.id, site.name) for site in sites)

    groups = scope.grouped(candidate, sites)
    best = candidate
    chosen: tuple[SiteGroup, ...] = ()
    everywhere = _rewritten(candidate, rewrite, groups)
    if everywhere and everywhere.beats(candidate, LEAST_SITE_GAIN):
        best, chosen = everywhere, groups
    if len(groups) == 1:
        return best
    for group in groups:
        if group in chosen:
            fewer = tuple(other for other in chosen if other != group)
            attempt = _rewritten(candidate, rewrite, fewer)
            if attempt and not best.beats(attempt, LEAST_SITE_GAIN):
                best, chosen = attempt, fewer
        else:
            attempt = _rewritten(candidate, rewrite, (*chosen, group))
            if attempt and attempt.beats(best, LEAST_SITE_GAIN):
                best, chosen = attempt, (*chosen, group)
    return best


def _untried_sites(candidate: Candidate, scope: Scope, rewrite: Rewrite, tried: set[tuple[str, str]]) -> list[Site]:
    """A layer that the config puts at 16 bits is not changed merely for speed."""
    model = candidate.request.network.model
    wide_tensors = tensors_at_16_bits(model, candidate.request.options)
    wide_nodes = {node.name for node in model.nodes if not wide_tensors.isdisjoint(node.outputs)}
    sites = []
    for site in scope.sites(candidate, rewrite):
        if wide_nodes.isdisjoint(site.nodes) and (rewrite.id, site.name) not in tried:
            sites.append(site)
    return sites


def _rewritten(candidate: Candidate, rewrite: Rewrite, groups: tuple[SiteGroup, ...]) -> Candidate | None:
    """None too if it merely hides a layer from a field report, with no evidence that the fault goes with it."""
    attempt = candidate.then(Rewriting(rewrite, groups))
    for finding in candidate.result.findings:
        is_uncured_report = finding.risk and finding.evidence == "field_report" and finding.id not in rewrite.cures
        if attempt and is_uncured_report and finding.nodes and not attempt.nodes_found(finding.id):
            return None
    return attempt


def with_small_subgraphs_on_arm(candidate: Candidate, scope: Scope) -> Candidate:
    """A few layers between two stretches on the Arm can cost more to hand over than they save."""
    detail = candidate.result.detail
    if SUBGRAPH_ON_ARM not in scope.allowed or candidate.result.flow != "osrt" or not detail or not detail.build:
        return candidate
    compiled = detail.build.compiled
    by_stage: dict[int, list[str]] = {}
    for node in compiled.graph.nodes:
        if compiled.partition.is_offloaded(node):
            by_stage.setdefault(compiled.partition.stage_of[node], []).extend(node.sources + node.absorbed)
    subgraphs = sorted(by_stage.values(), key=len)
    description = "Keep on the Arm a subgraph that costs more to hand over than it saves"
    for nodes in subgraphs[:-1][: scope.most_groups]:
        attempt = candidate.then(KeepOnArm(SUBGRAPH_ON_ARM, description, tuple(nodes)))
        if attempt and attempt.beats(candidate, LEAST_SITE_GAIN):
            candidate = attempt
    return candidate


def with_best_options(candidate: Candidate, scope: Scope) -> Candidate:
    """Try each option that changes neither the result nor what the application hands over and gets back."""
    for setting in _settings(candidate):
        attempt = candidate.then(setting) if setting.id in scope.allowed else None
        if attempt and attempt.beats(candidate):
            candidate = attempt
    return candidate


def _settings(candidate: Candidate) -> Iterator[Setting]:
    target = candidate.request.target
    if (candidate.result.subgraphs or 0) > 1:
        description = f"Allow {_RUNNERS_SUBGRAPH_NODES} nodes in a subgraph"
        yield Setting(SUBGRAPH_NODES, description, Options(max_subgraph_nodes=_RUNNERS_SUBGRAPH_NODES))
    # With TIDL-RT, a conversion would change the application's buffers.
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        yield Setting(DATA_CONVERT, "Convert inputs and outputs on the C7x", Options(data_convert=CONVERT_BOTH_WAYS))
    if target.high_res:
        yield Setting(HIGH_RES, "Turn off high-resolution optimisation", Options(high_res=False))
    else:
        yield Setting(HIGH_RES, "Turn on high-resolution optimisation", Options(high_res=True))
