"""Whatever MODEL names: a zoo network, a model file, or a config that leads to one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError, did_you_mean
from c7xsim.base.files import is_file
from c7xsim.findings.finding import Finding
from c7xsim.graph.ir import Model
from c7xsim.readers.config import Config
from c7xsim.readers.heads import Heads, read_heads
from c7xsim.readers.import_config import read_import_config
from c7xsim.readers.key_values import Setting, locate
from c7xsim.readers.runtime_options import read_model_yaml, read_runtime_options
from c7xsim.readers.sniff import Kind, sniff
from c7xsim.targets.options import Options
from c7xsim.zoo import ZOO


@dataclass(frozen=True, eq=False)
class Source:
    """Everything that was read from disk. Simulating it again at other settings reads nothing."""

    name: str
    model: Model
    options: Options
    heads: Heads | None = None
    notes: tuple[Finding, ...] = ()


def read_source(
    name: str | Path, network: str | Path | None = None, runtime_options: Mapping[str, Any] | None = None
) -> Source:
    """`network` replaces the model that a config names. `runtime_options` override the config's."""
    path = Path(name)
    kind, text = _identify(path)
    config = Config(Options())
    if kind in ("import_config", "model_yaml"):
        config = (read_import_config if kind == "import_config" else read_model_yaml)(text, path)
    if network is not None:
        model = _read_model(Path(network), *_identify(Path(network)))
    elif kind in ("import_config", "model_yaml"):
        model = _model_of(config, path)
    else:
        model = _read_model(path, kind, text)
    if runtime_options is not None:
        given = read_runtime_options(runtime_options, "runtime_options")
        merged = given.options.over(config.options)
        config = replace(config, options=merged, heads=given.heads or config.heads, notes=config.notes + given.notes)
    options, notes = config.options, config.notes
    if options.inference_mode == 0:  # one core, whatever the number of cores says
        options = replace(options, cores=None)
    if config.crop and model.inputs[0].is_image and None in model.inputs[0].plane:
        options = replace(options, input_heights=config.crop[:1], input_widths=config.crop[1:])
    if config.device:
        found = locate(config.device.value, path)
        options = replace(options, device=str(found) if found else None)
        if not found:
            message = f"{config.device.place}: {config.device.value} was not found, so --device or its default applies."
            notes += (Finding("device-config-missing", "note", "computed", message, "Put the file beside the config."),)
    heads = read_heads(_required(config.heads, path, "Put it beside the config")) if config.heads else None
    return Source(path.name, model, options, heads, notes)


def _identify(path: Path) -> tuple[Kind | None, str]:
    """No kind means a zoo network."""
    if not is_file(path):
        if str(path).lower() in ZOO:
            return None, ""
        if not path.suffix and len(path.parts) == 1 and not path.is_dir():
            hint = did_you_mean(path.name, ZOO) or " `c7xsim zoo` lists the built-in networks."
            raise InputError(f"{path}: no such file, and no zoo network.{hint}")
    return sniff(path)


def _model_of(config: Config, path: Path) -> Model:
    if config.model is None:
        raise InputError(f"{path}: it names no model. Add inputNetFile or model_path, or pass --model FILE.")
    if config.model.value in ZOO and not locate(config.model.value, path):
        return ZOO[config.model.value].build()
    found = _required(config.model, path, "Put it beside the config, or pass --model FILE")
    return _read_model(found, *sniff(found))


def _required(entry: Setting, config: Path, remedy: str) -> Path:
    found = locate(entry.value, config)
    if found is None:
        raise InputError(f"{entry.place}: {entry.value} was not found. {remedy}.")
    return found


def _read_model(path: Path, kind: Kind | None, text: str) -> Model:
    # Each reader is imported when needed: its library is a large part of a run's time.
    match kind:
        case None:
            return ZOO[str(path).lower()].build()
        case "onnx":
            from c7xsim.readers.onnx_model import read_onnx

            return read_onnx(path)
        case "tflite":
            from c7xsim.readers.tflite_model import read_tflite

            return read_tflite(path)
        case "caffe":
            from c7xsim.readers.caffe_model import read_caffe

            return read_caffe(text, str(path))
    raise InputError(f"{path}: this is a config, where a model file is needed.")
