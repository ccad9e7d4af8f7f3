"""Show that the result computes what the original does, or find the change that is at fault."""

from importlib.util import find_spec
from itertools import pairwise
from math import inf

from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import counted
from c7xsim.fixing.comparison import Comparison, RunError, Version, compare
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.start import Start, whole_model


class Proof(Struct, frozen=True):
    """The largest error in an output, and a sentence on what was compared."""

    max_error: float | None
    sentence: str


def prove(start: Start, best: Candidate) -> Proof:
    """Compare the values. Raise InputError, naming the change, if one that should keep the result does not."""
    if start.whole.format != "onnx":
        return _not_compared("the model itself is not changed")
    if not start.whole.has_weights:
        return _not_compared("the model does not hold its weights")
    first_run, *later_runs = _exact_runs(best)
    if not whole_model(start, first_run[-1]).has_weights:
        raise _unwritable(start.whole.origin, "a constant would lose its values")
    if find_spec("onnxruntime") is None:
        return _not_compared("that needs ONNX Runtime. In c7xsim's folder, run: pip install '.[proof]'")
    original = Version(start.original, is_users_file=True) if start.original else _version(start, start.candidate)
    try:
        comparison = _checked_run(start, original, first_run)
        if later_runs:
            return _proof_with_retraining(start, original, later_runs)
    except RunError as error:
        return _not_compared(f"ONNX Runtime cannot run the original ({error})")
    if not comparison.is_conclusive:
        return _not_compared("with these weights, the network ignores its input or drowns it in rounding")

    what = "Original and result" if start.original else "The model at this size, before and after the rewrites,"
    inner = f", in {counted(comparison.inner_tensors, 'inner tensor')} too" if comparison.inner_tensors else ""
    return _measured(comparison, f"{what} agree under ONNX Runtime on seeded inputs{inner}.")


def _not_compared(reason: str) -> Proof:
    return Proof(None, f"Values were not compared: {reason}.")


def _measured(comparison: Comparison, sentence: str) -> Proof:
    error = comparison.output_error
    if error == inf:
        return Proof(None, sentence)
    size = f"The largest error in an output is {error:.1e} of its largest value." if error else "The outputs are equal."
    return Proof(error, f"{sentence} {size}")


def _exact_runs(best: Candidate) -> list[list[Candidate]]:
    """Split the lineage into runs of candidates that must compute the same. Retraining starts a new run."""
    first, *later = best.lineage()
    runs = [[first]]
    for candidate in later:
        if candidate.changes[-1].keeps_result:
            runs[-1].append(candidate)
        else:
            runs.append([candidate])
    return runs


def _proof_with_retraining(start: Start, original: Version, later_runs: list[list[Candidate]]) -> Proof:
    result = _version(start, later_runs[-1][-1])
    if not result.model.has_weights:
        return _not_compared("some of the new layers have no weights until they are trained")
    for run in later_runs:
        if len(run) > 1:
            _checked_run(start, _version(start, run[0]), run)
    sentence = "The result differs from the original until it is trained again. Each of the other changes is exact."
    return _measured(_compare(start, original, result), sentence)


def _checked_run(start: Start, first: Version, run: list[Candidate]) -> Comparison:
    """Compare the ends of a run. If they differ, go through it change by change."""
    comparison = _compare(start, first, _version(start, run[-1]))
    if not comparison.fault:
        return comparison
    origin = first.model.origin
    for before, after in pairwise(run):
        try:
            fault = _compare(start, _version(start, before), _version(start, after)).fault
        except RunError:  # it was broken before any rewrite
            break
        if fault:
            culprit = after.changes[-1].id
            raise InputError(
                f"{origin}: the rewrite {culprit} changes what the model computes: {fault}. "
                "Nothing was written. Leave it out with ",
                Option("skip", culprit),
                ".",
            )
    raise _unwritable(origin, comparison.fault)


def _unwritable(origin: str, fault: str) -> InputError:
    return InputError(
        f"{origin}: c7xsim cannot write this model back with the same values: {fault}. Nothing was written."
    )


def _version(start: Start, candidate: Candidate) -> Version:
    return Version(whole_model(start, candidate))


def _compare(start: Start, before: Version, after: Version) -> Comparison:
    levels = start.detector.levels if start.detector else ()
    without_sigmoids = [level.joined for level in levels if level.joined]
    return compare(before, after, start.candidate.request.shapes, without_sigmoids)
