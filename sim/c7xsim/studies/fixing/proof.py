"""Show that the result computes what the original does, or find the change that is at fault.

Outputs alone prove little: deep in a network a signal may die away or saturate. So the tensors that each rewrite
writes are compared too.
"""

from dataclasses import dataclass
from importlib.util import find_spec
from itertools import pairwise
from math import inf

import numpy as np
import onnx

from c7xsim.base.errors import InputError
from c7xsim.base.units import ceil_div, counted
from c7xsim.graph.ir import Model
from c7xsim.graph.topology import descendants
from c7xsim.studies.fixing.candidate import Candidate
from c7xsim.studies.fixing.model_file import whole_model
from c7xsim.studies.fixing.start import Start
from c7xsim.studies.fixing.values import RunError, Runner, Tolerance, nudged, seeded_inputs
from c7xsim.writers.onnx_model import to_onnx

_FLOAT32 = Tolerance(1e-4)
_FLOAT16 = Tolerance(2e-2)
_ROUNDED = Tolerance(2e-2, outliers=0.02)  # a value that lies on a step falls to either side
_ROUNDING_OPS = ("QuantizeLinear", "DynamicQuantizeLinear", "ArgMax", "ArgMin", "Round", "Floor", "Ceil", "Sign")
_COMPARING_OPS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal")
_UNSTABLE_OPS = ("TopK", "NonMaxSuppression", "NonZero", "Unique", "Compress")  # a near tie reorders all that follows
_MOST_INNER_TENSORS = 48  # all are held in memory at once, for both models


@dataclass(frozen=True)
class Proof:
    """What was compared, and with what outcome."""

    max_error: float | None
    sentence: str


@dataclass(frozen=True)
class _Version:
    """The network at some point of the search."""

    model: Model
    is_users_file: bool = False  # run the file itself, so that c7xsim's reader and writer are tested too

    def proto(self) -> onnx.ModelProto:
        if not self.is_users_file or self.model.file is None:
            return to_onnx(self.model)
        proto = onnx.ModelProto()
        proto.CopyFrom(self.model.file.proto)
        if self.model.file.path:
            onnx.load_external_data_for_model(proto, str(self.model.file.path.parent))
        return proto


@dataclass(frozen=True)
class _Comparison:
    output_error: float
    inner_tensors: int
    fault: str  # empty if the two agree
    is_alive: bool  # some tensor changed with the input


class _OriginalDoesNotRunError(Exception):
    pass


def prove(start: Start, best: Candidate) -> Proof:
    """Raises InputError, naming the change, if one that should keep the result does not."""
    if start.whole.format != "onnx":
        return Proof(None, "Values were not compared: the model itself is not changed.")
    if not start.whole.has_weights:
        return Proof(None, "Values were not compared: the model does not hold its weights.")
    if find_spec("onnxruntime") is None:
        return Proof(None, "Values were not compared: that needs ONNX Runtime, as in pip install 'c7xsim[proof]'.")
    try:
        return _proof(start, best)
    except _OriginalDoesNotRunError as error:
        return Proof(None, f"Values were not compared: ONNX Runtime cannot run the original ({error}).")


def _proof(start: Start, best: Candidate) -> Proof:
    original = _original(start)
    exact_runs: list[list[Candidate]] = [[start.candidate]]
    for candidate in best.lineage()[1:]:
        if candidate.changes[-1].keeps_result:
            exact_runs[-1].append(candidate)
        else:
            exact_runs.append([candidate])

    comparison = _checked_run(start, original, exact_runs[0])
    if len(exact_runs) > 1:
        return _proof_with_retraining(start, original, exact_runs[1:])
    if not comparison.is_alive:
        return Proof(None, "Values prove nothing here: with these weights, nothing compared depends on the input.")
    what = "Original and result" if start.original else "The model at this size, before and after the rewrites,"
    inner = f", as do {counted(comparison.inner_tensors, 'inner tensor')}" if comparison.inner_tensors else ""
    sentence = f"{what} agree under ONNX Runtime on seeded inputs{inner}."
    return Proof(comparison.output_error, f"{sentence} {_error_text(comparison.output_error)}")


def _proof_with_retraining(start: Start, original: _Version, later_runs: list[list[Candidate]]) -> Proof:
    result = _Version(whole_model(start, later_runs[-1][-1]))
    if not result.model.has_weights:
        return Proof(None, "Values were not compared: some of the new layers have no weights until they are trained.")
    for run in later_runs:
        if len(run) > 1:
            _checked_run(start, _Version(whole_model(start, run[0])), run)
    error = _compare(start, original, result).output_error
    sentence = "The result differs from the original until it is trained again; the other changes were proved apart."
    return Proof(error, f"{sentence} {_error_text(error)}") if error < inf else Proof(None, sentence)


