"""Keep the signal on the user's frames: drop costly rewrites, even out channels, and widen layers to 16 bits."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import counted
from c7xsim.fixing.proving.comparison import RunError, Version, compare
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.steps import Rewriting, Setting, Step
from c7xsim.quantisation.emulator import frames_for
from c7xsim.quantisation.equalising import equalise
from c7xsim.quantisation.network import float_network
from c7xsim.quantisation.study import fastest_list, options_of, signal_db
from c7xsim.readers.frames import Frames, notes_on_pictures
from c7xsim.request import Request
from c7xsim.results.fix import ChangeKind

# These two are this project's own choices.
_LEAST_DB = 1  # a smaller difference in signal is within the emulation's scatter
_DB_PER_PERCENT = 0.2  # what a rewrite may cost for each percent of the time that it saves


class Kept(Struct, frozen=True):
    """A candidate, with its signal and what was left out for its sake."""

    candidate: SearchCandidate
    snr_db: float
    left_out: tuple[str, ...] = ()

    @property
    def before_its_cures(self) -> SearchCandidate:
        """Return the candidate before its channels were evened out, which is proved by itself."""
        return next(stage for stage in reversed(self.candidate.lineage()) if not stage.has_change(ChangeKind.EQUALISE))


def frames_to_measure(
    request: Request, images: Path | None, min_snr_db: float | None
) -> tuple[Frames | None, tuple[str, ...]]:
    """Return any frames, or else a note on why the network cannot be emulated. With a threshold, that is an error."""
    try:
        return frames_for(request, images) if images else None, ()
    except InputError as error:
        if min_snr_db is not None:
            raise
        return None, (f"The frames calibrate, but the signal was not measured. {error}",)


def signal_as_it_came(request: Request, frames: Frames) -> float | None:
    """Return the signal of the user's network, or None if it does not compile."""
    try:
        return signal_db(request, frames)
    except InputError:
        return None


def keep_signal(best: SearchCandidate, frames: Frames, min_snr_db: float | None, budget: SearchBudget) -> Kept:
    """Return the fastest candidate found that reaches the threshold. Without one, take only what is worth its time."""
    as_searched = Kept(best, signal_db(best.request, frames))
    if min_snr_db is not None and as_searched.snr_db >= min_snr_db:
        return as_searched
    pruned = _without_costly_rewrites(as_searched, frames)
    if min_snr_db is None:
        return _equalised(pruned, frames, budget)

    # A costly rewrite may still win, if a short 16-bit list makes up for it.
    starts = [pruned, as_searched] if pruned.left_out else [pruned]
    cured = [_widened(_equalised(start, frames, budget), frames, min_snr_db) for start in starts]
    reaching = [kept for kept in cured if kept.snr_db >= min_snr_db]
    return min(reaching, key=lambda kept: kept.candidate.time_ms, default=cured[0])


def notes_on_signal(kept: Kept, frames: Frames, min_snr_db: float | None) -> Iterator[str]:
    """Yield what the signal rests on, and the next step where the threshold is missing or missed."""
    yield from notes_on_pictures(frames, kept.candidate.request.options)
    if min_snr_db is None:
        yield f"For more signal, `{Option('min_snr', 'DB')}` writes the fastest 16-bit list that reaches it."
    elif kept.snr_db < min_snr_db:
        yield f"No 16-bit list that was tried both runs and reaches {min_snr_db:g} dB, so no layer was widened."


def _without_costly_rewrites(kept: Kept, frames: Frames) -> Kept:
    """Leave out each rewrite, latest first, that costs more signal than its time is worth. Cures stay."""
    later: list[Step] = []
    for parent, step in kept.candidate.steps_back():
        if isinstance(step, Rewriting) and not step.is_required:
            without = _if_better_without(kept, parent.then_each(later), step, frames)
            if without:
                kept = without
                continue
        later.insert(0, step)
    return kept


def _if_better_without(kept: Kept, without: SearchCandidate, step: Rewriting, frames: Frames) -> Kept | None:
    current = kept.candidate
    if without.has_worse_verdict_than(current) or without.violations > current.violations:  # it is a cure
        return None
    snr_db = signal_db(without.request, frames)
    cost_db = snr_db - kept.snr_db
    saved_percent = 100 * (1 - current.time_ms / without.time_ms)
    if cost_db < max(_LEAST_DB, _DB_PER_PERCENT * saved_percent):
        return None
    sentence = (
        f"{step.rewrite.id} was left out: it cost {cost_db:.1f} dB of signal, to save {saved_percent:.1f}% of the time."
    )
    return Kept(without, snr_db, (*kept.left_out, sentence))


def _equalised(kept: Kept, frames: Frames, budget: SearchBudget) -> Kept:
    """Even out the channels, if that gains signal. The factors are powers of two, so no float output changes."""
    candidate = kept.candidate
    equalised = equalise(candidate.request, frames) if ChangeKind.EQUALISE in budget.option_changes else None
    if equalised is None:
        return kept
    request = candidate.request.with_model(equalised.model)
    snr_db = signal_db(request, frames)
    if snr_db < kept.snr_db + _LEAST_DB:
        return kept
    fault = _fault_of(candidate.request, request, equalised.tensors)
    if fault:
        sentence = f"{ChangeKind.EQUALISE.value} was left out, because it failed its proof: {fault}."
        return Kept(candidate, kept.snr_db, (*kept.left_out, sentence))
    description = f"Even out the ranges of channels between layers, which gains {snr_db - kept.snr_db:.1f} dB"
    change = ChangeKind.EQUALISE.change(
        description, tuple(name for node in equalised.nodes for name in candidate.origins.get(node, (node,)))
    )
    evened = SearchCandidate(request, (*candidate.changes, change), candidate, origins=candidate.origins)
    return Kept(evened, snr_db, kept.left_out)


def _fault_of(before: Request, after: Request, scaled_tensors: frozenset[str]) -> str:
    """Compare the networks before and after equalising, as a rewrite's are compared. Return nothing if they agree."""
    original = float_network(before)
    evened = float_network(after)
    try:
        return compare(Version.of(original.model), Version.of(evened.model), original.graph, scaled_tensors).fault
    except RunError as error:
        return f"ONNX Runtime cannot run it ({error})"


def _widened(kept: Kept, frames: Frames, min_snr_db: float) -> Kept:
    candidate = kept.candidate
    point = None if kept.snr_db >= min_snr_db else fastest_list(candidate.request, frames, min_snr_db)
    if point is None:
        return kept
    what = "the whole network" if options_of(point).bits else counted(len(point.names), "layer")
    description = f"Run {what} at 16 bits, which gains {point.snr_db - kept.snr_db:.1f} dB"
    # A list takes the place of TIDL's own choice of layers.
    is_automatic = (candidate.request.options.mixed_precision_factor or 1) > 1
    options = replace(options_of(point), mixed_precision_factor=1 if is_automatic else None)
    wide = candidate.then_each([Setting(ChangeKind.SIXTEEN_BITS, description, options)])
    return Kept(wide, point.snr_db, kept.left_out)
