"""Keep nothing that does not help: leave each change out in turn, and see whether it is missed."""

from msgspec.structs import replace

from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.search.steps import Rewriting, Step

LEAST_SITE_GAIN = 0.0005  # of the time, for one group of a change's sites


def pruned(candidate: Candidate, by_site: bool = False) -> Candidate:
    """Latest change first. With `by_site`, a rewrite that stays may still lose some of its sites."""
    later: list[Step] = []
    for stage in reversed(candidate.lineage()):
        if stage.parent is None or stage.step is None:
            break
        step = stage.step
        if isinstance(step, Rewriting) and step.is_required:
            later.insert(0, step)
            continue
        without = stage.parent.then_each(later)
        if not candidate.beats(without):
            candidate = without
            continue
        if by_site and isinstance(step, Rewriting):
            candidate, step = _with_fewer_sites(candidate, stage.parent, step, later)
        later.insert(0, step)
    return candidate


def _with_fewer_sites(
    candidate: Candidate, parent: Candidate, step: Rewriting, later: list[Step]
) -> tuple[Candidate, Rewriting]:
    for group in step.groups:
        fewer = replace(step, groups=tuple(other for other in step.groups if other != group))
        if not fewer.groups:
            break
        without = parent.then_each([fewer, *later])
        if not candidate.beats(without, LEAST_SITE_GAIN):
            candidate, step = without, fewer
    return candidate, step
