"""Whatever --device names: a built-in device, a device YAML, or TI's device_config.cfg."""

import re
from dataclasses import replace
from pathlib import Path

from c7xsim.base.errors import InputError
from c7xsim.base.files import is_file, read_text
from c7xsim.base.values import as_int
from c7xsim.readers.key_values import parse_entries
from c7xsim.readers.sniff import refuse_mistaken_file
from c7xsim.targets.files import Description, built_in, built_in_names, named, parse_figure, read_description

_FIGURES = {
    "L2MEMSIZE_KB": "l2.size_kib",
    "MSMCSIZE_KB": "l3.size_kib",
    "DDRFREQ_MHZ": "ddr.mts",
    "MATPANELSIZE": "mma.panel",
}
# DEVICE_NAME values seen in TI's files. AM69A's file has 1 too, and the same sizes as AM68A's.
_CHIPS = {0: "tda4vm", 1: "am68a", 4: "am62a", 257: "am62a"}


def describe_device(name: str) -> Description:
    path = Path(name)
    if name in built_in_names() or not (is_file(path) or path.suffix or len(path.parts) > 1):
        return named(name, "--device")
    refuse_mistaken_file(path)
    text = read_text(path)
    return _from_ti_config(text, path) if re.search(r"(?m)^[ \t]*\w+[ \t]*=", text) else read_description(path)


def _from_ti_config(text: str, path: Path) -> Description:
    entries = {entry.key.upper(): entry for entry in parse_entries(text, path)}
    figures = {
        key: parse_figure(key, entries[ti].value, entries[ti].place) for ti, key in _FIGURES.items() if ti in entries
    }
    if "l2.size_kib" not in figures and "l3.size_kib" not in figures:
        raise InputError(
            f"{path}: this is not one of TI's device configs: it sets neither L2MEMSIZE_KB nor MSMCSIZE_KB."
        )
    sizes = {key: figure.value for key, figure in figures.items()}
    number = as_int(entries["DEVICE_NAME"].value, entries["DEVICE_NAME"].place) if "DEVICE_NAME" in entries else -1
    l3_kib = sizes.get("l3.size_kib", 0)
    by_size = "am62a" if sizes.get("l2.size_kib", 448) <= 256 else "tda4vm" if l3_kib > 4096 else "am68a"
    chip = _CHIPS.get(number, by_size)
    base = built_in("am67a" if chip == "am62a" and l3_kib > 1024 else chip)
    changed = {key: figure for key, figure in figures.items() if figure.value != base.figures[key].value}
    return replace(base.with_figures(changed), origin=str(path))
