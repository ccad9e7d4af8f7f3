"""Show that the result computes what the original does, or find the change that is at fault."""

from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from math import inf

from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import counted
from c7xsim.compiler.extraction import least_shapes
from c7xsim.fixing.fixed_model import FixedModel
from c7xsim.fixing.proving.comparison import RunError, ValueComparison, Version, compare
from c7xsim.fixing.proving.inputs import NormalStream
from c7xsim.fixing.proving.sites import compare_site
from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.steps import Rewriting
from c7xsim.fixing.start import Ending, Start, search_from, start_of
from c7xsim.graph.infer import NodeError, infer
from c7xsim.graph.pinning import pinned
from c7xsim.request import Request
from c7xsim.results.fix import ChangeKind
from c7xsim.results.simulation import Result


class Proof(Struct, frozen=True):
    """The largest error in an output, and a sentence on what was compared."""

    max_error: float | None
    sentence: str


class Proved(Struct, frozen=True):
    """The best model that passed its proof, with a sentence on each rewrite that did not."""

    fixed: FixedModel
    proof: Proof
    budget: SearchBudget  # without the rewrites that failed
    left_out: tuple[str, ...]


class RewriteError(InputError):
    """A rewrite that should keep the result does not."""

    def __init__(self, origin: str, rewrite_id: str, fault: str) -> None:
        problem = f"{origin}: the rewrite {rewrite_id} changes what the model computes: {fault}. "
        super().__init__(f"{problem}Nothing was written. Leave it out with ", Option("skip", rewrite_id), ".")
        self.rewrite_id = rewrite_id
        self.fault = fault


def search_and_prove(
    request: Request, budget: SearchBudget, ending: Ending, before: Result, on_stage: Callable[[], None]
) -> Proved:
    """Search, and prove what is found. If a rewrite fails its proof, search again without it."""
    left_out: list[str] = []
    while True:
        start = start_of(request, budget, ending, known_result=before)
        on_stage()
        fixed = FixedModel(start, search_from(start, before, budget, on_stage))
        try:
            return Proved(fixed, prove(fixed), budget, tuple(left_out))
        except RewriteError as error:
            smaller = budget.without(error.rewrite_id)
            if smaller == budget:
                raise
            budget = smaller
            on_stage = _do_nothing  # the stages are counted for one search
            left_out.append(f"{error.rewrite_id} was left out, because it failed its proof: {error.fault}.")


def _do_nothing() -> None:
    pass


def prove(fixed: FixedModel) -> Proof:
    """Compare the values. Raise RewriteError if a rewrite that should keep the result does not."""
    whole = fixed.start.whole
    if whole.format != "onnx":
        return _not_compared("the model itself is not changed")
    if not whole.has_weights:
        return _not_compared("the model does not hold its weights")
    first_run, *later_runs = _exact_runs(fixed.candidate)
    if not _at(fixed, first_run[-1]).model.has_weights:
        raise _unwritable(whole.origin, "a constant would lose its values")
    if find_spec("onnxruntime") is None:
        return _not_compared("that needs ONNX Runtime. In c7xsim's folder, run: pip install '.[proof]'")
    sites = _proved_sites(fixed.candidate)
    try:
        original, what = _reference(fixed, first_run[0])
        comparison = _checked_run(fixed, original, first_run)
        if later_runs:
            return _proof_with_retraining(fixed, original, later_runs)
    except RunError as error:
        return _not_compared(f"ONNX Runtime cannot run the original ({error})")
    if not comparison.is_conclusive:
        return _not_compared("with these weights, the network ignores its input or drowns it in rounding")

    inner = f", in {counted(comparison.inner_tensors, 'inner tensor')} too" if comparison.inner_tensors else ""
    alone = f" {counted(sites, 'rewritten site')} also passed alone." if sites else ""
    return _measured(comparison, f"{what} agree under ONNX Runtime on seeded inputs, zeros and extremes{inner}.{alone}")


