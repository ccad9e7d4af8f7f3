"""Which of a result's findings `fix` can cure. Only the first part of its search is run."""

from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding
from c7xsim.results.simulation import Result
from c7xsim.studies.fixing.candidate import Candidate, troubles_of
from c7xsim.studies.fixing.scope import DECODING_ON_ARM, RISK_ON_ARM, Scope, change_ids
from c7xsim.studies.fixing.search import with_best_verdict
from c7xsim.studies.fixing.start import start_of


def cures_for(result: Result) -> dict[Finding, str]:
    """A sentence for each finding that `fix` would remove, wholly or in part."""
    assert result.detail
    request = result.detail.request
    scope = Scope(change_ids(retrain=False) - {RISK_ON_ARM}, needs_values=False, most_groups=1)
    try:
        start = start_of(request, scope, simulated=result)
    except InputError:
        return {}
    best = with_best_verdict(start.candidate, scope)
    sentences = {}
    for finding in troubles_of(result):
        sentence = _sentence(finding, best)
        if sentence:
            sentences[finding] = sentence
    return sentences


def _sentence(finding: Finding, best: Candidate) -> str:
    left = [other for other in troubles_of(best.result) if other.id == finding.id]
    still_troubled: set[str] = set()
    for other in troubles_of(best.result):
        still_troubled.update(best.in_original(other.nodes))
    decoding = {name for change in best.changes if change.id == DECODING_ON_ARM for name in change.nodes}
    if finding.nodes and decoding.issuperset(finding.nodes):
        return "It is part of the box decoding, which `c7xsim fix` keeps off the C7x as one tail."

    cured = [name for name in finding.nodes if name not in still_troubled and name not in decoding]
    if not best.step or (finding.nodes and not cured) or (not finding.nodes and left):
        return ""
    which = "this" if len(cured) == len(finding.nodes) else f"{len(cured)} of these {len(finding.nodes)} nodes"
    return f"`c7xsim fix` cures {which}, and keeps the values."
