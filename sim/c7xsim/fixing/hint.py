"""Which of a result's findings `fix` can cure.

`run` asks, so there is no search: the preferred cures are all applied at once, and the network is compiled but not
timed. A finding that only another cure would remove is promised nothing.
"""

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.diagnostics import checks, summary
from c7xsim.findings.finding import Finding
from c7xsim.fixing.search.candidate import troubles_of
from c7xsim.fixing.search.steps import context_of
from c7xsim.graph.infer import NodeError
from c7xsim.graph.tails import arithmetic_of, box_decoding
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.results.simulation import Result
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.catalogue import REWRITES
from c7xsim.transforms.rewrite import Context, Site

_MOST_ROUNDS = 3  # what a cure makes may need a cure of its own
_IN_DECODING = "It is part of the box decoding, which `c7xsim fix` keeps off the C7x as one tail."


def cures_for(result: Result, build: Build) -> dict[Finding, str]:
    """A sentence for each finding that an exact rewrite removes, from all of its nodes or from some."""
    decoding = box_decoding(build.graph)
    on_arm = {node.name for node in arithmetic_of(decoding)} if decoding else set()
    troubles = troubles_of(result)
    try:
        tried, left = _after_cures(build.request, troubles, on_arm)
    except (NodeError, InputError):
        tried, left = set(), troubles
    has_weights = build.request.network.model.has_weights
    condition = "where that helps" if has_weights else "where that helps and the file holds any weights that it needs"
    sentences = {}
    for finding in troubles:
        which = _what_is_cured(finding, left, on_arm) if finding.id in tried else ""
        if which:
            sentences[finding] = f"`c7xsim fix` can cure {which} with the same values, and does so {condition}."
        elif finding.nodes and on_arm.issuperset(finding.nodes):
            sentences[finding] = _IN_DECODING
    return sentences


def _after_cures(request: Request, troubles: list[Finding], on_arm: set[str]) -> tuple[set[str], list[Finding]]:
    """The ids of the findings that had a cure, and the troubles that are left. New nodes keep their sources' names."""
    tried: set[str] = set()
    needs_plan = False
    for _ in range(_MOST_ROUNDS):
        context = context_of(request)
        sites = []
        for finding in troubles:
            cures = _curing_sites(context, finding, on_arm)
            if cures:
                sites += cures
                tried.add(finding.id)
                needs_plan = needs_plan or finding.evidence == "field_report"
        if not sites:
            break
        request = request.with_model(apply_sites(context, sites).model)
        troubles = troubles_of(summary.of_request(request, _findings(request, needs_plan)))
    return tried, troubles


def _curing_sites(context: Context, finding: Finding, on_arm: set[str]) -> list[Site]:
    nodes = set(finding.nodes) - on_arm
    if finding.nodes and not nodes:
        return []
    sites = []
    for rewrite in REWRITES:
        if rewrite.keeps_result and finding.id in rewrite.cures:
            sites += [site for site in rewrite.sites(context) if not site.nodes or not nodes.isdisjoint(site.nodes)]
    return sites


def _findings(request: Request, needs_plan: bool) -> list[Finding]:
    if needs_plan:
        return [*checks.of_request(request), *checks.of_build(pipeline.compile_and_plan(request))]
    return [*checks.of_request(request), *pipeline.compile_at(request, pipeline.resize(request)).findings]


def _what_is_cured(finding: Finding, left: list[Finding], on_arm: set[str]) -> str:
    if not finding.nodes:
        return "" if any(other.id == finding.id for other in left) else "this"
    count = len(set(finding.nodes).difference(on_arm, *(other.nodes for other in left)))
    if count == len(finding.nodes):
        return "this"
    return f"{count} of these {len(finding.nodes)} nodes" if count else ""
