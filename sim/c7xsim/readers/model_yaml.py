"""TI's model YAML: a config of its model zoo and runner, or the param.yaml or config.yaml of a compiled package."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from c7xsim.base.errors import InputError, Place, nearest
from c7xsim.base.files import parse_yaml, read_text, read_yaml
from c7xsim.base.values import as_flag, as_names, as_number, as_size
from c7xsim.findings.configs import UNKNOWN_KEY
from c7xsim.findings.finding import Finding
from c7xsim.readers.config import MOST_NOTES, Config, ConfigEntry, lenient, parse_own_options, unknown_key
from c7xsim.readers.import_config import read_import_config
from c7xsim.readers.paths import HEADS_SUFFIXES, model_folder_of, sole_file, twin_of
from c7xsim.readers.runtime_options import LIBRARY_DEFAULTS, file_setting, read_runtime_options
from c7xsim.targets.files import named
from c7xsim.targets.options import CONVERT_BOTH_WAYS, RUNNERS_SUBGRAPH_NODES, Options

# What TI's runner passes for a key that the YAML lacks (edgeai-tidlrunner).
_RUNNER_DEFAULTS = dataclasses.replace(
    LIBRARY_DEFAULTS,
    data_convert=CONVERT_BOTH_WAYS,
    max_subgraph_nodes=RUNNERS_SUBGRAPH_NODES,
    model_surgery=True,
    by_runner=True,
    scale_type=None,  # the runner chooses it by device
)

_SESSION_KEYS = (
    "model_path",
    "runtime_options",
    "ext_options",
    "target_device",
    "model_surgery",
    "input_optimization",
    "tensor_bits",
    "tidl_offload",
)
# TI's tools write dozens of other keys, so only a near miss is worth a note. These are near, but TI's own.
_NO_MISSPELLING = ("model_type", "model_name", "target_machine", "runtime_settings")


def read_model_yaml(text: str, path: Path) -> Config:
    """Read a model YAML from its text. Files that it names are looked for beside `path`."""
    document = parse_yaml(text, path)
    model_info = _section(document, "model_info", path)
    own = _section(model_info, "c7xsim", path)
    import_config = own.pop("import_config", None)
    if import_config:
        beside = path.parent / str(import_config)
        config = read_import_config(read_text(beside), beside)
    else:
        config = _with_defaults(document, path)
    return replace(config, own_options=parse_own_options(own, path, f"{path}, model_info.c7xsim,"))


def _section(document: Mapping[str, Any], key: str, path: Path) -> dict[str, Any]:
    section = document.get(key) or {}
    if not isinstance(section, dict):
        raise InputError(f"{path}: `{key}` must hold `key: value` lines, indented under it.")
    return {str(name): value for name, value in section.items()}


def _with_defaults(document: Mapping[str, Any], path: Path) -> Config:
    config = _stated(document, path)
    defaults = _RUNNER_DEFAULTS
    if config.model_folder:
        config = _completed_from_package(config, config.model_folder, path)
        defaults = dataclasses.replace(defaults, model_surgery=False)  # the package holds the model as it was compiled
    return replace(config, options=config.options.over(defaults))


def _completed_from_package(config: Config, model_folder: Path, path: Path) -> Config:
    """Fill in what this YAML leaves out from the package's other YAML, and from its model folder."""
    twin_path = twin_of(path)
    if twin_path:
        twin = _stated(read_yaml(twin_path), twin_path)
        config = replace(
            config,
            options=config.options.over(twin.options),
            heads=config.heads or twin.heads,
            fed_size=config.fed_size or twin.fed_size,
        )
    if config.heads:
        return config
    # TI's tools copy a detection file into the package only if they compiled with it.
    copied = sole_file(model_folder, HEADS_SUFFIXES)
    return replace(config, heads=ConfigEntry("", copied.name, str(path)) if copied else None)


