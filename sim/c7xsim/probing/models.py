"""A network as it lies in a kit: an ONNX file with weights, TI's options for it, and a model YAML if it needs one."""

import zlib
from math import prod, sqrt
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.files import read_text
from c7xsim.compiler.precision_scales import scale_type_of
from c7xsim.compiler.target import Target
from c7xsim.fixing.heads.postprocessing import append_detection
from c7xsim.fixing.heads.prototxt import at_size, prototxt_of
from c7xsim.fixing.package.runtime_options import compile_options, is_quantised
from c7xsim.graph.ir import Array, Model, Node, Shape, constant_of
from c7xsim.graph.pinning import pinned
from c7xsim.probing.pool import Probe, opset_for
from c7xsim.request import Request
from c7xsim.targets.behaviour import DENIES_BY_NAME, newest_ir_version
from c7xsim.targets.options import Options
from c7xsim.writers.onnx_model import to_onnx

FOLDER = "models"
_WEIGHT_LEVELS = (-1.5, -0.5, 0.5, 1.5)  # few values, so that a packed kit is small; none is zero, which TIDL may skip
_IN_COLUMNS = {"device", "overrides", "sdk", "bits", "batch", "cores"}
_QUIET_BIAS = -4  # as in a trained detection head, so that noise yields no boxes
# Time does not depend on how well a network is calibrated, so the quickest calibration serves.
_QUICK = {
    "accuracy_level": 0,
    "advanced_options:calibration_frames": 2,
    "advanced_options:calibration_iterations": 1,
}


class KitModel(Struct, frozen=True, eq=False):
    """One compilation. Paths are from the kit's folder."""

    name: str
    family: str
    role: str  # probe, or check for a user's own model
    target: Target
    options: dict[str, Any]  # TI's
    files: dict[str, str | bytes]

    @property
    def path(self) -> str:
        """The file that c7xsim simulates: the YAML if there is one."""
        config = f"{FOLDER}/{self.name}.yaml"
        return config if config in self.files else onnx_path(self.name)


def onnx_path(name: str) -> str:
    """Return the path of a model's ONNX file, from the kit's folder."""
    return f"{FOLDER}/{name}.onnx"


def of_probe(probe: Probe) -> KitModel:
    """Return the probe's files."""
    request, detector = probe.build.request, probe.draft.detector
    proto = to_onnx(_with_weights(request.network.source.model, probe.name, _QUIET_BIAS if detector else 0))
    if detector:
        append_detection(proto, detector)
    heads = prototxt_of(detector) if detector else ""
    return _kit_model(probe.name, probe.family, "probe", request, proto.SerializeToString(), heads)


def of_own(name: str, request: Request) -> KitModel:
    """Return the files of a user's ONNX model, at its size and batch. Weights that it lacks are made up."""
    source, target = request.network.source, request.target
    shapes = request.shapes
    if target.batch != target.model_batch:
        shapes = {entry: (target.batch, *shape[1:]) for entry, shape in shapes.items()}
    model = pinned(source.model, request.network.with_model(source.model).at(shapes))
    model = replace(model, opset=model.opset or opset_for(target.sdk))
    proto = to_onnx(_with_weights(model, name, 0))
    proto.ir_version = min(proto.ir_version, newest_ir_version(target.sdk))  # as TI's runner lowers it
    heads = read_text(Path(source.heads.origin)) if source.heads else ""
    if heads and request.size:
        heads = at_size(heads, request.size)
    return _kit_model(name, name, "check", request, proto.SerializeToString(), heads)


def _kit_model(name: str, family: str, role: str, request: Request, onnx: bytes, heads: str) -> KitModel:
    options = _ti_options(request)
    files: dict[str, str | bytes] = {onnx_path(name): onnx}
    beside_yaml = {}
    if heads:
        files[f"{FOLDER}/{name}.prototxt"] = heads
        options["object_detection:meta_layers_names_list"] = f"{FOLDER}/{name}.prototxt"
        beside_yaml["object_detection:meta_layers_names_list"] = f"{name}.prototxt"
    if role == "check" or not _fits_columns(request.options):
        session = {"model_path": f"{name}.onnx", "model_surgery": False, "runtime_options": options | beside_yaml}
        files[f"{FOLDER}/{name}.yaml"] = yaml.safe_dump({"session": session}, sort_keys=False, allow_unicode=True)
    return KitModel(name, family, role, request.target, options | _QUICK, files)


def _fits_columns(options: Options) -> bool:
    """Tell whether the columns of a table of timings can say all that these options say."""
    return {name for name, value in vars(options).items() if value is not None} <= _IN_COLUMNS


def _ti_options(request: Request) -> dict[str, Any]:
    """Return the options under which TI's compiler should do what c7xsim simulates."""
    target, options = request.target, request.options
    operators = {node.op for node in request.network.source.model.nodes}
    by_type = "deny_list:layer_type" if DENIES_BY_NAME.on(target.rules) else "deny_list"
    keeps_scales = is_quantised(request.network.model) and options.prequantised is not False
    chosen = {
        **compile_options(request),
        "advanced_options:quantization_scale_type": scale_type_of(target),
        "advanced_options:prequantized_model": 1 if keeps_scales else None,
        by_type: ", ".join(name for name in options.deny or () if name in operators),
        "deny_list:layer_name": ", ".join(name for name in options.deny or () if name not in operators),
        "allow_list:layer_name": ", ".join(options.allow or ()),
        "object_detection:meta_arch_type": options.meta_arch_type,
        "object_detection:confidence_threshold": options.confidence_threshold,
        "object_detection:top_k": options.top_k,
        "object_detection:keep_top_k": options.keep_top_k,
    }
    return {key: value for key, value in chosen.items() if value not in (None, "")}


def _with_weights(model: Model, name: str, bias: float) -> Model:
    """Give values to the constants that lack them. The name is the seed, so a probe is the same in every kit."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    constants = dict(model.constants)
    for node in model.nodes:
        for position, operand in enumerate(node.inputs):
            tensor = constants.get(operand)
            if tensor and not tensor.has_values:
                values = _values(node, position, tensor.shape, bias, random)
                constants[operand] = constant_of(values.astype(tensor.dtype))
    return replace(model, constants=constants)


def _values(node: Node, position: int, shape: Shape, bias: float, random: np.random.Generator) -> Array:
    """Return values that keep a layer's outputs about as large as its inputs."""
    if len(shape) > 1:
        taps = shape[-2] if node.op == "MatMul" else prod(shape[1:])
        return random.choice(np.divide(_WEIGHT_LEVELS, sqrt(taps)), shape)
    if node.op == "Conv" and position == 2:
        return np.full(shape, bias)
    return random.uniform(0.5, 1.5, shape)
