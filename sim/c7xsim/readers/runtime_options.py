"""The option dictionary that users pass to ONNX Runtime or TFLite, and that TI's model YAML holds."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError, Place, quoted
from c7xsim.base.values import as_choice, as_flag, as_int, as_names, as_number
from c7xsim.findings.configs import OPTION_NOT_SIMULATED
from c7xsim.findings.finding import Finding
from c7xsim.readers.config import MOST_NOTES, Config, ConfigEntry, lenient, unknown_key
from c7xsim.targets.options import MAX_SUBGRAPHS, PARSERS, Options, Parser, parse_names
from c7xsim.targets.releases import parse_sdk

# What TI's library takes for a key that the dictionary lacks, where that is not c7xsim's own default.
LIBRARY_DEFAULTS = Options(flow="osrt", data_convert=0, stitch_batch=False, scale_type=0)

_GROUPS = ("advanced_options", "object_detection")  # prefixes of flat keys, which some users write as mappings
_OFF = -1
_MOST_BOXES = 100_000


def _latency_factor(value: Any, place: Place) -> float:
    factor = as_number(value, place)
    if factor in (_OFF, 0):
        return 1
    if factor < 1:
        raise InputError(place, f": {quoted(value)} would be faster than 8 bits. Give 1 or more, or -1 for off.")
    return factor


def _box_count(value: Any, place: Place) -> int | None:
    count = as_int(value, place, _OFF, _MOST_BOXES)
    return count if count > 0 else None


# For each key, less its group: the option that it sets, and how its value is read.
_OPTIONS: dict[str, tuple[str, Parser]] = {
    "tensor_bits": ("bits", PARSERS["bits"]),
    "version": ("likely_sdk", parse_sdk),
    "c7x_firmware_version": ("sdk", parse_sdk),
    "max_num_subgraphs": ("max_subgraphs", partial(as_int, low=0, high=MAX_SUBGRAPHS)),
    "max_num_subgraph_nodes": ("max_subgraph_nodes", partial(as_int, low=1)),
    "allow_list:layer_name": ("allow", parse_names),
    "output_feature_16bit_names_list": ("features_16bit", parse_names),
    "params_16bit_names_list": ("weights_16bit", parse_names),
    "mixed_precision_factor": ("mixed_precision_factor", _latency_factor),
    "quantization_scale_type": ("scale_type", partial(as_choice, choices=(0, 1, 2, 3, 4))),
    "add_data_convert_ops": ("data_convert", PARSERS["data_convert"]),
    "high_resolution_optimization": ("high_res", as_flag),
    "pre_batchnorm_fold": ("fold_input_batchnorm", as_flag),
    "batch_mode": ("stitch_batch", as_flag),
    "inference_mode": ("inference_mode", partial(as_int, low=0, high=2)),
    "num_cores": ("cores", PARSERS["cores"]),
    "single_core_layers_names_list": ("single_core_layers", parse_names),
    "m_spatial_split_layers_names_list": ("height_split_layers", parse_names),
    "m_channel_split_layers_names_list": ("channel_split_layers", parse_names),
    "core_number": ("core_number", partial(as_int, low=1)),
    "core_start_idx": ("first_core", partial(as_int, low=1)),
    "meta_arch_type": ("meta_arch_type", as_int),
    "confidence_threshold": ("confidence_threshold", partial(as_number, low=0, high=1)),
    "top_k": ("top_k", _box_count),
    "keep_top_k": ("keep_top_k", _box_count),
    # Only the emulation of TIDL's quantisation reads these.
    "accuracy_level": ("accuracy_level", lenient(partial(as_int, low=0, high=9))),
    "calibration_frames": ("calibration_frames", lenient(as_int)),
    "calibration_iterations": ("calibration_passes", lenient(as_int)),
    "bias_calibration_factor": ("bias_step", lenient(partial(as_number, low=0, high=1))),
    "activation_clipping": ("clip_activations", lenient(as_flag)),
    "weight_clipping": ("clip_weights", lenient(as_flag)),
    "bias_calibration": ("correct_biases", lenient(as_flag)),
    "channel_wise_quantization": ("depthwise_by_channel", lenient(as_flag)),
    "prequantized_model": ("prequantised", lenient(as_flag)),
}
_DENY_LISTS = ("deny_list", "deny_list:layer_type", "deny_list:layer_name")
_HEADS_FILE = "meta_layers_names_list"
# Off or empty by default. TI names these, but does not say what they do to the compiled layers.
_NOT_SIMULATED = (
    "graph_optimization_level",
    "optimize_batchnorm_higherdims",
    "packetize_mode",
    "enable_tfr_optimization",
    "enable_rt_multi_subgraph_support",
    "high_resolution_group_info_file",
    "net_inelement_type",
    "enable_custom_layers",
)
_NO_EFFECT_ON_TIME = (
    # Files and logs
    "tidl_tools_path artifacts_folder debug_level network_name log_file_name temp_buffer_dir nc_temp_info_dir "
    "quant_params_proto_path "
    # The rest
    "model_type nms_type nms_threshold partial_init_during_compile custom_layers_names_list import platform info "
    "priority max_pre_empt_delay ti_internal_nc_flag onnxruntime:graph_optimization_level"
)
_KEYS = (*_OPTIONS, *_DENY_LISTS, _HEADS_FILE, *_NOT_SIMULATED, *_NO_EFFECT_ON_TIME.split())


def read_runtime_options(given: Mapping[str, Any], origin: str) -> Config:
    """Return what the dictionary states, without defaults, which depend on the TI tool that is given it."""
    values: dict[str, Any] = {}
    heads = None
    notes: list[Finding] = []
    for key, value, place in _entries(given, origin):
        if key in _OPTIONS:
            option, parse = _OPTIONS[key]
            values[option] = parse(value, place)
        elif key in _DENY_LISTS:
            values["deny"] = values.get("deny", ()) + as_names(value)
        elif key == _HEADS_FILE:
            heads = file_setting(key, value, place)
        elif key in _NOT_SIMULATED and _is_on(value):
            notes.append(OPTION_NOT_SIMULATED.raised(place=place))
        elif key not in _KEYS and len(notes) < MOST_NOTES:
            notes.append(unknown_key(key, place, _KEYS))
    if values.get("deny") and values.get("allow"):
        raise InputError(f"{origin}: an allow list cannot be used with a deny list. Remove one of them.")
    return Config(Options(flow="osrt", **values), heads=heads, notes=tuple(notes))


def _entries(given: Mapping[str, Any], origin: str) -> Iterator[tuple[str, Any, str]]:
    """Yield the key (without its group's prefix), the value and the place of each entry that has a value."""
    items: list[tuple[Any, Any]] = []
    for written, value in given.items():
        if written in _GROUPS and isinstance(value, Mapping):
            items += value.items()
        else:
            items.append((written, value))
    for written, value in items:
        key = str(written).strip().lower()
        for group in _GROUPS:
            key = key.removeprefix(f"{group}:")
        is_empty = value is None or (isinstance(value, str) and not value.strip())
        if not is_empty:
            yield key, value, f"{origin}, {written}"


def _is_on(value: Any) -> bool:
    return any(word.lower() not in ("0", "false") for word in as_names(value))


def file_setting(key: str, value: Any, place: str) -> ConfigEntry:
    """Return the entry for a key whose value must name one file."""
    if not isinstance(value, str | Path):
        raise InputError(f"{place}: expected the name of one file.")
    return ConfigEntry(key, str(value).strip(), place)
