"""Run two ONNX models on the same seeded inputs, and measure how far their tensors differ."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from msgspec import Struct

from c7xsim.graph.ir import Array, Shape

Tensors = dict[str, Array]

_PIXEL_RANGE = 255
_FATAL_ONLY = 4
_NUDGE = 1e-5  # about what rounding adds up to in a deep float32 network


class RunError(Exception):
    """ONNX Runtime cannot load or run the model. The message is its own."""


class Runner:
    """A model in ONNX Runtime, exactly as it is written, that gives the named tensors whether outputs or not."""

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
        """The inputs are cast to the types that this model takes."""
        feeds = {}
        for entry in self._session.get_inputs():
            feeds[entry.name] = inputs[entry.name].astype(onnx.helper.tensor_dtype_to_np_dtype(self._types[entry.name]))
        try:
            return dict(zip(self._names, self._session.run(self._names, feeds), strict=True))
        except Exception as error:
            raise RunError(str(error)) from None


def seeded_inputs(shapes: Mapping[str, Shape], types: Mapping[str, str]) -> list[Tensors]:
    """Networks expect either normalised values or raw pixels, and a file does not say which: so one of each."""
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


def nudged(inputs: Tensors) -> Tensors:
    """The same inputs but for rounding, which shows how much the network itself magnifies rounding."""
    random = np.random.default_rng(1)
    changed = dict(inputs)
    for name, values in inputs.items():
        if values.dtype.kind == "f":
            changed[name] = values * (1 + _NUDGE * random.standard_normal(values.shape))
    return changed


class Tolerance(Struct, frozen=True):
    """When two tensors count as the same. Errors are shares of the original's largest value."""

    error: float
    outliers: float = 0.0  # the share of elements that may be further off

    def measured(self, wanted: Any, got: Any) -> float:
        """The largest error but for the outliers; infinite if the shapes differ."""
        wanted, got = np.asarray(wanted, np.float64), np.asarray(got, np.float64)
        if wanted.shape != got.shape:
            return float("inf")
        finite = np.isfinite(wanted)
        if not finite.any():
            return 0.0
        errors = np.nan_to_num(abs(got[finite] - wanted[finite]), nan=np.inf, posinf=np.inf)
        largest = np.quantile(errors, 1 - self.outliers, method="lower") if self.outliers else errors.max()
        return float(largest / (abs(wanted[finite]).max() or 1.0))