def _stated(document: Mapping[str, Any], path: Path) -> Config:
    """Return what this YAML itself states, without any defaults."""
    session = _section(document, "session", path) or document
    runtime_options = {
        "tensor_bits": session.get("tensor_bits"),
        **_section(session, "runtime_options", path),
        **_section(session, "ext_options", path),  # the runner lays these over all others
    }
    config = read_runtime_options(runtime_options, str(path))
    of_session = Options(
        device=_device(session.get("target_device"), f"{path}, target_device"),
        model_surgery=_surgery(session.get("model_surgery"), f"{path}, model_surgery"),
        input_types=_input_types(session.get("input_details")),
        input_mean=lenient(_numbers)(session.get("input_mean"), str(path)),
        input_scale=lenient(_numbers)(session.get("input_scale"), str(path)),
        reverse_channels=lenient(as_flag)(_preprocessing(document, "reverse_channels"), str(path)),
    )
    offload = session.get("tidl_offload")
    if offload is not None and not as_flag(offload, f"{path}, tidl_offload"):
        of_session = dataclasses.replace(of_session, max_subgraphs=0)
    return replace(
        config,
        options=of_session.over(config.options),
        model=_model(session, path),
        notes=(*config.notes, *_misplaced_keys(document, session, path)),
        fed_size=lenient(as_size)(_preprocessing(document, "crop"), str(path)),  # audio and lidar have no size
        feeds_own_types=_feeds_own_types(session.get("input_optimization"), f"{path}, input_optimization"),
        model_folder=model_folder_of(path, session.get("model_folder")),
    )


def _feeds_own_types(input_optimization: Any, place: str) -> bool | None:
    """Tell whether the runner feeds the model's own types, as it does unless `input_optimization` makes them uint8."""
    return None if input_optimization is None else not as_flag(input_optimization, place)


def _misplaced_keys(document: Mapping[str, Any], session: Mapping[str, Any], path: Path) -> list[Finding]:
    """Return notes on keys that would take effect if they were spelled or indented correctly."""
    notes = []
    for key in session:
        if ":" in key:
            notes.append(UNKNOWN_KEY.raised(place=f"{path}, {key}", fix="Indent it under runtime_options."))
        elif key not in _SESSION_KEYS + _NO_MISSPELLING and nearest(key, _SESSION_KEYS):
            notes.append(unknown_key(key, f"{path}, {key}", _SESSION_KEYS))
    for key in _SESSION_KEYS:
        if key in document and session is not document:
            notes.append(UNKNOWN_KEY.raised(place=f"{path}, {key}", fix="Indent it under session."))
    return notes[:MOST_NOTES]


def _model(session: Mapping[str, Any], path: Path) -> ConfigEntry | None:
    written = session.get("model_path") or session.get("model_file")
    if not written:
        return None
    if isinstance(written, list):  # the network, and then its weights
        written = written[0]
    return file_setting("model_path", written, f"{path}, model_path")


def _device(written: Any, place: str) -> str | None:
    if not written or str(written).lower() == "pc":
        return None
    return named(str(written), place).text["name"]


def _surgery(written: Any, place: str) -> bool | tuple[str, ...] | None:
    """Parse `model_surgery`, which is a flag, a list of rule names, or a mapping from rule names to flags.

    The runner lays a mapping over its default rules, so a rule that is switched off is kept, with a minus before it.
    """
    if written is None:
        return None
    if isinstance(written, dict):
        switches = {str(rule): as_flag(on or False, f"{place}, {rule}") for rule, on in written.items()}
        return tuple(rule if is_on else f"-{rule}" for rule, is_on in switches.items()) or True
    if isinstance(written, list) or "_" in str(written):
        return as_names(written)
    return as_flag(written, place)


def _preprocessing(document: Mapping[str, Any], key: str) -> Any:
    preprocess = document.get("preprocess")
    return preprocess.get(key) if isinstance(preprocess, dict) else None


def _numbers(written: Any, place: Place) -> tuple[float, ...] | None:
    """Parse one number, or a list with one for each channel."""
    numbers = written if isinstance(written, list) else [written]
    return tuple(as_number(number, place) for number in numbers) or None


def _input_types(inputs: Any) -> tuple[str, ...] | None:
    """Read the element types that TI's tools record, such as `tensor(uint8)` or `<class 'numpy.float32'>`."""
    if not isinstance(inputs, list):
        return None
    types = []
    for details in inputs:
        written = details.get("type") if isinstance(details, dict) else ""
        found = re.search(r"u?int(8|16)|float", str(written))
        if not found:
            return None
        types.append(found[0].replace("float", "float32"))
    return tuple(types) or None
