"""Turn a description, a release and the user's overrides into a Device."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from c7xsim.base.errors import InputError
from c7xsim.base.values import as_choice
from c7xsim.targets.figure import Figure
from c7xsim.targets.files import Description, built_in, built_in_names, fitted_constants, parse_figure
from c7xsim.targets.releases import NEWEST, Release, parse_release
from c7xsim.targets.schema import SECTIONS, SPECS, Device

DEFAULT_DEVICE = "tda4vm"
CHIPS = ("tda4vm", "am68a", "am69a", "am62a", "am67a")


def build_device(description: Description, sdk: Release = NEWEST, overrides: Iterable[tuple[str, str]] = ()) -> Device:
    text, origin = description.text, description.origin
    if lacking := [key for key in ("chip", "generation") if key not in text]:
        raise InputError(
            f"{origin}: `{lacking[0]}` is missing. To start from a built-in device, add `extends: tda4vm`."
        )
    generation = as_choice(text["generation"], f"{origin}, generation", list(fitted_constants()))
    given = {key: parse_figure(key, value, "--set") for key, value in overrides}
    for key in given:
        if not SPECS[key].required and key not in description.figures:
            raise InputError(f"--set {key}: {text['name']} has no such heap.")
    figures = {**fitted_constants()[generation], **description.figures}
    for last, older in sorted(description.earlier_heaps, key=lambda entry: entry[0], reverse=True):
        figures.update(older if sdk <= last else {})
    figures.update(given)
    if lacking := [key for key, spec in SPECS.items() if spec.required and key not in figures]:
        raise InputError(f"{origin}: {lacking[0]} is missing. To start from a built-in device, add `extends: tda4vm`.")
    return Device(
        name=text["name"],
        chip=as_choice(text["chip"], f"{origin}, chip", CHIPS),
        generation=generation,
        description=text.get("description", ""),
        aliases=description.aliases,
        first_sdk=parse_release(text.get("first_sdk", "0.0"), f"{origin}, first_sdk"),
        figures={key: figures[key] for key in SPECS if key in figures},
        **{section: kind(**_values(figures, section)) for section, kind in SECTIONS.items()},
    )


def _values(figures: Mapping[str, Figure], section: str) -> dict[str, float]:
    return {key.partition(".")[2]: figure.value for key, figure in figures.items() if key.startswith(f"{section}.")}


def built_in_devices() -> list[Device]:
    """From the least capable to the most: by TOPS, then L3, then DDR."""
    return sorted((build_device(built_in(name)) for name in built_in_names()), key=capability)


def capability(device: Device) -> tuple[float, int, float]:
    return device.tops, device.l3.size_kib, device.ddr.peak_gb_s


def with_timing(device: Device, constants: Mapping[str, float]) -> Device:
    return replace(device, timing=replace(device.timing, **constants))
