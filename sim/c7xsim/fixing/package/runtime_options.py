"""The dictionary of options that TI's ONNX Runtime and TFLite delegate take."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from c7xsim.compiler.precision_scales import FROM_TFLITE, scale_type_of
from c7xsim.fixing.package.deployment import Deployment
from c7xsim.graph.ir import Model
from c7xsim.request import Request
from c7xsim.results.fix import HEADS_FILE
from c7xsim.targets import behaviour

SCALE_TYPE = "advanced_options:quantization_scale_type"
_DENIED_TYPES = "deny_list:layer_type"
HEADS_KEY = "object_detection:meta_layers_names_list"
_GROUPS = ("advanced_options", "object_detection")
# These describe an earlier compilation, or are said another way below.
_STALE_OPTIONS = ("version", "deny_list", _DENIED_TYPES, "deny_list:layer_name", "artifacts_folder")
_HEAD_OPTIONS = ("meta_arch_type", "meta_layers_names_list", "model_type")
_QUANTISED_TYPES = ("uint8", "int8")


def runtime_options(deployment: Deployment) -> dict[str, Any]:
    """Return the chosen options, and then any others of the user's own."""
    chosen = {
        **compile_options(deployment.request),
        **_quantisation_options(deployment),
        **_arm_options(deployment),
        **_detection_options(deployment),
    }
    chosen = {key: value for key, value in chosen.items() if value not in (None, "", [])}
    replaced = {*map(_short, chosen), *_STALE_OPTIONS, *(() if deployment.heads else _HEAD_OPTIONS)}
    if deployment.request.options.mixed_precision_factor == 1:  # it is off, or a list has taken its place
        replaced.add("mixed_precision_factor")
    return chosen | {key: value for key, value in _own_options(deployment).items() if _short(key) not in replaced}


def is_quantised(model: Model) -> bool:
    """Tell whether the model has its own scales: an ONNX one in QDQ form, or a TFLite one that computes in 8 bits."""
    if model.format == "onnx":
        return any(node.op == "QuantizeLinear" for node in model.nodes)
    products = [node for node in model.nodes if node.op in ("Conv", "Dense", "Gemm", "MatMul") and node.inputs[1:]]
    weights = [model.constants[node.inputs[1]] for node in products if node.inputs[1] in model.constants]
    has_integer_inputs = any(entry.dtype in _QUANTISED_TYPES for entry in model.inputs)
    quantises = has_integer_inputs or any(node.op == "QuantizeLinear" for node in model.nodes)
    return quantises and any(tensor.dtype in _QUANTISED_TYPES for tensor in weights)


def compile_options(request: Request) -> dict[str, Any]:
    """Return the options that decide the compiled layers. One that is None or empty is to be left out."""
    target, options = request.target, request.options
    advanced = {
        "add_data_convert_ops": target.data_convert,
        "high_resolution_optimization": int(target.high_res),
        "output_feature_16bit_names_list": ", ".join(options.features_16bit or ()),
        "params_16bit_names_list": ", ".join(options.weights_16bit or ()),
        "max_num_subgraph_nodes": options.max_subgraph_nodes,
        "pre_batchnorm_fold": 0 if options.fold_input_batchnorm is False else None,
    }
    if target.batch > 1:
        advanced["batch_mode"] = int(target.stitches_frames)
    if target.cores > 1:
        advanced["inference_mode"] = target.inference_mode
        advanced["num_cores"] = target.cores
    return {"tensor_bits": target.bits, **{f"advanced_options:{key}": value for key, value in advanced.items()}}


def _quantisation_options(deployment: Deployment) -> dict[str, Any]:
    """Return the kind of scales and the amount of calibration. A quantised model must be told to keep its scales."""
    request = deployment.request
    model, options = request.network.model, request.options
    keeps_scales = is_quantised(model) and options.prequantised is not False
    scale_type = scale_type_of(request.target)
    may_take_own = options.scale_type in (None, FROM_TFLITE) and request.target.device.mma.asymmetric
    if keeps_scales and model.format == "tflite" and may_take_own:
        scale_type = FROM_TFLITE
    return {
        SCALE_TYPE: scale_type,
        "advanced_options:prequantized_model": 1 if keeps_scales and model.format == "onnx" else None,
        "advanced_options:calibration_frames": options.calibration_frames,
        "advanced_options:calibration_iterations": options.calibration_passes,
    }


def _arm_options(deployment: Deployment) -> dict[str, Any]:
    """Return the options that keep nodes on the Arm. TI has one deny list for operators and one for nodes."""
    model, options = deployment.request.network.source.model, deployment.request.options
    operators: set[str] = set()
    for node in model.nodes:
        operators.update((node.op, node.file_op, str(node.attrs.get("file_code", ""))))
    types = [name for name in deployment.deny if name in operators]
    by_type: dict[str, Any] = {_DENIED_TYPES: types}  # the runner splits a text into letters
    if not behaviour.DENIES_BY_NAME.on(deployment.request.target.rules):  # both newer keys are assumed to come together
        by_type = {"deny_list": ", ".join(types)}
    return {
        **by_type,
        "deny_list:layer_name": ", ".join(name for name in deployment.deny if name not in operators),
        "allow_list:layer_name": ", ".join(options.allow or ()),
        "max_num_subgraphs": options.max_subgraphs,
    }


def _detection_options(deployment: Deployment) -> dict[str, Any]:
    """Return the detection layer's options. The runner overwrites the prototxt's thresholds with these."""
    heads, options = deployment.heads, deployment.request.options
    if heads is None:
        return {}
    thresholds = {
        "confidence_threshold": heads.scoring.confidence_threshold,
        "nms_threshold": heads.nms_threshold,
        "top_k": heads.scoring.top_k,
        "keep_top_k": heads.scoring.keep_top_k,
    }
    own = {_short(key): value for key, value in _own_options(deployment).items() if value is not None}
    return {
        "object_detection:meta_arch_type": options.meta_arch_type,
        HEADS_KEY: HEADS_FILE,
        **{f"object_detection:{key}": own.get(key, value) for key, value in thresholds.items()},
    }


def _own_options(deployment: Deployment) -> dict[str, Any]:
    """Return the user's options, with flat keys. Of two that differ only in their prefix, the later counts."""
    session = deployment.own.session
    entries: list[tuple[str, Any]] = []
    for options in (session.get("runtime_options"), session.get("ext_options"), deployment.runtime_options):
        for key, value in (options or {}).items():
            if key in _GROUPS and isinstance(value, Mapping):
                entries += [(f"{key}:{inner}", setting) for inner, setting in value.items()]
            else:
                entries.append((str(key), str(value) if isinstance(value, Path) else value))
    return dict({_short(key): (key, value) for key, value in entries}.values())


def _short(key: str) -> str:
    group, _, rest = key.lower().partition(":")
    return rest if group in _GROUPS else key.lower()
