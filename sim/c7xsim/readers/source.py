"""Read everything that the MODEL argument leads to: the network, its options and its detection file."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file, read_text
from c7xsim.findings.configs import DEVICE_CONFIG_MISSING, PACKAGE_OPTIONS_LEFT_OUT
from c7xsim.findings.finding import Finding
from c7xsim.findings.modes import CORES_UNUSED
from c7xsim.graph.ir import Model
from c7xsim.readers.config import Config, ConfigEntry
from c7xsim.readers.content import Content, Given, identify, read_model
from c7xsim.readers.heads import Heads, read_heads
from c7xsim.readers.paths import (
    CONFIG_FILE,
    HEADS_SUFFIXES,
    MODEL_SUFFIXES,
    WRITTEN_BY_FIX,
    base_name,
    is_package,
    locate,
    sole_file,
)
from c7xsim.targets.options import Options
from c7xsim.zoo import ZOO

_OR_PASS_THE_MODEL = (", or pass ", Option("network", "FILE"))


class Source(Struct, frozen=True, eq=False):
    """Everything that was read from disk. Simulating it again at other settings reads nothing."""

    name: str
    model: Model
    options: Options
    heads: Heads | None = None
    notes: tuple[Finding, ...] = ()
    config_path: Path | None = None  # the import config or YAML that was read
    given: str = ""  # MODEL as it was typed; empty for a model in memory
    network_given: str = ""  # the `network` argument, likewise


def read_source(
    given: Given, network: Given | Model | None = None, runtime_options: Mapping[str, Any] | None = None
) -> Source:
    """Read a model or config. `network` replaces the model that a config names, and `runtime_options` its options."""
    content = identify(given)
    path = content.path
    config = _read_config(content)
    if isinstance(network, Model):
        model = network
    elif network is not None:
        model = read_model(identify(network))
    elif content.is_config:
        model = _named_model(config, path)
    else:
        model = read_model(content)

    if runtime_options is not None:
        config = _with_runtime_options(config, runtime_options)
    config = _with_cores_in_use(config)
    config = _with_fed_size(config, model)
    config = _with_own_input_types(config, model)
    config = _with_device_file(config, path)
    if not content.is_config and runtime_options is None and _as_typed(given) and _is_written_by_fix(path):
        config = replace(config, notes=(PACKAGE_OPTIONS_LEFT_OUT.raised(config=path.with_name(CONFIG_FILE)),))
    heads = None
    if config.heads:
        heads = read_heads(_find(config.heads, HEADS_SUFFIXES, config, path))
    return Source(
        name=path.resolve().parent.name if _is_package_folder(given) else path.name,
        model=model,
        options=config.own_options.over(config.options),
        heads=heads,
        notes=config.notes,
        config_path=path if content.is_config else None,
        given=_as_typed(given),
        network_given=_as_typed(network),
    )


def _as_typed(given: Given | Model | None) -> str:
    return str(given) if isinstance(given, str | Path) else ""


def _is_package_folder(given: Given) -> bool:
    return isinstance(given, str | Path) and is_package(Path(given))


def _read_config(content: Content) -> Config:
    # A reader is imported only for its own files, since imports are most of a run's time.
    if content.format == "import_config":
        from c7xsim.readers.import_config import read_import_config

        return read_import_config(content.text, content.path)
    if content.format == "model_yaml":
        from c7xsim.readers.model_yaml import read_model_yaml

        return read_model_yaml(content.text, content.path)
    return Config(Options())


def _named_model(config: Config, path: Path) -> Model:
    if config.model is None:
        raise InputError(f"{path}: it names no model. Add inputNetFile or model_path", *_OR_PASS_THE_MODEL, ".")
    if config.model.value in ZOO and not locate(config.model.value, path):
        return ZOO[config.model.value].build()
    found = _find(config.model, MODEL_SUFFIXES, config, path, *_OR_PASS_THE_MODEL)
    return read_model(identify(found))


def _find(
    setting: ConfigEntry, suffixes: tuple[str, ...], config: Config, path: Path, *other_remedy: str | Option
) -> Path:
    """Find the file that the config at `path` names. A package's own copy comes before the build machine's."""
    folder = config.model_folder
    if folder and is_file(folder / base_name(setting.value)):
        return folder / base_name(setting.value)
    found = locate(setting.value, path)
    if folder and not found:
        found = sole_file(folder, suffixes)
    if not found:
        raise InputError(
            f"{setting.place}: {setting.value} was not found. Put it beside the config", *other_remedy, "."
        )
    return found


def _with_runtime_options(config: Config, runtime_options: Mapping[str, Any]) -> Config:
    from c7xsim.readers.runtime_options import LIBRARY_DEFAULTS, read_runtime_options

    said = read_runtime_options(runtime_options, "runtime_options")
    options = said.options.over(config.options)
    if not options.by_runner:  # a model YAML already has the runner's defaults
        options = options.over(LIBRARY_DEFAULTS)
    return replace(config, options=options, heads=said.heads or config.heads, notes=config.notes + said.notes)


def _with_cores_in_use(config: Config) -> Config:
    """Drop the number of cores, with a note, in TI's default inference mode, which always uses one core."""
    options = config.options
    if options.inference_mode or (options.cores or 1) == 1:
        return config
    note = CORES_UNUSED.raised(cores=options.cores)
    return replace(config, options=dataclasses.replace(options, cores=None), notes=(*config.notes, note))


def _with_fed_size(config: Config, model: Model) -> Config:
    """Give a model whose input size is open the size that its pre-processing produces."""
    first = model.inputs[0]
    if not (config.fed_size and first.is_image and None in first.plane):
        return config
    height, width = config.fed_size
    return replace(config, options=dataclasses.replace(config.options, input_heights=(height,), input_widths=(width,)))


def _with_own_input_types(config: Config, model: Model) -> Config:
    """Feed each input the type that the model states, if the config asks for that and records no types itself."""
    if not config.feeds_own_types or config.options.input_types:
        return config
    types = tuple(entry.dtype for entry in model.inputs)
    return replace(config, options=dataclasses.replace(config.options, input_types=types))


def _is_written_by_fix(model_path: Path) -> bool:
    """Tell whether the config beside a model is one that `fix` wrote for it."""
    config_path = model_path.parent / CONFIG_FILE
    try:
        text = read_text(config_path) if is_file(config_path) else ""
    except InputError:
        return False
    return text.startswith(WRITTEN_BY_FIX) and f"model_path: {model_path.name}\n" in text


def _with_device_file(config: Config, path: Path) -> Config:
    if config.device is None or config.own_options.device:
        return config
    found = locate(config.device.value, path)
    if found:
        return replace(config, options=dataclasses.replace(config.options, device=str(found)))
    note = DEVICE_CONFIG_MISSING.raised(place=config.device.place, file=config.device.value)
    return replace(config, notes=(*config.notes, note))
