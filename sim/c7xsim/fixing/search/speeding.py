"""The search's second aim: the shortest time, at a verdict that is no worse."""

from collections.abc import Iterator

from c7xsim.findings.finding import Finding
from c7xsim.fixing.search.budget import Budget
from c7xsim.fixing.search.candidate import LEAST_SITE_GAIN, Candidate, is_reported
from c7xsim.fixing.search.steps import KeepOnArm, Rewriting, Setting, SiteGroup, tensors_at_16_bits
from c7xsim.results.fix import ChangeKind
from c7xsim.targets.options import CONVERT_BOTH_WAYS, Options
from c7xsim.transforms.rewrite import Rewrite, Site

_RUNNERS_SUBGRAPH_NODES = 3000  # what TI's own runner allows (edgeai-tidlrunner)


def with_best_sites(candidate: Candidate, budget: Budget, rewrite: Rewrite, tried: set[tuple[str, str]]) -> Candidate:
    """Start from all of the rewrite's sites or from none, and toggle each group once. The sites join `tried`."""
    sites = _untried_sites(candidate, budget, rewrite, tried)
    if not sites:
        return candidate
    tried.update((rewrite.id, site.name) for site in sites)

    groups = budget.rewriting(candidate, rewrite, sites).groups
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


def _untried_sites(candidate: Candidate, budget: Budget, rewrite: Rewrite, tried: set[tuple[str, str]]) -> list[Site]:
    """Return the sites not yet tried. A layer that the config puts at 16 bits is not changed merely for speed."""
    model = candidate.request.network.model
    wide_tensors = tensors_at_16_bits(model, candidate.request.options)
    wide_nodes = {node.name for node in model.nodes if not wide_tensors.isdisjoint(node.outputs)}
    sites = []
    for site in budget.sites(candidate, rewrite):
        if wide_nodes.isdisjoint(site.nodes) and (rewrite.id, site.name) not in tried:
            sites.append(site)
    return sites


def _rewritten(candidate: Candidate, rewrite: Rewrite, groups: tuple[SiteGroup, ...]) -> Candidate | None:
    """Make the rewrite, unless it hides a layer from a field report with no evidence that the fault goes too."""
    attempt = candidate.then(Rewriting(rewrite, groups))
    if attempt is None:
        return None
    for finding in candidate.result.findings:
        is_report = finding.risk and is_reported(finding) and finding.nodes
        if is_report and not rewrite.is_cure_for(finding) and not _still_has(attempt, finding):
            return None
    return attempt


def _still_has(candidate: Candidate, finding: Finding) -> bool:
    return any(other.id == finding.id and other.nodes for other in candidate.result.findings)


def with_small_subgraphs_on_arm(candidate: Candidate, budget: Budget) -> Candidate:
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


def with_best_options(candidate: Candidate, budget: Budget) -> Candidate:
    """Try each option that changes neither the result nor what the application hands over and gets back."""
    for setting in _settings(candidate):
        attempt = candidate.then(setting) if setting.kind in budget.option_changes else None
        if attempt and attempt.beats(candidate):
            candidate = attempt
    return candidate


def _settings(candidate: Candidate) -> Iterator[Setting]:
    target = candidate.request.target
    if (candidate.result.subgraphs or 0) > 1:
        description = f"Allow {_RUNNERS_SUBGRAPH_NODES} nodes in a subgraph"
        yield Setting(ChangeKind.SUBGRAPH_NODES, description, Options(max_subgraph_nodes=_RUNNERS_SUBGRAPH_NODES))
    # With TIDL-RT, a conversion would change the application's buffers.
    if target.flow == "osrt" and target.data_convert != CONVERT_BOTH_WAYS:
        description = "Convert inputs and outputs on the C7x"
        yield Setting(ChangeKind.DATA_CONVERT, description, Options(data_convert=CONVERT_BOTH_WAYS))
    if target.high_res:
        yield Setting(ChangeKind.HIGH_RES, "Turn off high-resolution optimisation", Options(high_res=False))
    else:
        yield Setting(ChangeKind.HIGH_RES, "Turn on high-resolution optimisation", Options(high_res=True))
