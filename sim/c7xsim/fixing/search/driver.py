"""Combine rewrites and compile options: first for the best verdict, then for time."""

from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from c7xsim.fixing.search.budget import Scope, change_ids
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.search.curing import cured, with_risks_on_arm
from c7xsim.fixing.search.pruning import pruned
from c7xsim.fixing.search.speeding import with_best_options, with_best_sites, with_small_subgraphs_on_arm
from c7xsim.fixing.start import Start
from c7xsim.results.simulation import Result
from c7xsim.transforms.rewrite import Rewrite

_MOST_ROUNDS = 3  # a rewrite may make sites for another, or for itself


def stages_in(scope: Scope) -> int:
    """How often `search` calls `on_stage`."""
    return len(_faster_rewrites(scope)) + 3


def search_from(start: Start, before: Result, scope: Scope, on_stage: Callable[[], None] = lambda: None) -> Candidate:
    """The best candidate. `before` is the network as it came, which a tail on the Arm should not make slower."""
    best = search(start.candidate, scope, on_stage)
    if start.with_shortest_tail and before.latency_ms and best.time_ms >= before.latency_ms.invoke:
        other = search(start.with_shortest_tail, scope)
        if other.beats(best) and (other.result.subgraphs or 0) <= (best.result.subgraphs or 0):
            return other
    # TI's own rewrites may do better, as when they need weights that this file lacks.
    if before.detail and before.detail.request.options.model_surgery and start.keeps_its_ending:
        with_surgery = Candidate(before.detail.request, start.candidate.changes, simulated=before)
        if with_surgery.beats(best, least_gain=0):
            return with_surgery
    return best


def search(start: Candidate, scope: Scope, on_stage: Callable[[], None] = lambda: None) -> Candidate:
    """The best candidate found, which is never worse than `start`."""
    best = _with_best_verdict(start, scope)
    on_stage()
    tried: set[tuple[str, str]] = set()
    for round_number in range(_MOST_ROUNDS):
        before = best
        for rewrite in _faster_rewrites(scope):
            if best.time_ms < inf:
                best = with_best_sites(best, scope, rewrite, tried)
            if round_number == 0:
                on_stage()
        if best is before:
            break
    if best.time_ms < inf:
        best = with_best_options(with_small_subgraphs_on_arm(best, scope), scope)
    on_stage()
    best = pruned(best)
    on_stage()
    return best if best.beats(start, least_gain=0) else start


def _with_best_verdict(start: Candidate, scope: Scope) -> Candidate:
    """What needs retraining is tried only where nothing exact helps, and the Arm only after that."""
    exact = replace(scope, allowed=scope.allowed & change_ids(retrain=False))
    best = cured(start, exact)
    if exact != scope:
        best = cured(best, scope)
    best = with_risks_on_arm(best, scope)
    if best.result.verdict != "runs":  # else every cure was needed
        best = pruned(best, by_site=True)
    return best if best.beats(start, least_gain=0) else start


def _faster_rewrites(scope: Scope) -> list[Rewrite]:
    return [rewrite for rewrite in scope.rewrites if rewrite.may_be_faster or not rewrite.keeps_result]
