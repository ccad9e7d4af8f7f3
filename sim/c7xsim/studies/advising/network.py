"""Changes to the network: the rewrites of `fix`, each alone and then together, in a shorter search than its own."""

from collections.abc import Iterator
from dataclasses import replace

from c7xsim.base.errors import InputError
from c7xsim.request import Request
from c7xsim.results.advice import Effect
from c7xsim.results.simulation import Result
from c7xsim.studies.advising.trial import Trial
from c7xsim.studies.commands import command_line
from c7xsim.studies.fixing.candidate import Candidate, troubles_of
from c7xsim.studies.fixing.heads.endings import can_detect
from c7xsim.studies.fixing.scope import DATA_CONVERT, DECODING_ON_ARM, HIGH_RES, Scope, change_ids
from c7xsim.studies.fixing.search import search, search_from
from c7xsim.studies.fixing.start import SIZE, Ending, start_of
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import REWRITES

_FOLDER = "fixed"


def network_trials(request: Request, baseline: Result) -> Iterator[Trial]:
    """Weights are not needed, since nothing is written."""
    start = start_of(request, _scope(frozenset([DECODING_ON_ARM])), simulated=baseline)
    useless = set()
    for rewrite in REWRITES:
        alone = search(start.candidate, _scope(frozenset([rewrite.id])))
        if alone is not start.candidate:
            flags = ["--only", rewrite.id] if rewrite.keeps_result else ["--retrain", "--only", rewrite.id]
            yield _trial(request, alone, flags)
        elif not troubles_of(start.candidate.result):  # else it may be one step of a cure
            useless.add(rewrite.id)

    together = search_from(start, baseline, _scope(change_ids(retrain=False) - useless))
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
    trial = _trial(request, changed if changed.beats(start) else start, [f"--{ending}"])
    others = ", with the other changes that help" if changed.beats(start) else ""
    yield replace(trial, change=f"{start.changes[-1].description}{others}; the outputs change")


def _trial(request: Request, candidate: Candidate, flags: list[str]) -> Trial:
    changes = [change for change in candidate.changes if change.id != SIZE]
    changes.sort(key=lambda change: change.id == DECODING_ON_ARM)  # it comes with every suggestion, so it goes last
    first, *rest = dict.fromkeys(change.description.partition(": ")[0] for change in changes)
    sentence = "; ".join([first, *(text[0].lower() + text[1:] for text in rest)])
    effect: Effect = "keeps the result" if all(change.keeps_result for change in changes) else "needs retraining"
    can_be_written = request.network.model.format == "onnx"
    command = command_line("fix", request, *flags, "--out", _FOLDER) if can_be_written else None
    return Trial(sentence, effect, candidate.request.changed(Options(exact=request.options.exact)), command)
