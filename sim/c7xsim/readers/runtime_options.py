"""The options that users pass to ONNX Runtime or TFLite, as a dictionary or in TI's model-zoo YAML."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.files import parse_yaml
from c7xsim.base.values import as_flag, as_int, as_names, as_size
from c7xsim.readers.config import Config, unknown_key
from c7xsim.readers.key_values import Setting
from c7xsim.targets.files import named
from c7xsim.targets.options import MAX_SUBGRAPHS, PARSERS, Options
from c7xsim.targets.releases import parse_release


def _names(value: Any, _: str) -> tuple[str, ...]:
    return as_names(value)


# By the part of the key after `advanced_options:` or `object_detection:`.
_OPTIONS: dict[str, tuple[str, Callable[[Any, str], Any]]] = {
    "tensor_bits": ("bits", PARSERS["bits"]),
    "version": ("sdk", parse_release),
    "max_num_subgraphs": ("max_subgraphs", lambda value, place: as_int(value, place, 0, MAX_SUBGRAPHS)),
    "allow_list:layer_name": ("allow", _names),
    "output_feature_16bit_names_list": ("features_16bit", _names),
    "params_16bit_names_list": ("weights_16bit", _names),
    "add_data_convert_ops": ("data_convert", PARSERS["data_convert"]),
    "high_resolution_optimization": ("high_res", as_flag),
    "pre_batchnorm_fold": ("fold_input_batchnorm", as_flag),
    "inference_mode": ("inference_mode", lambda value, place: as_int(value, place, 0, 2)),
    "num_cores": ("cores", PARSERS["cores"]),
    "meta_arch_type": ("meta_arch_type", as_int),
    "keep_top_k": ("keep_top_k", lambda value, place: as_int(value, place, 1, limits.SIDE_PIXELS)),
}
_DENY_LISTS = ("deny_list", "deny_list:layer_type", "deny_list:layer_name")
_NO_EFFECT_ON_TIME = (
    "tidl_tools_path artifacts_folder debug_level accuracy_level calibration_frames calibration_iterations "
    "quantization_scale_type prequantized_model activation_clipping weight_clipping bias_calibration batch_mode "
    "channel_wise_quantization confidence_threshold nms_threshold top_k model_type import platform priority info "
    "onnxruntime:graph_optimization_level ti_internal_nc_flag c7x_firmware_version max_pre_empt_delay core_number"
)
_KEYS = [*_OPTIONS, *_DENY_LISTS, "meta_layers_names_list", *_NO_EFFECT_ON_TIME.split()]


def read_runtime_options(given: Mapping[str, Any], origin: str) -> Config:
    values: dict[str, Any] = {}
    heads, notes = None, []
    nested = [given[group] for group in ("advanced_options", "object_detection") if isinstance(given.get(group), dict)]
    for written, value in (item for mapping in (given, *nested) for item in mapping.items()):
        key = str(written).lower().removeprefix("advanced_options:").removeprefix("object_detection:")
        place = f"{origin}, {written}"
        if value is None or (isinstance(value, str) and not value) or key in ("advanced_options", "object_detection"):
            continue
        if key in _OPTIONS:
            name, parse = _OPTIONS[key]
            values[name] = parse(value, place)
        elif key in _DENY_LISTS:
            values["deny"] = values.get("deny", ()) + as_names(value)
        elif key == "meta_layers_names_list":
            heads = Setting(key, _path_text(value, place), place)
        elif key not in _KEYS:
            notes.append(unknown_key(key, place, _KEYS))
    if values.get("deny") and values.get("allow"):
        raise InputError(f"{origin}: an allow list cannot be used with a deny list. Keep one.")
    return Config(Options(flow="osrt", **values), heads=heads, notes=tuple(notes))


def _path_text(value: Any, place: str) -> str:
    if not isinstance(value, str | Path):
        raise InputError(f"{place}: expected the name of one file.")
    return str(value)


def read_model_yaml(text: str, path: Path) -> Config:
    document = parse_yaml(text, path)
    session = document.get("session", document)
    runtime_options = (session.get("runtime_options") or {}) if isinstance(session, dict) else None
    if not isinstance(runtime_options, dict):
        raise InputError(f"{path}: `session` and its `runtime_options` must hold `key: value` lines.")
    config = read_runtime_options({"tensor_bits": session.get("tensor_bits"), **runtime_options}, str(path))
    target = str(session.get("target_device") or "pc")
    options = replace(
        config.options,
        device=None if target.lower() == "pc" else named(target, f"{path}, target_device").text["name"],
        max_subgraphs=0 if session.get("tidl_offload") is False else config.options.max_subgraphs,
    )
    written, place = session.get("model_path") or session.get("model_file"), f"{path}, model_path"
    model = Setting("model_path", _path_text(written, place), place) if written else None
    crop = document["preprocess"].get("crop") if isinstance(document.get("preprocess"), dict) else None
    with suppress(InputError):  # audio and lidar models have other things there
        config = replace(config, crop=as_size(crop, "crop"))
    return replace(config, options=options, model=model)
