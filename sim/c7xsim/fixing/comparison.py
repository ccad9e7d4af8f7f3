"""Compare two versions of a network by their values.

Outputs alone prove little: deep in a network a signal may die away or saturate. So the tensors that rewritten nodes
write are compared too.
"""

from collections.abc import Collection, Mapping, Sequence
from math import inf

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Array, Model, Shape
from c7xsim.graph.topology import descendants
from c7xsim.writers.onnx_model import to_onnx

Tensors = dict[str, Array]

_ROUNDING_OPS = ("QuantizeLinear", "DynamicQuantizeLinear", "ArgMax", "ArgMin", "Round", "Floor", "Ceil", "Sign")
_COMPARING_OPS = ("Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal")
_UNSTABLE_OPS = ("TopK", "NonMaxSuppression", "NonZero", "Unique", "Compress")  # a near tie reorders all that follows
_MOST_INNER_TENSORS = 48  # all are held in memory at once, for both models
_NOISE_MARGIN = 10
_PIXEL_RANGE = 255
_FATAL_ONLY = 4
_NUDGE = 1e-5  # about what rounding adds up to in a deep float32 network


class RunError(Exception):
    """ONNX Runtime cannot load or run the model. The message is its own."""


class Runner:
    """A session of ONNX Runtime that runs a model unoptimised, and returns any named tensors, inner ones too."""

    def __init__(self, proto: onnx.ModelProto, names: Sequence[str]) -> None:
        import onnxruntime

        outputs = {info.name for info in proto.graph.output}
        proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names if name not in outputs)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = _FATAL_ONLY
        onnxruntime.set_default_logger_severity(_FATAL_ONLY)  # its kernels warn through this one
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # two sessions share the cores
        self._names = list(names)
        self._types = {info.name: info.type.tensor_type.elem_type for info in proto.graph.input}
        try:
            self._session = onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise RunError(str(error)) from None

    def run(self, inputs: Tensors) -> Tensors:
        """Run the model, with the inputs cast to the types that it takes."""
        feeds = {}
        for entry in self._session.get_inputs():
            feeds[entry.name] = inputs[entry.name].astype(onnx.helper.tensor_dtype_to_np_dtype(self._types[entry.name]))
        try:
            return dict(zip(self._names, self._session.run(self._names, feeds), strict=True))
        except Exception as error:
            raise RunError(str(error)) from None


class Tolerance(Struct, frozen=True):
    """The limit within which two tensors are the same. Errors are shares of the original's largest value."""

    error: float
    outliers: float = 0.0  # the share of elements that may be further off

    def measured(self, wanted: Array, got: Array) -> float:
        """Return the largest error but for the outliers, or infinity if the shapes differ."""
        wanted, got = np.asarray(wanted, np.float64), np.asarray(got, np.float64)
        if wanted.shape != got.shape:
            return float("inf")
        finite = np.isfinite(wanted)
        if not finite.any():
            return 0.0
        errors = np.nan_to_num(abs(got[finite] - wanted[finite]), nan=np.inf, posinf=np.inf)
        largest = np.quantile(errors, 1 - self.outliers, method="lower") if self.outliers else errors.max()
        return float(largest / (abs(wanted[finite]).max() or 1.0))


_FLOAT32 = Tolerance(1e-4)
_FLOAT16 = Tolerance(2e-2)
_ROUNDED = Tolerance(2e-2, outliers=0.02)  # a value that lies on a step falls to either side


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
    """The differences between two versions."""

    output_error: float  # as a share of the output's largest value
    fault: str  # empty if the two agree
    inner_tensors: int = 0
    is_conclusive: bool = True  # some tensor changed with the input, and the network does not drown errors in its own


def compare(before: Version, after: Version, shapes: Mapping[str, Shape], ignored: Collection[str]) -> Comparison:
    """Compare all but the `ignored` tensors. Raise RunError if `before` does not run."""
    tolerances = _tolerances(before.model, after.model, ignored)
    names = list(tolerances)
    if not names:
        return Comparison(0.0, "", is_conclusive=False)
    outputs = [name for name in names if name in after.model.outputs] or names
    inputs = _seeded_inputs(shapes, {entry.name: entry.dtype for entry in before.model.inputs})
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
        noise = _errors(tolerances, originals, reference.run(_nudged(feeds)))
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


def _seeded_inputs(shapes: Mapping[str, Shape], types: Mapping[str, str]) -> list[Tensors]:
    """Return normalised values and raw pixels, since a file does not say which its network expects."""
    random = np.random.default_rng(0)
    normalised: Tensors = {}
    pixels: Tensors = {}
    for name, shape in shapes.items():
        if "float" in types[name]:
            normalised[name] = random.standard_normal(shape).astype(types[name])
            pixels[name] = random.uniform(0, _PIXEL_RANGE, shape).astype(types[name])
        else:  # 8 bits are a picture; wider integers index something, which has at least two entries
            values = 256 if types[name] in ("uint8", "int8") else 2
            normalised[name] = random.integers(0, values, shape).astype(types[name])
            pixels[name] = random.integers(0, values, shape).astype(types[name])
    return [normalised, pixels]


def _nudged(inputs: Tensors) -> Tensors:
    """Move the inputs by a rounding error, to show how much the network itself magnifies one."""
    random = np.random.default_rng(1)
    changed = dict(inputs)
    for name, values in inputs.items():
        if values.dtype.kind == "f":
            changed[name] = values * (1 + _NUDGE * random.standard_normal(values.shape))
    return changed