def _error_text(error: float) -> str:
    return f"The largest error in an output is {error:.1e} of its largest value."


def _original(start: Start) -> _Version:
    if start.original is None:
        return _Version(whole_model(start, start.candidate))
    return _Version(start.original, is_users_file=True)


def _checked_run(start: Start, first: _Version, run: list[Candidate]) -> _Comparison:
    """Compare the ends of a run of exact changes. If they differ, go through it change by change."""
    comparison = _compare(start, first, _Version(whole_model(start, run[-1])))
    if not comparison.fault:
        return comparison
    culprit, fault = "writing the model back as ONNX", comparison.fault
    remedy = ""
    for before, after in pairwise(run):
        step = _compare(start, _Version(whole_model(start, before)), _Version(whole_model(start, after)))
        if step.fault:
            change = after.changes[-1]
            culprit, fault = f"the rewrite {change.id}", step.fault
            remedy = f" Leave it out with --skip {change.id}."
            break
    raise InputError(
        f"{first.model.origin}: {culprit} changes what the model computes: {fault}. Nothing was written.{remedy}"
    )


def _compare(start: Start, before: _Version, after: _Version) -> _Comparison:
    tolerances = _tolerances(start, before.model, after.model)
    names = list(tolerances)
    inputs = seeded_inputs(start.candidate.request.shapes, {entry.name: entry.dtype for entry in before.model.inputs})
    try:
        reference = Runner(before.proto(), names)
        wanted = [reference.run(feeds) for feeds in inputs]
    except RunError as error:
        raise _OriginalDoesNotRunError(error) from None
    try:
        runner = Runner(after.proto(), names)
        got = [runner.run(feeds) for feeds in inputs]
    except RunError as error:
        return _Comparison(inf, 0, f"ONNX Runtime cannot run it ({error})", is_alive=True)

    output_error = 0.0
    fault = ""
    outputs = [name for name in names if name in after.model.outputs] or names
    for feeds, originals, results in zip(inputs, wanted, got, strict=True):
        errors = {name: tolerances[name].measured(originals[name], results[name]) for name in names}
        output_error = max(output_error, *(errors[name] for name in outputs))
        suspects = [name for name in names if errors[name] > tolerances[name].error]
        noisy = reference.run(nudged(feeds)) if suspects and not fault else {}
        for name in suspects if noisy else ():
            noise = tolerances[name].measured(originals[name], noisy[name])
            if errors[name] > tolerances[name].widened(noise).error:
                fault = fault or f"{name} is off by {errors[name]:.1e} of its largest value"
    is_alive = any(not np.array_equal(wanted[0][name], wanted[1][name], equal_nan=True) for name in names)
    return _Comparison(output_error, len(names) - len(outputs), fault, is_alive)


def _tolerances(start: Start, before: Model, after: Model) -> dict[str, Tolerance]:
    """The tensors to compare, in the order that they are computed."""
    producers = {name: node for node in before.nodes for name in node.outputs}
    unstable = descendants(after.nodes, _written_by(after, _UNSTABLE_OPS))
    rounded = descendants(after.nodes, _written_by(after, (*_ROUNDING_OPS, *_COMPARING_OPS)))
    variable = descendants(after.nodes, [entry.name for entry in after.inputs])
    ends = set(after.outputs)
    rewritten = []
    for node in after.nodes:
        if not unstable.isdisjoint(node.outputs) or (start.detector and ends.intersection(node.outputs)):
            ends.update(node.inputs)
        for name in node.outputs:
            old = producers.get(name)
            if old and (old.op != node.op or old.inputs != node.inputs):
                rewritten.append(name)
    wanted = ends.union(rewritten[:: max(1, ceil_div(len(rewritten), _MOST_INNER_TENSORS))])
    comparable = (variable & producers.keys()) - unstable
    if start.detector:  # a YOLOX head has lost its Sigmoids
        comparable -= {level.joined for level in start.detector.levels}

    usual = _FLOAT16 if before.float16_weights else _FLOAT32
    tolerances = {}
    for node in after.nodes:
        for name in wanted.intersection(node.outputs) & comparable:
            tolerances[name] = _ROUNDED if name in rounded else usual
    return tolerances


def _written_by(model: Model, ops: tuple[str, ...]) -> list[str]:
    variable = descendants(model.nodes, [entry.name for entry in model.inputs])
    return [name for node in model.nodes if node.op in ops for name in node.outputs if name in variable]
