"""All that the package's configs must say, gathered from the search and from the user's own config."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from c7xsim.base.files import is_file, parse_yaml, read_text
from c7xsim.base.units import shape_text
from c7xsim.readers.config import parse_settings
from c7xsim.readers.content import identify
from c7xsim.readers.heads import Heads
from c7xsim.readers.paths import locate
from c7xsim.readers.source import Source
from c7xsim.request import Request
from c7xsim.results.fix import DEVICE_FILE
from c7xsim.targets.loading import chip_names
from c7xsim.targets.options import INPUT_TYPES


class OwnConfig(Struct, frozen=True):
    """The user's config, so that keys which c7xsim has no use for are kept. It is empty for a bare model."""

    document: Mapping[str, Any]  # a model YAML
    settings: Mapping[str, str]  # an import config, by the key as it was typed
    path: Path | None = None

    def setting(self, key: str) -> str:
        """Return the value of a key, in whatever case it was typed."""
        return next((value for typed, value in self.settings.items() if typed.lower() == key.lower()), "")

    def file(self, key: str) -> Path | None:
        """Return the file that a key of the import config names, if it is on this machine."""
        return locate(self.setting(key), self.path) if self.path and self.setting(key) else None

    @property
    def session(self) -> Mapping[str, Any]:
        session: Mapping[str, Any] = self.document.get("session") or self.document
        return session


def own_config(source: Source) -> OwnConfig:
    """Read the config again, since a simulation keeps only what changes the time."""
    path = source.config_path
    if path is None or not is_file(path):
        return OwnConfig({}, {})
    content = identify(path)
    if content.format == "import_config":
        return OwnConfig({}, _settings(path), path)
    document = parse_yaml(content.text, path)
    beside = ((document.get("model_info") or {}).get("c7xsim") or {}).get("import_config")  # written by fix
    return OwnConfig(document, _settings(path.parent / beside) if beside else {}, path)


def _settings(path: Path) -> dict[str, str]:
    return {setting.key: setting.value for setting in parse_settings(read_text(path), path)}


class CalibrationData(Struct, frozen=True):
    """The frames that TI's tools calibrate on, and how a picture becomes the network's input."""

    takes_pictures: bool  # the network has one input, which is a grey or colour picture
    unread_inputs: tuple[str, ...]  # the file keeps these, so calibration must feed them too
    normalises: bool  # that input is of floats, so its pictures need a mean and a scale
    frames: Mapping[str, Path]  # the files to copy, by their names in the package; none if the user gave none
    has_arrays: bool  # some are .npy files, which only compile.py reads
    mean: tuple[float, ...] | None  # both have a value for each channel, or both are None
    scale: tuple[float, ...] | None

    @property
    def suits_ti_loaders(self) -> bool:
        """Tell whether TI's runner and import tool can read the frames, which they do for one input's pictures."""
        return self.takes_pictures and not self.has_arrays

    @property
    def pictures(self) -> tuple[str, ...]:
        """Return the names of the frames, if TI's own tools can read them."""
        return tuple(self.frames) if self.suits_ti_loaders else ()

    @property
    def lacks_normalisation(self) -> bool:
        return self.normalises and self.mean is None


class Deployment(Struct, frozen=True):
    """The network and options that all of the package's configs must describe."""

    request: Request  # with the options that the search chose
    own: OwnConfig
    calibration: CalibrationData
    runtime_options: Mapping[str, object]  # those that a caller in Python gave
    model_file: str
    copies: Mapping[str, str]  # the files that are copied into the package, by the import config's key for each
    device_file: Path | None  # the user's device YAML, if the package holds a copy of it
    heads: Heads | None
    deny: tuple[str, ...]  # for the open-source runtimes
    imported_inputs: tuple[str, ...]  # where the import tool cuts the model; none for its own ends
    imported_outputs: tuple[str, ...]
    not_imported: frozenset[str]  # the tensors and nodes that lie past that cut
    changes_outputs: bool
    keeps_own_widths: bool  # the import config names its bits, perhaps 12, and no option overrules them

    @property
    def chip(self) -> str | None:
        """Return the chip as TI's tools spell it, or None for a device file that names none of TI's."""
        chip = self.request.target.device.chip
        return chip.upper() if chip in chip_names() else None

    @property
    def input_type(self) -> str | None:
        """Return the type of the inputs. A config gives one for each input, and they are nearly always alike."""
        options = self.request.options
        configured = set(options.input_types or ())
        if options.input_type is None and len(configured) == 1 and configured.issubset(INPUT_TYPES):
            return configured.pop()
        return options.input_type

    def simulation_settings(self) -> dict[str, Any]:
        """Return the settings that TI's keys cannot hold. c7xsim reads them back, and TI's tools pass over them."""
        target, options = self.request.target, self.request.options
        device_file = Path(options.device or "")
        device = str(device_file.resolve()) if is_file(device_file) else target.device.name
        if self.device_file:
            device = DEVICE_FILE
        settings: dict[str, Any] = {
            "sdk": target.sdk.with_patch,
            "device": self.copies.get("perfSimConfig", device),
            "overrides": dict(options.overrides or ()),
            "input_type": self.input_type,
            "batch": options.batch,
            "exact": options.exact,
        }
        if self.request.network.model.format != "onnx":  # the model itself is not written at its size
            for key, given in (("size", options.size), ("shape", options.shape)):
                settings[key] = [f"{name}={shape_text(sides)}".removeprefix("=") for name, sides in given or ()]
        return {key: value for key, value in settings.items() if value}
