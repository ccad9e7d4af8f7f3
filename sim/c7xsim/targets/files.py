"""Device files: the built-in ones, and users' that extend them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.files import check_keys, check_schema, is_file, read_yaml
from c7xsim.base.values import as_choice, as_int, as_names, as_number
from c7xsim.targets.figure import STATUSES, Figure
from c7xsim.targets.releases import Release, parse_release
from c7xsim.targets.schema import SECTIONS, SPECS

_PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries the folder inside the package; a checkout has it at the top.
BUILT_IN = next(folder for base in (_PACKAGE, _PACKAGE.parents[1]) if (folder := base / "device_configs").is_dir())
CONSTANTS_FILE = BUILT_IN / "fitted" / "constants.yaml"

_TEXT_KEYS = ("name", "chip", "generation", "description", "first_sdk")
_KEYS = ("schema", "extends", "aliases", "earlier_heaps", *_TEXT_KEYS, *SECTIONS)
_WITHOUT_C7X = ("am62", "am62x", "am625", "am62p", "am67", "am68", "am69")


@dataclass(frozen=True)
class Description:
    """A device file, with what it extends merged in."""

    origin: str
    text: Mapping[str, str] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)
    earlier_heaps: tuple[tuple[Release, Mapping[str, Figure]], ...] = ()  # the last release of each older map

    def with_figures(self, figures: Mapping[str, Figure]) -> "Description":
        """A figure set here holds on every release."""
        maps = tuple((last, {k: v for k, v in old.items() if k not in figures}) for last, old in self.earlier_heaps)
        return replace(self, figures={**self.figures, **figures}, earlier_heaps=maps)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


@cache
def built_in(name: str) -> Description:
    return read_description(BUILT_IN / f"{name}.yaml")


def named(name: str, place: str) -> Description:
    """A built-in device, by its name or an alias in any case."""
    wanted = name.strip().lower().replace("_", "-")
    if wanted in built_in_names():
        return built_in(wanted)
    by_alias = {alias.lower(): device for device in built_in_names() for alias in built_in(device).aliases}
    if wanted in by_alias:
        return built_in(by_alias[wanted])
    choices = f"The devices are {', '.join(built_in_names())}"
    if wanted in _WITHOUT_C7X:
        raise InputError(f"{place}: {name} has no C7x, so TIDL does not run on it. {choices}.")
    hint = did_you_mean(wanted, built_in_names()) or did_you_mean(wanted, by_alias)
    raise InputError(f"{place}: {quoted(name)} is no known device and no file.{hint} {choices}.")


def read_description(path: Path, extended_by: tuple[Path, ...] = ()) -> Description:
    if path.resolve() in extended_by:
        raise InputError(f"{path}: `extends` leads back to this file.")
    document = read_yaml(path)
    check_schema(document, path)
    figures = figures_in({k: v for k, v in document.items() if k in SECTIONS or "." in k}, str(path))
    check_keys({key: None for key in document if "." not in key}, _KEYS, str(path))
    base = Description(str(path))
    if "extends" in document:
        parent = path.parent / str(document["extends"])
        chain = (*extended_by, path.resolve())
        base = (
            read_description(parent, chain) if is_file(parent) else named(str(document["extends"]), f"{path}, extends")
        )
    text = {**base.text, "name": path.stem, **{key: str(document[key]) for key in _TEXT_KEYS if key in document}}
    merged = replace(base.with_figures(figures), origin=str(path), text=text, aliases=as_names(document.get("aliases")))
    return replace(merged, earlier_heaps=_earlier_heaps(document, path) or merged.earlier_heaps)


def _earlier_heaps(document: Mapping[str, Any], path: Path) -> tuple[tuple[Release, Mapping[str, Figure]], ...]:
    place = f"{path}, earlier_heaps"
    maps = document.get("earlier_heaps") or {}
    if not isinstance(maps, dict):
        raise InputError(f"{place}: expected, for the last release of each older map, its heaps.")
    return tuple((parse_release(last, place), figures_in({"heaps": heaps}, place)) for last, heaps in maps.items())


def figures_in(sections: Mapping[str, Any], place: str) -> dict[str, Figure]:
    """Figures by dotted key, from `section: {key: ...}` or `section.key: ...`."""
    flat = {}
    for section, entries in sections.items():
        if "." in section:
            flat[section] = entries
        elif isinstance(entries, dict):
            flat.update({f"{section}.{key}": entry for key, entry in entries.items()})
        else:
            raise InputError(f"{place}: {section} must hold `key: value` lines, indented under it.")
    return {key: parse_figure(key, entry, place) for key, entry in flat.items()}


def parse_figure(key: str, entry: Any, place: str) -> Figure:
    """A bare number, or a mapping of value, unit, status and source."""
    if key not in SPECS:
        hint = did_you_mean(key, SPECS) or " `c7xsim devices tda4vm` lists the keys."
        raise InputError(f"{place}: unknown key {quoted(key)}.{hint}")
    spec, where = SPECS[key], f"{place}, {key}"
    parts = entry if isinstance(entry, dict) else {"value": entry}
    check_keys(parts, ("value", "unit", "status", "source"), where)
    if str(parts.get("unit", spec.unit)) != spec.unit:
        raise InputError(f"{where}: the unit is {spec.unit}, not {quoted(parts['unit'])}.")
    value = (as_int if spec.whole else as_number)(parts.get("value"), where, spec.low, spec.high)
    return Figure(value, as_choice(parts.get("status", "given"), where, STATUSES), str(parts.get("source", place)))


@cache
def fitted_constants() -> dict[str, dict[str, Figure]]:
    """The shipped fit, by core generation."""
    document = read_yaml(CONSTANTS_FILE)
    return {
        generation: {
            key: figure._replace(status="fitted", source=document["source"])
            for key, figure in figures_in({"timing": timing, "spread": document["spread"]}, str(CONSTANTS_FILE)).items()
        }
        for generation, timing in document["generations"].items()
    }
