"""Compiled packages: the folders that TI's tools write, and that its model zoo and SDK ship.

A package has its model and detection file in `model/`, the compiled network in `artifacts/`, and one or two YAMLs.
These hold the paths of the machine that built it.
"""

from pathlib import Path

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file, is_folder
from c7xsim.readers.paths import base_name, candidates

_COMPILED_YAML = "param.yaml"  # what was compiled
_ASKED_YAML = "config.yaml"  # what was asked for
_MODEL_FOLDER = "model"

MODEL_SUFFIXES = (".onnx", ".tflite")
HEADS_SUFFIXES = (".prototxt", ".config")


def is_package(path: Path) -> bool:
    """Whether it is a folder with one of a package's YAMLs."""
    return is_file(path / _COMPILED_YAML) or is_file(path / _ASKED_YAML)


def yaml_of(folder: Path) -> Path:
    """The YAML that describes a package."""
    for name in (_COMPILED_YAML, _ASKED_YAML):
        if is_file(folder / name):
            return folder / name
    fix = "Name the folder above it." if is_package(folder.resolve().parent) else "Name a model or a config in it."
    cause = f"it has neither {_COMPILED_YAML} nor {_ASKED_YAML}"
    raise InputError(f"{folder}: this folder is no compiled package: {cause}. {fix}")


def twin_of(yaml: Path) -> Path | None:
    """A package's other YAML, if it has both."""
    other = {_COMPILED_YAML: _ASKED_YAML, _ASKED_YAML: _COMPILED_YAML}.get(yaml.name)
    if other and is_file(yaml.parent / other):
        return yaml.parent / other
    return None


def model_folder_of(yaml: Path, written: object) -> Path | None:
    """Where the model is kept, if the YAML is a package's. `written` is its `model_folder`."""
    package = yaml.parent
    folder = package / base_name(str(written or _MODEL_FOLDER))
    is_compiled = bool(written) or is_file(package / _COMPILED_YAML) or is_folder(package / "artifacts")
    return folder if is_compiled and is_folder(folder) else None


def sole_file(folder: Path, suffixes: tuple[str, ...]) -> Path | None:
    """TI's tools may rename a file as they copy it into the package, so the only one of its kind is taken."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}.") from None
    return files[0] if len(files) == 1 else None


def locate_model(written: str, config: Path) -> Path | None:
    """The model file, config or package that `config` names, looked for as `paths.locate` does."""
    for path in candidates(written, config):
        if is_file(path) or is_package(path):
            return path
    return None
