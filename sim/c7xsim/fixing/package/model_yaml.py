"""config.yaml: TI's model YAML, whose `runtime_options` are the dictionary for ONNX Runtime and TFLite."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from c7xsim.base.files import is_file
from c7xsim.fixing.package.deployment import Deployment
from c7xsim.results.fix import HEADS_FILE, IMPORT_FILE
from c7xsim.targets.loading import chip_names
from c7xsim.targets.options import INPUT_TYPES, Options

_HEADER = """\
# Written by c7xsim fix. TI's compiler has not checked it.
# Compile with: tidlrunner-cli compile --config_path config.yaml
# input_mean and input_scale must be those that the network was trained with.
"""
_GROUPS = ("advanced_options", "object_detection")
# These describe an earlier compilation, or are said another way below.
_STALE_SESSION_KEYS = ("model_file", "model_folder", "artifacts_folder", "run_dir", "tensor_bits", "tidl_offload")
_STALE_OPTIONS = ("version", "deny_list", "deny_list:layer_type", "deny_list:layer_name", "artifacts_folder")
_HEAD_OPTIONS = ("meta_arch_type", "meta_layers_names_list", "model_type")


def model_yaml(deployment: Deployment) -> str:
    """Return the text of config.yaml, which keeps any other keys of the user's own YAML."""
    own = deployment.own
    document = dict(own.document) if "session" in own.document else {}
    if deployment.has_heads:
        document.setdefault("task_type", "detection")
    if deployment.changes_outputs:
        document.pop("postprocess", None)
    document["preprocess"] = _preprocess(deployment, document.get("preprocess"))
    document["session"] = _session(deployment)
    info = document.get("model_info")
    document["model_info"] = {**(info if isinstance(info, dict) else {}), "c7xsim": _simulation_settings(deployment)}
    return _HEADER + yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=float("inf"))


def _preprocess(deployment: Deployment, own: object) -> dict[str, Any]:
    request = deployment.request
    preprocess = dict(own) if isinstance(own, dict) else {}
    if request.size is None:
        return preprocess
    if request.options.size or not preprocess:
        preprocess["resize"] = list(request.size)
        preprocess["crop"] = list(request.size)
    preprocess.setdefault("data_layout", "NHWC" if request.network.images[0].channels_last else "NCHW")
    if deployment.own.setting("inDataFormat") == "0":
        preprocess["reverse_channels"] = True
    return preprocess


def _session(deployment: Deployment) -> dict[str, Any]:
    request, own = deployment.request, deployment.own
    model = request.network.model
    session: dict[str, Any] = {
        "session_name": "tflitert" if model.format == "tflite" else "onnxrt",
        "model_id": Path(request.network.source.name).stem,
        "input_optimization": _input_type(request.options) != "float32",
        "input_mean": _numbers(own.setting("inMean")),
        "input_scale": _numbers(own.setting("inScale")),
        "input_details": None,
        "output_details": None,
        "num_inputs": len(model.inputs),
    }
    session.update({key: value for key, value in own.session.items() if key not in _STALE_SESSION_KEYS})
    if request.options.size or request.network.source.network_given or deployment.changes_outputs:
        session.update(input_details=None, output_details=None)
    session["model_path"] = deployment.model_path
    if request.target.device.chip in chip_names():
        session["target_device"] = request.target.device.chip.upper()
    else:
        session.pop("target_device", None)
    if model.format == "onnx":  # unsaid, TI's runner would rewrite the model that was timed
        surgery = request.options.model_surgery or False
        session["model_surgery"] = dict.fromkeys(surgery, True) if isinstance(surgery, tuple) else surgery
    session["runtime_options"] = _runtime_options(deployment)
    return session


def _numbers(text: str) -> list[float] | None:
    try:
        return [float(word) for word in text.replace(",", " ").split()] or None
    except ValueError:
        return None


def _runtime_options(deployment: Deployment) -> dict[str, Any]:
    chosen = {**_compile_options(deployment), **_arm_options(deployment)}
    if deployment.has_heads:
        chosen["object_detection:meta_arch_type"] = deployment.request.options.meta_arch_type
        chosen["object_detection:meta_layers_names_list"] = HEADS_FILE
    chosen = {key: value for key, value in chosen.items() if value not in (None, "")}
    replaced = {*map(_short, chosen), *_STALE_OPTIONS, *(() if deployment.has_heads else _HEAD_OPTIONS)}
    own = {**_flat(deployment.own.session.get("runtime_options") or {}), **_flat(deployment.runtime_options)}
    return {**chosen, **{key: value for key, value in own.items() if _short(key) not in replaced}}


def _compile_options(deployment: Deployment) -> dict[str, Any]:
    target, options = deployment.request.target, deployment.request.options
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
        advanced["inference_mode"] = 2 if target.splits_layers else 1
        advanced["num_cores"] = target.cores
    return {"tensor_bits": target.bits, **{f"advanced_options:{key}": value for key, value in advanced.items()}}


def _arm_options(deployment: Deployment) -> dict[str, Any]:
    """Return the options that keep nodes on the Arm. TI has one deny list for operators and one for nodes."""
    model, options = deployment.request.network.source.model, deployment.request.options
    operators: set[str] = set()
    for node in model.nodes:
        operators.update((node.op, node.file_op, str(node.attrs.get("file_code", ""))))
    return {
        "deny_list:layer_type": ", ".join(name for name in deployment.deny if name in operators),
        "deny_list:layer_name": ", ".join(name for name in deployment.deny if name not in operators),
        "allow_list:layer_name": ", ".join(options.allow or ()),
        "max_num_subgraphs": options.max_subgraphs,
    }


def _flat(options: Mapping[str, Any]) -> dict[str, Any]:
    flat = {}
    for key, value in options.items():
        if key in _GROUPS and isinstance(value, Mapping):
            flat.update({f"{key}:{inner}": setting for inner, setting in value.items()})
        else:
            flat[str(key)] = str(value) if isinstance(value, Path) else value
    return flat


def _short(key: str) -> str:
    group, _, rest = key.lower().partition(":")
    return rest if group in _GROUPS else key.lower()


def _simulation_settings(deployment: Deployment) -> dict[str, Any]:
    """Return the settings that TI's keys cannot hold. c7xsim reads them back, and TI's tools pass over them."""
    request = deployment.request
    target, options = request.target, request.options
    settings: dict[str, Any] = {
        "sdk": target.sdk.with_patch,
        "device": _device_of(options, target.device.name),
        "overrides": dict(options.overrides or ()),
        "input_type": _input_type(options),
        "batch": options.batch,
        "exact": options.exact,
    }
    if request.network.model.format != "onnx" and options.size:  # the model itself is not written at that size
        settings["size"] = [f"{name}={height}x{width}".lstrip("=") for name, (height, width) in options.size]
    if target.flow == "tidlrt":
        settings["import_config"] = IMPORT_FILE
    return {key: value for key, value in settings.items() if value}


def _input_type(options: Options) -> str | None:
    """Return the type of the inputs. A config gives one for each input, and they are nearly always alike."""
    configured = set(options.input_types or ())
    if options.input_type is None and len(configured) == 1 and configured.issubset(INPUT_TYPES):
        return configured.pop()
    return options.input_type


def _device_of(options: Options, name: str) -> str:
    path = Path(options.device or "")
    return str(path.resolve()) if is_file(path) else name
