"""Compare two versions of a network by their values.

Outputs alone prove little: deep in a network a signal may die away or saturate. So the tensors that rewritten nodes
write are compared too.
"""

from collections.abc import Collection, Mapping
from math import inf

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.fixing.values import RunError, Runner, Tensors, Tolerance, nudged, seeded_inputs
from c7xsim.graph.ir import Model, Shape
from c7xsim.graph.topology import descendants
from c7xsim.writers.onnx_model import to_onnx

_FLOAT32 = Tolerance(1e-4)
_FLOAT16 = Tolerance(2e-2)
_ROUNDED = Tolerance(2e-2, outliers=0.02)  # a value that lies on a step falls to either side
_ROUNDING_OPS = ("QuantizeLinear", "DynamicQuantizeLinear", "ArgMax", "ArgMin", "Round", "Floor", "Ceil", "Sign")
_COMPARING_OPS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal")
_UNSTABLE_OPS = ("TopK", "NonMaxSuppression", "NonZero", "Unique", "Compress")  # a near tie reorders all that follows
_MOST_INNER_TENSORS = 48  # all are held in memory at once, for both models
_NOISE_MARGIN = 10


class Version(Struct, frozen=True):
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


class Comparison(Struct, frozen=True):
    """How two versions differ."""

    output_error: float  # as a share of the output's largest value
    fault: str  # empty if the two agree
    inner_tensors: int = 0
    is_telling: bool = True  # some tensor changed with the input, and the network does not drown errors in its own


def compare(before: Version, after: Version, shapes: Mapping[str, Shape], ignored: Collection[str]) -> Comparison:
    """Raises RunError if `before` does not run. `ignored` tensors keep their names, but not their values."""
    tolerances = _tolerances(before.model, after.model, ignored)
    names = list(tolerances)
    if not names:
        return Comparison(0.0, "", is_telling=False)
    outputs = [name for name in names if name in after.model.outputs] or names
    inputs = seeded_inputs(shapes, {entry.name: entry.dtype for entry in before.model.inputs})
    reference = Runner(before.proto(), names)
    wanted = [reference.run(feeds) for feeds in inputs]
    try:
        runner = Runner(after.proto(), names)
        got = [runner.run(feeds) for feeds in inputs]
    except RunError as error:
        return Comparison(inf, f"ONNX Runtime cannot run it ({error})")

    clean_errors, noisy_errors = [], []
    for feeds, originals, results in zip(inputs, wanted, got, strict=True):
        errors = _errors(tolerances, originals, results)
        output_error = max(errors[name] for name in outputs)
        suspects = [name for name in names if errors[name] > tolerances[name].error]
        if not suspects:
            clean_errors.append(output_error)
            continue
        # Inputs of the wrong range can make a network so unstable that its own rounding hides any error.
        noise = _errors(tolerances, originals, reference.run(nudged(feeds)))
        for name in suspects:
            if errors[name] > _NOISE_MARGIN * noise[name]:
                return Comparison(output_error, f"{name} is off by {errors[name]:.1e} of its largest value")
        noisy_errors.append(output_error)
    largest = max(clean_errors) if clean_errors else min(noisy_errors)
    is_alive = any(not np.array_equal(wanted[0][name], wanted[1][name]) for name in names)
    return Comparison(largest, "", len(names) - len(outputs), is_alive and largest <= _FLOAT16.error)


def _errors(tolerances: Mapping[str, Tolerance], wanted: Tensors, got: Tensors) -> dict[str, float]:
    return {name: tolerance.measured(wanted[name], got[name]) for name, tolerance in tolerances.items()}


def _tolerances(before: Model, after: Model, ignored: Collection[str]) -> dict[str, Tolerance]:
    """The tensors to compare, in the order that they are computed."""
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

    usual = _FLOAT16 if before.float16_weights else _FLOAT32
    tolerances = {}
    for node in after.nodes:
        for name in node.outputs:
            if name in compared:
                tolerances[name] = _ROUNDED if name in rounded else usual
    return tolerances


def _downstream_of(model: Model, ops: Collection[str], variable: set[str]) -> set[str]:
    roots = [node.outputs[0] for node in model.nodes if node.op in ops and node.outputs[0] in variable]
    return descendants(model.nodes, roots)