def _proved_sites(best: SearchCandidate) -> int:
    """Prove each site of each exact rewrite by itself, and return how many could be run."""
    count = 0
    normals = NormalStream()
    for before, after in pairwise(best.lineage()):
        step = after.step
        if not isinstance(step, Rewriting) or not step.rewrite.keeps_result:
            continue
        for site in step.sites_in(before):
            comparison = compare_site(before.context, site, normals) if site.name else None
            if comparison and comparison.fault:
                origin = before.request.network.model.origin
                raise RewriteError(origin, step.rewrite.id, f"at {site.name}, {comparison.fault}")
            count += comparison is not None
    return count


def _reference(fixed: FixedModel, first: SearchCandidate) -> tuple[Version, str]:
    """Return what the result must agree with, and words for the two.

    That is the user's file. If the file is fixed at another size, it is compared with c7xsim's copy at that size.
    """
    start = fixed.start
    users = start.original or first.request.network.source.model
    if start.original or (users.has_weights and not first.has_change(ChangeKind.SIZE)):
        return Version.in_file(users), "Your file and the result"
    what = "The model at this size, before and after the rewrites,"
    with suppress(NodeError, RunError):
        if users.has_weights:
            graph = infer(users, least_shapes(users))
            fault = compare(Version.in_file(users), Version.of(pinned(users, graph)), graph, ()).fault
            if fault:
                raise _unwritable(users.origin, fault)
            what = f"Your file runs only at its own size, where c7xsim's copy of it gives the same. {what}"
    return _version(fixed, first), what


def _not_compared(reason: str) -> Proof:
    return Proof(None, f"Values were not compared: {reason}.")


def _measured(comparison: ValueComparison, sentence: str) -> Proof:
    error = comparison.output_error
    if error == inf:
        return Proof(None, sentence)
    size = f"The largest error in an output is {error:.1e} of its largest value." if error else "The outputs are equal."
    return Proof(error, f"{sentence} {size}")


def _exact_runs(best: SearchCandidate) -> list[list[SearchCandidate]]:
    """Split the lineage into runs of candidates that must compute the same. Retraining starts a new run."""
    first, *later = best.lineage()
    runs = [[first]]
    for candidate in later:
        if candidate.changes[-1].keeps_result:
            runs[-1].append(candidate)
        else:
            runs.append([candidate])
    return runs


def _proof_with_retraining(fixed: FixedModel, original: Version, later_runs: list[list[SearchCandidate]]) -> Proof:
    if not fixed.model.has_weights:
        return _not_compared("some of the new layers have no weights until they are trained")
    for run in later_runs:
        if len(run) > 1:
            _checked_run(fixed, _version(fixed, run[0]), run)
    sentence = "The result differs from the original until it is trained again. Each of the other changes is exact."
    return _measured(_compare(fixed.start, original, _version(fixed, fixed.candidate)), sentence)


def _checked_run(fixed: FixedModel, first: Version, run: list[SearchCandidate]) -> ValueComparison:
    """Compare the ends of a run. If they differ, go through it change by change."""
    comparison = _compare(fixed.start, first, _version(fixed, run[-1]))
    if not comparison.fault:
        return comparison
    origin = first.model.origin
    for before, after in pairwise(run):
        try:
            fault = _compare(fixed.start, _version(fixed, before), _version(fixed, after)).fault
        except RunError:  # it was broken before any rewrite
            break
        if fault:
            raise RewriteError(origin, after.changes[-1].id, fault)
    raise _unwritable(origin, comparison.fault)


def _unwritable(origin: str, fault: str) -> InputError:
    return InputError(
        f"{origin}: c7xsim cannot write this model back with the same values: {fault}. Nothing was written."
    )


def _at(fixed: FixedModel, stage: SearchCandidate) -> FixedModel:
    """Return the model as it was at some stage of its lineage."""
    return fixed if stage is fixed.candidate else FixedModel(fixed.start, stage)


def _version(fixed: FixedModel, stage: SearchCandidate) -> Version:
    at_stage = _at(fixed, stage)
    return Version(at_stage.model, at_stage.proto)


def _compare(start: Start, before: Version, after: Version) -> ValueComparison:
    ignored = start.detector.new_tensors if start.detector else ()
    graph = start.candidate.context.graph
    if len(after.model.inputs) > len(graph.inputs):  # some are read only by a part that the compiler is not shown
        graph = infer(after.model, least_shapes(after.model))
    return compare(before, after, graph, ignored)
