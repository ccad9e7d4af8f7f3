"""Find the files that a config names. Their paths were written for another folder, and often another machine.

A compiled package is a folder that TI's tools write, and that its model zoo and SDK ship. It has its model and
detection file in `model/`, the compiled network in `artifacts/`, and one or two YAMLs.
"""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file, is_folder

_COMPILED_YAML = "param.yaml"  # what was compiled
CONFIG_FILE = "config.yaml"  # what was asked for
WRITTEN_BY_FIX = "# Written by c7xsim fix"  # how that file begins, if `fix` wrote it
_MODEL_FOLDER = "model"

MODEL_SUFFIXES = (".onnx", ".tflite")
HEADS_SUFFIXES = (".prototxt", ".config")


def locate(written: str, config: Path) -> Path | None:
    """Find the file that `config` names, or return None."""
    for path in _candidates(written, config):
        if is_file(path):
            return path
    return None


def _candidates(written: str, config: Path) -> Iterator[Path]:
    """Yield the places where a path written in `config` may lead, the likeliest first."""
    path = _posix(written)
    yield config.parent / path
    yield Path(path)

    # TI's configs are relative to a tool's folder in an SDK tree.
    inside_tree = re.sub(r"^(\.\.?/)+", "", str(path))
    for folder in config.resolve().parents:
        yield folder / inside_tree
    yield config.parent / path.name


def base_name(written: str) -> str:
    """Return the last part of a path that is written with slashes or backslashes."""
    return _posix(written).name


def _posix(written: str) -> PurePosixPath:
    return PurePosixPath(written.replace("\\", "/"))


def is_package(path: Path) -> bool:
    """Tell whether the path is a folder that has one of a package's YAMLs."""
    return is_file(path / _COMPILED_YAML) or is_file(path / CONFIG_FILE)


def yaml_of(folder: Path) -> Path:
    """Return the YAML that describes a package."""
    for name in (_COMPILED_YAML, CONFIG_FILE):
        if is_file(folder / name):
            return folder / name
    fix = "Name the folder above it." if is_package(folder.resolve().parent) else "Name a model or a config in it."
    cause = f"it has neither {_COMPILED_YAML} nor {CONFIG_FILE}"
    raise InputError(f"{folder}: this folder is not a compiled package: {cause}. {fix}")


def twin_of(yaml: Path) -> Path | None:
    """Return a package's other YAML, if it has both."""
    other = {_COMPILED_YAML: CONFIG_FILE, CONFIG_FILE: _COMPILED_YAML}.get(yaml.name)
    if other and is_file(yaml.parent / other):
        return yaml.parent / other
    return None


def model_folder_of(yaml: Path, written: object) -> Path | None:
    """Return the folder that holds the model, if the YAML is a package's. `written` is its `model_folder`."""
    package = yaml.parent
    folder = package / base_name(str(written or _MODEL_FOLDER))
    is_compiled = bool(written) or is_file(package / _COMPILED_YAML) or is_folder(package / "artifacts")
    return folder if is_compiled and is_folder(folder) else None


def sole_file(folder: Path, suffixes: tuple[str, ...]) -> Path | None:
    """Return the folder's only file with one of the suffixes. TI's tools may rename a file as they package it."""
    try:
        files = [path for path in folder.iterdir() if path.suffix.lower() in suffixes and not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be read: {error.strerror}.") from None
    return files[0] if len(files) == 1 else None


def locate_model(written: str, config: Path) -> Path | None:
    """Find the model file, config or package that `config` names, in the same places as `locate` tries."""
    for path in _candidates(written, config):
        if is_file(path) or is_package(path):
            return path
    return None
