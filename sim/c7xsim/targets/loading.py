"""Turn a description, a release and the user's overrides into a Device."""

from collections.abc import Iterable, Mapping
from typing import Any

from c7xsim.base.errors import InputError, Option
from c7xsim.base.values import as_choice
from c7xsim.targets.figure import Figure
from c7xsim.targets.files import (
    Description,
    built_in,
    built_in_names,
    chip_of,
    fitted_constants,
    fitted_uncertainty,
    parse_figure,
)
from c7xsim.targets.releases import NEWEST, Release, parse_release
from c7xsim.targets.schema import SECTIONS, SPECS, Device

DEFAULT_DEVICE = "tda4vm"


def build_device(description: Description, sdk: Release = NEWEST, overrides: Iterable[tuple[str, str]] = ()) -> Device:
    """Return the device as it is on this release. `overrides` are keys and values that replace its figures."""
    text = description.text
    origin = description.origin
    if "generation" not in text:
        raise _missing(origin, "`generation`")
    chip = chip_of(text, origin)
    generation = as_choice(text["generation"], f"{origin}, generation", list(fitted_constants()))

    figures = _fallbacks(chip) | fitted_constants()[generation] | description.figures_on(sdk)
    for key, value in overrides:
        given = parse_figure(key, value, Option("overrides"))
        if key not in figures:
            raise InputError(Option("overrides", key), f": {text['name']} has no such {_part(key)}.")
        figures[key] = given
    for key, spec in SPECS.items():
        if spec.required and key not in figures:
            raise _missing(origin, key)

    lists = {**chip.lists, **description.lists}
    return Device(
        name=text["name"],
        chip=chip.text.get("chip", text["name"]),
        generation=generation,
        description=text.get("description", ""),
        aliases=description.aliases,
        first_sdk=parse_release(text.get("first_sdk", "0.0"), f"{origin}, first_sdk"),
        skipped_sdks=_releases(lists, "skipped_sdks", origin),
        patch_only_sdks=_releases(lists, "patch_only_sdks", origin),
        figures={key: figures[key] for key in SPECS if key in figures},
        uncertainty=description.uncertainty or fitted_uncertainty(generation),
        **{section: _section(section, figures) for section in SECTIONS},
    )


def _fallbacks(chip: Description) -> dict[str, Figure]:
    """Return the figures for the keys that a device file leaves out: its chip's, or else the defaults."""
    figures = {}
    for key, spec in SPECS.items():
        fallback = chip.figures.get(key, spec.default)
        if fallback and spec.required:
            figures[key] = fallback
    return figures


def _releases(lists: Mapping[str, tuple[str, ...]], key: str, origin: str) -> tuple[Release, ...]:
    return tuple(parse_release(text, f"{origin}, {key}") for text in lists.get(key, ()))


def _missing(origin: str, key: str) -> InputError:
    return InputError(f"{origin}: {key} is missing. To start from a built-in device, add `extends: {DEFAULT_DEVICE}`.")


def _part(key: str) -> str:
    return "heap" if key.startswith("heaps.") else "part"


def _section(section: str, figures: Mapping[str, Figure]) -> Any:
    kind = SECTIONS[section]
    values = []
    for name in kind.__struct_fields__:
        figure = figures.get(f"{section}.{name}")
        values.append(figure.value if figure else None)
    return kind(*values)


def chip_names() -> list[str]:
    """Return the built-in devices that are chips, and not boards with one of them. The oldest core comes first."""
    names = [name for name in built_in_names() if built_in(name).text.get("chip", name) == name]
    return sorted(names, key=lambda name: built_in(name).text["generation"])


def built_in_devices() -> list[Device]:
    """Return the built-in chips and boards, from the least capable to the most."""
    return sorted((build_device(built_in(name)) for name in built_in_names()), key=capability)


def capability(device: Device) -> tuple[float, int, float]:
    """Return a key that sorts devices by TOPS, then by L3, then by DDR bandwidth."""
    return device.tops, device.l3.size_kib, device.ddr.peak_gb_s
