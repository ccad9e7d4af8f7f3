"""Compare two versions of a network by their values.

Outputs alone prove little: deep in a network a signal may die away or saturate. So the tensors that rewritten nodes
write are compared too.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from functools import cache, partial
from math import inf

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.fixing.proving.errors import FLOAT16, FLOAT32, ROUNDED, Difference, Tolerance
from c7xsim.fixing.proving.inputs import ProofInputs, Tensors, network_trials
from c7xsim.graph.ir import Array, Graph, Model, one_where_open
from c7xsim.graph.macs import graph_macs
from c7xsim.graph.onnx_file import stated_sides
from c7xsim.graph.topology import descendants
from c7xsim.quantisation.runtime import open_session
from c7xsim.writers.onnx_model import to_onnx
from c7xsim.writers.onnx_nodes import value_info

_ROUNDING_OPS = ("QuantizeLinear", "DynamicQuantizeLinear", "ArgMax", "ArgMin", "Round", "Floor", "Ceil", "Sign")
_COMPARING_OPS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal")
_UNSTABLE_OPS = ("TopK", "NonMaxSuppression", "NonZero", "Unique", "Compress")  # a near tie reorders all that follows
_MOST_INNER_TENSORS = 48  # all are held in memory at once, for both models
_MACS_WORTH_THREADS = 10**10  # one core runs fewer in well under a second, and with less work than several would


class RunError(Exception):
    """ONNX Runtime cannot load or run the model. The message is its own."""


class Runner:
    """A session of ONNX Runtime that runs a model unoptimised, and returns any named tensors, inner ones too."""

    def __init__(self, proto: onnx.ModelProto, names: Sequence[str], threads: int = 0) -> None:
        """Load the model. With `threads` of 0, ONNX Runtime chooses how many to use."""
        self.threads = threads
        self._names = list(names)
        self._inputs = {info.name: info for info in proto.graph.input}
        try:
            self._session = open_session(proto, names, threads)
        except Exception as error:  # its errors share no narrower base
            raise RunError(str(error)) from None

    def run(self, inputs: Tensors) -> Tensors:
        """Run the model, with the inputs cast to the types that it takes. An input that is not given gets zeros."""
        feeds = {}
        try:
            for entry in self._session.get_inputs():
                info = self._inputs[entry.name]
                values = inputs.get(entry.name, np.zeros(one_where_open(stated_sides(info) or ())))
                with np.errstate(over="ignore"):  # a mask is infinite in float16
                    dtype = onnx.helper.tensor_dtype_to_np_dtype(info.type.tensor_type.elem_type)
                    feeds[entry.name] = np.asarray(values, dtype)
            return dict(zip(self._names, self._session.run(self._names, feeds), strict=True))
        except Exception as error:
            raise RunError(str(error)) from None


class Version(Struct, frozen=True):
    """The network at some point of the search, and the message that ONNX Runtime runs for it."""

    model: Model
    proto: onnx.ModelProto

    @staticmethod
    def of(model: Model) -> "Version":
        """Return the model as c7xsim writes it."""
        return Version(model, to_onnx(model))

    @staticmethod
    def in_file(model: Model) -> "Version":
        """Return the model as the user's file has it, so that c7xsim's reader and writer are tested too."""
        if model.file is None:
            return Version.of(model)
        proto = deepcopy(model.file.proto)
        if model.file.path:
            onnx.load_external_data_for_model(proto, str(model.file.path.parent))
        return Version(model, proto)


class ValueComparison(Struct, frozen=True):
    """The differences between two versions."""

    output_error: float  # as a share of the output's largest value
    fault: str  # empty if the two agree
    inner_tensors: int = 0
    is_conclusive: bool = True  # some tensor changed with the input, and the network does not drown errors in its own


def compare(before: Version, after: Version, graph: Graph, ignored: Collection[str]) -> ValueComparison:
    """Compare all but the `ignored` tensors, on inputs for `graph`. Raise RunError if `before` does not run."""
    tolerances = _tolerances(before.model, after.model, ignored)
    names = list(tolerances)
    if not names:
        return ValueComparison(0.0, "", is_conclusive=False)
    outputs = [name for name in names if name in after.model.outputs] or names
    original = before.proto
    if not {info.name for info in original.graph.input}.issuperset(graph.inputs):
        original = _started_at(original, graph)
    reference = Runner(original, names, threads=1 if graph_macs(graph) < _MACS_WORTH_THREADS else 0)
    return compare_on(network_trials(graph), reference, after.proto, tolerances, outputs)


def compare_on(
    trials: list[ProofInputs],
    reference: Runner,
    changed: onnx.ModelProto,
    tolerances: Mapping[str, Tolerance],
    outputs: Sequence[str],
) -> ValueComparison:
    """Compare the tensors that have tolerances. Raise RunError if the reference cannot run the first trial."""
    first = reference.run(trials[0].feeds)
    is_alive = False
    errors = []
    try:
        runner = Runner(changed, list(tolerances), reference.threads)
        for trial in trials:
            wanted = first if trial is trials[0] else _if_it_runs(reference, trial.feeds)
            if wanted is None:
                continue
            differences = _differences(trial, reference, wanted, runner.run(trial.feeds), tolerances)
            errors.append(max(differences[name].error for name in outputs))
            for name, difference in differences.items():
                if difference.fault:
                    return ValueComparison(errors[-1], f"{name} {difference.fault}")
            is_alive = is_alive or any(not np.array_equal(first[name], wanted[name]) for name in tolerances)
    except RunError as error:
        return ValueComparison(inf, f"ONNX Runtime cannot run it ({error})")

    # A larger error passed only as the network's own noise. Zeros and masks alone may leave it nothing to compute.
    limit = max(tolerances[name].error for name in outputs)
    is_clear = min(errors[:2]) <= limit
    largest = max(error for error in errors if error <= limit) if is_clear else min(errors[:2])
    return ValueComparison(largest, "", len(tolerances) - len(outputs), is_alive and largest <= FLOAT16.error)


def _if_it_runs(reference: Runner, feeds: Tensors) -> Tensors | None:
    """Return the original's tensors, or None if it refuses these inputs, as when zeros leave it no boxes."""
    try:
        return reference.run(feeds)
    except RunError:
        return None


