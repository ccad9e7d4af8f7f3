"""The stages of the search: cure, speed up, choose the options, and prune what does not help."""

from collections.abc import Callable
from math import inf

from msgspec.structs import replace

from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import LEAST_SITE_GAIN, SearchCandidate
from c7xsim.fixing.search.curing import cured_at_once, cured_one_by_one, with_risks_on_arm
from c7xsim.fixing.search.speeding import with_best_options, with_best_sites, with_small_subgraphs_on_arm
from c7xsim.fixing.search.steps import Rewriting, Step
from c7xsim.transforms.rewrite import Rewrite

_MOST_ROUNDS = 3  # a rewrite may make sites for another, or for itself


def search(
    start: SearchCandidate, budget: SearchBudget, on_stage: Callable[[], None] = lambda: None
) -> SearchCandidate:
    """Return the best candidate that the budget finds. If the budget allows simulation, it is no worse than `start`."""
    if not budget.simulates:  # every later stage compares times
        return cured_at_once(start, budget)
    best = _with_best_verdict(start, budget)
    on_stage()
    best = _with_faster_rewrites(best, budget, on_stage)
    if best.time_ms < inf:
        best = with_best_options(with_small_subgraphs_on_arm(best, budget), budget)
    on_stage()
    best = _pruned(best)
    on_stage()
    return best if best.beats(start, least_gain=0) else start


def stages_in(budget: SearchBudget) -> int:
    """Return how often `search` calls `on_stage`."""
    return len(_faster_rewrites(budget)) + 3


def _with_best_verdict(start: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Try the exact cures, then those that need retraining, and the Arm only after that."""
    exact = budget.exact_only()
    best = cured_one_by_one(start, exact)
    if exact != budget:
        best = cured_one_by_one(best, budget)
    best = with_risks_on_arm(best, budget)
    if best.result.verdict != "runs":  # otherwise every cure was needed
        best = _pruned(best, by_site=True)
    return best if best.beats(start, least_gain=0) else start


def _with_faster_rewrites(best: SearchCandidate, budget: SearchBudget, on_stage: Callable[[], None]) -> SearchCandidate:
    tried: set[tuple[str, str]] = set()
    for round_number in range(_MOST_ROUNDS):
        before = best
        for rewrite in _faster_rewrites(budget):
            if best.time_ms < inf:
                best = with_best_sites(best, budget, rewrite, tried)
            if round_number == 0:
                on_stage()
        if best is before:
            break
    return best


def _faster_rewrites(budget: SearchBudget) -> list[Rewrite]:
    return [rewrite for rewrite in budget.rewrites if rewrite.may_be_faster or not rewrite.keeps_result]


def _pruned(candidate: SearchCandidate, by_site: bool = False) -> SearchCandidate:
    """Leave out each change that is not missed, latest first. With `by_site`, do the same for a rewrite's sites."""
    later: list[Step] = []
    for parent, step in candidate.steps_back():
        if isinstance(step, Rewriting) and step.is_required:
            later.insert(0, step)
            continue
        without = parent.then_each(later)
        if not candidate.beats(without):
            candidate = without
            continue
        if by_site and isinstance(step, Rewriting):
            candidate, step = _with_fewer_sites(candidate, parent, step, later)
        later.insert(0, step)
    return candidate


def _with_fewer_sites(
    candidate: SearchCandidate, parent: SearchCandidate, step: Rewriting, later: list[Step]
) -> tuple[SearchCandidate, Rewriting]:
    for group in step.groups:
        fewer = replace(step, groups=tuple(other for other in step.groups if other != group))
        if not fewer.groups:
            break
        without = parent.then_each([fewer, *later])
        if not candidate.beats(without, LEAST_SITE_GAIN):
            candidate, step = without, fewer
    return candidate, step
