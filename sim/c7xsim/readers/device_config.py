"""Read the device that a user names: a built-in one, a device YAML, or TI's device_config.cfg."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option
from c7xsim.base.files import is_file, read_text
from c7xsim.base.values import as_int
from c7xsim.readers.config import ConfigEntry, parse_settings
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.targets.figure import Figure
from c7xsim.targets.files import Description, built_in, built_in_names, named, parse_figure, read_description
from c7xsim.targets.loading import chip_names

_KEYS = {
    "L2MEMSIZE_KB": "l2.size_kib",
    "MSMCSIZE_KB": "l3.size_kib",
    "DDRFREQ_MHZ": "ddr.mts",
    "MATPANELSIZE": "mma.panel",
}
_MEMORIES = ("l2.size_kib", "l3.size_kib")
_ASSIGNMENT = re.compile(r"(?m)^[ \t]*\w+[ \t]*=")


def describe_device(name: str) -> Description:
    """Return the description of the device that a name or a path stands for."""
    path = Path(name)
    is_path = is_file(path) or path.suffix or len(path.parts) > 1
    if name in built_in_names() or not is_path:
        return named(name, Option("device"))
    refuse_mistaken_file(path)
    text = read_text(path)
    if _ASSIGNMENT.search(text):
        return _from_ti_config(text, path)
    return read_description(path)


def _from_ti_config(text: str, path: Path) -> Description:
    settings = {setting.key.upper(): setting for setting in parse_settings(text, path)}
    figures = {}
    for ti_key, key in _KEYS.items():
        if ti_key in settings:
            figures[key] = parse_figure(key, settings[ti_key].value, settings[ti_key].place)
    if not any(key in figures for key in _MEMORIES):
        cause = "it sets neither L2MEMSIZE_KB nor MSMCSIZE_KB"
        raise InputError(f"{path}: this is not one of TI's device configs: {cause}.")

    chip = min(_chips_with_id(settings.get("DEVICE_NAME")), key=lambda chip: _distance(chip, figures))
    changed = {key: figure for key, figure in figures.items() if figure.value != chip.figures[key].value}
    return replace(chip.with_figures(changed), origin=str(path))


def _chips_with_id(device_name: ConfigEntry | None) -> list[Description]:
    """Return the chips that share this DEVICE_NAME, or all chips if it is missing or unknown."""
    chips = [built_in(name) for name in chip_names()]
    if device_name is None:
        return chips
    number = str(as_int(device_name.value, device_name.place))
    return [chip for chip in chips if number in chip.lists.get("ti_config_ids", ())] or chips


def _distance(chip: Description, figures: Mapping[str, Figure]) -> list[float]:
    """Return a sort key for how far the chip's L2, then its L3, is from the file's. Fewer cores break a tie."""
    ratios = [(figures[key].value + 1) / (chip.figures[key].value + 1) for key in _MEMORIES if key in figures]
    return [*(abs(math.log(ratio)) for ratio in ratios), chip.figures["core.count"].value]