def _differences(
    trial: ProofInputs, reference: Runner, wanted: Tensors, got: Tensors, tolerances: Mapping[str, Tolerance]
) -> dict[str, Difference]:
    @cache
    def all_nudged() -> Tensors:
        return _if_it_runs(reference, trial.nudged()) or wanted

    def nudged(name: str) -> Array:
        return all_nudged()[name]

    return {name: tolerances[name].judge(wanted[name], got[name], partial(nudged, name)) for name in tolerances}


def _started_at(proto: onnx.ModelProto, graph: Graph) -> onnx.ModelProto:
    """Make inputs of the inner tensors at which a config starts the network. The file's own inputs get zeros."""
    proto = deepcopy(proto)
    inner = set(graph.inputs).difference(info.name for info in proto.graph.input)
    for node in proto.graph.node:
        node.output[:] = [f"{name}/unread" if name in inner else name for name in node.output]
    for name in sorted(inner):
        proto.graph.input.append(value_info(name, graph.tensors[name].dtype, graph.tensors[name].shape))
    return proto


def _tolerances(before: Model, after: Model, ignored: Collection[str]) -> dict[str, Tolerance]:
    """Return the tensors to compare, each with its tolerance, in the order that they are computed."""
    producers = {name: node for node in before.nodes for name in node.outputs}
    variable = descendants(after.nodes, [entry.name for entry in after.inputs])
    unstable = _downstream_of(after, _UNSTABLE_OPS, variable).union(ignored)
    rounded = _downstream_of(after, (*_ROUNDING_OPS, *_COMPARING_OPS), variable)
    ends = set(after.outputs)
    rewritten = []
    for node in after.nodes:
        if not unstable.isdisjoint(node.outputs):
            ends.update(node.inputs)
        for name in node.outputs:
            old = producers.get(name)
            if old and (old.op != node.op or old.inputs != node.inputs):
                rewritten.append(name)
    spread = rewritten[:: max(1, ceil_div(len(rewritten), _MOST_INNER_TENSORS))]
    compared = (ends.union(spread) & variable & producers.keys()) - unstable

    usual = FLOAT16 if before.float16_weights else FLOAT32
    tolerances = {}
    for node in after.nodes:
        for name in node.outputs:
            if name in compared:
                tolerances[name] = ROUNDED if name in rounded else usual
    return tolerances


def _downstream_of(model: Model, ops: Collection[str], variable: set[str]) -> set[str]:
    roots = [node.outputs[0] for node in model.nodes if node.op in ops and node.outputs[0] in variable]
    return descendants(model.nodes, roots)
