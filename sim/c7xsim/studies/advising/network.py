"""Changes to the network: the rewrites of `fix`, each alone and then together, in a shorter search than its own."""

from collections.abc import Iterator

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.fixing.heads.endings import can_detect
from c7xsim.fixing.search.budget import DATA_CONVERT, DECODING_ON_ARM, HIGH_RES, Scope, change_ids
from c7xsim.fixing.search.candidate import Candidate, troubles_of
from c7xsim.fixing.search.driver import search, search_from
from c7xsim.fixing.start import SIZE, Ending, start_of
from c7xsim.request import Request
from c7xsim.results.advice import Effect
from c7xsim.results.fix import Change
from c7xsim.results.simulation import Result
from c7xsim.studies.advising.trial import Trial
from c7xsim.studies.commands import command_line
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import REWRITES

_FOLDER = "fixed"
_MANY_REFUSALS = 100  # nodes; above it, cures of cures would take some ten seconds


def network_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    """Weights are not needed, since nothing is written."""
    start = start_of(request, _scope(frozenset([DECODING_ON_ARM])), simulated=baseline)
    scope = _scope(change_ids(retrain=False))
    if start.candidate.trouble.refused + start.candidate.trouble.failing > _MANY_REFUSALS:
        scope = replace(scope, further_rewrites=0)
    useless = set()
    for rewrite in REWRITES:
        alone = search(start.candidate, replace(scope, allowed=frozenset([rewrite.id])))
        if alone is not start.candidate:
            flags = ["--only", rewrite.id] if rewrite.keeps_result else ["--retrain", "--only", rewrite.id]
            yield _trial(request, alone, flags)
        elif not troubles_of(start.candidate.result):  # else it may be one step of a cure
            useless.add(rewrite.id)

    together = search_from(start, baseline, replace(scope, allowed=scope.allowed - useless))
    if any(change.id not in (HIGH_RES, DATA_CONVERT, SIZE) for change in together.changes):  # those have `run` flags
        yield _trial(request, together, [])
    if can_detect(request):
        yield from _with_ending(request, together, "detect")
    if _ends_slowly(baseline):
        yield from _with_ending(request, together, "cut")


def _scope(allowed: frozenset[str]) -> Scope:
    return Scope(allowed, needs_values=False, most_groups=1)


def _ends_slowly(baseline: Result) -> bool:
    """In a detection layer, or on the Arm."""
    if baseline.layers is None:
        return True
    return any(layer.type == "detection" for layer in baseline.layers) or baseline.layers[-1].unit == "arm"


def _with_ending(request: Request, together: Candidate, ending: Ending) -> Iterator[Trial]:
    """What helped the whole network is taken to help the part before its heads."""
    try:
        start = start_of(request, _scope(frozenset()), ending).candidate
    except InputError:
        return
    changed = start.then_each(stage.step for stage in together.lineage() if stage.step)
    best, sentence = start, start.changes[-1].description
    if changed.beats(start):
        best, sentence = changed, f"{sentence}, with the other changes that help"
    yield replace(_trial(request, best, [f"--{ending}"]), change=sentence, effect="changes the outputs")


def _trial(request: Request, candidate: Candidate, flags: list[str]) -> Trial:
    changes = [change for change in candidate.changes if change.id != SIZE]
    changes.sort(key=lambda change: change.id == DECODING_ON_ARM)  # it comes with every suggestion, so it goes last
    effect: Effect = "keeps the result" if all(change.keeps_result for change in changes) else "needs retraining"
    can_be_written = request.network.model.format == "onnx"
    command = command_line("fix", request, *flags, "--out", _FOLDER) if can_be_written else None
    return Trial(
        _in_one_sentence(changes), effect, candidate.request.changed(Options(exact=request.options.exact)), command
    )


def _in_one_sentence(changes: list[Change]) -> str:
    """Each change once, without the reason that follows its colon."""
    first, *rest = dict.fromkeys(change.description.partition(": ")[0] for change in changes)
    clauses = [text[0].lower() + text[1:] for text in rest]
    return "; ".join([first, *clauses])
