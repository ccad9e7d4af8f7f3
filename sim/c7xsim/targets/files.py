"""Device files: the built-in ones, and users' that extend them."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from math import hypot
from pathlib import Path
from typing import Any, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Place, did_you_mean, quoted
from c7xsim.base.files import check_keys, check_schema, is_file, read_yaml
from c7xsim.base.values import as_choice, as_int, as_names, as_number
from c7xsim.targets.figure import GENERATIONS, STATUSES, Figure
from c7xsim.targets.releases import Release, parse_release
from c7xsim.targets.schema import SECTIONS, SPECS
from c7xsim.targets.timing import PRIORS
from c7xsim.targets.uncertainty import Coverage, Mode, Uncertainty, is_constant

# The wheel carries the folder inside the package; a checkout has it at the top.
_IN_WHEEL = Path(__file__).resolve().parents[1] / "device_configs"
BUILT_IN = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_WHEEL.parents[2] / "device_configs"
CONSTANTS_FILE = BUILT_IN / "fitted" / "constants.yaml"

_TEXT_KEYS = ("name", "chip", "generation", "description", "first_sdk")
_LIST_KEYS = ("skipped_sdks", "patch_only_sdks", "ti_config_ids")
_FIGURE_KEYS = (*SECTIONS, "kernels")
_KEYS = ("schema", "extends", "aliases", "earlier_heaps", "uncertainty", *_TEXT_KEYS, *_LIST_KEYS, *_FIGURE_KEYS)
_UNCERTAINTY_KEYS = ("largest_tensor_bytes", "modes", "releases", "misfit", "errors")
_LARGEST_ERROR = 10  # of a constant's logarithm

# Parts that are easily taken for their namesakes that end in A.
_WITHOUT_C7X = ("am62", "am62x", "am625", "am62p", "am67", "am68", "am69")


class MemoryMap(Struct, frozen=True):
    """The heaps of older releases, where they differ from today's."""

    last_sdk: Release
    figures: Mapping[str, Figure]


class Description(Struct, frozen=True, eq=False):
    """A device file, with what it extends merged in."""

    origin: str
    text: Mapping[str, str] = field(default_factory=dict)
    lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    aliases: tuple[str, ...] = ()
    figures: Mapping[str, Figure] = field(default_factory=dict)
    earlier_heaps: tuple[MemoryMap, ...] = ()
    uncertainty: Uncertainty | None = None  # None if the shipped fit's applies

    @property
    def is_built_in(self) -> bool:
        """Whether it was read from one of c7xsim's own files."""
        return Path(self.origin).parent == BUILT_IN

    def with_figures(self, figures: Mapping[str, Figure]) -> "Description":
        """Return a copy with these figures, which then hold on every release."""
        maps = []
        for older in self.earlier_heaps:
            left = {key: figure for key, figure in older.figures.items() if key not in figures}
            maps.append(replace(older, figures=left))
        return replace(self, figures={**self.figures, **figures}, earlier_heaps=tuple(maps))

    def without_firmware(self) -> "Description":
        """Return a copy that does not say what TIDL can do on the chip."""
        kept = {key: figure for key, figure in self.figures.items() if not key.startswith("firmware.")}
        return replace(self, figures=kept)

    def figures_on(self, sdk: Release) -> dict[str, Figure]:
        """Return the figures, with the memory map of this release."""
        figures = dict(self.figures)
        for older in sorted(self.earlier_heaps, key=lambda older: older.last_sdk, reverse=True):
            if sdk.series <= older.last_sdk:
                figures.update(older.figures)
        return figures


@cache
def built_in_names() -> list[str]:
    """Return the names of the built-in chips and boards, one for each file in device_configs."""
    return sorted(path.stem for path in BUILT_IN.glob("*.yaml"))


@cache
def built_in(name: str) -> Description:
    """Return a built-in device, by its exact name."""
    return read_description(BUILT_IN / f"{name}.yaml")


def named(name: str, place: Place) -> Description:
    """Return a built-in device, by its name or an alias in any case."""
    wanted = name.strip().lower().replace("_", "-")
    if wanted in built_in_names():
        return built_in(wanted)
    by_alias = {}
    for device in built_in_names():
        for alias in built_in(device).aliases:
            by_alias[alias.lower()] = device
    if wanted in by_alias:
        return built_in(by_alias[wanted])

    choices = f"The devices are {', '.join(built_in_names())}"
    if wanted in _WITHOUT_C7X:
        raise InputError(place, f": {name} has no C7x, so TIDL does not run on it. {choices}.")
    hint = did_you_mean(wanted, built_in_names()) or did_you_mean(wanted, by_alias)
    raise InputError(place, f": {quoted(name)} is no known device and no file.{hint} {choices}.")


def chip_of(text: Mapping[str, str], origin: str) -> Description:
    """Return the built-in device that a file's `chip` names, or an empty description if the file names none."""
    if "chip" not in text:
        return Description(origin)
    try:
        return named(text["chip"], f"{origin}, chip")
    except InputError as error:
        raise InputError(*error.args, " For a chip of your own, leave `chip` out.") from None


def read_description(path: Path, extended_by: tuple[Path, ...] = ()) -> Description:
    """Read a device file. `extended_by` holds the files that led to this one."""
    if path.resolve() in extended_by:
        raise InputError(f"{path}: `extends` leads back to this file.")
    if len(extended_by) > limits.NESTING:
        raise InputError(f"{path}: `extends` goes deeper than the limit of {limits.NESTING} files.")
    document = read_yaml(path)
    check_schema(document, path)
    sections = {key: value for key, value in document.items() if key in _FIGURE_KEYS or "." in key}
    rest = {key: value for key, value in document.items() if key not in sections and value is not None}
    figures = figures_in(sections, str(path))
    check_keys(rest, _KEYS, str(path))

    text = {key: str(rest[key]) for key in _TEXT_KEYS if key in rest}
    base = _extended(rest.get("extends"), path, extended_by)
    if path.parent != BUILT_IN and _changes_chip(text, base, str(path)):
        base = base.without_firmware()  # the chip that this file names supplies it
    base = base.with_figures(figures)
    lists = {key: as_names(rest[key]) for key in _LIST_KEYS if key in rest}
    return Description(
        origin=str(path),
        text={**base.text, "name": path.stem, **text},
        lists={**base.lists, **lists},
        aliases=as_names(rest.get("aliases")),
        figures=base.figures,
        earlier_heaps=_earlier_heaps(rest.get("earlier_heaps", {}), path) or base.earlier_heaps,
        uncertainty=_uncertainty(rest["uncertainty"], path) if "uncertainty" in rest else base.uncertainty,
    )


def _changes_chip(text: Mapping[str, str], base: Description, origin: str) -> bool:
    if "chip" not in text or "chip" not in base.text:
        return False
    return chip_of(text, origin).text.get("chip") != chip_of(base.text, base.origin).text.get("chip")


def _extended(written: object, path: Path, extended_by: tuple[Path, ...]) -> Description:
    if written is None:
        return Description(str(path))
    beside = path.parent / str(written)
    if is_file(beside):
        return read_description(beside, (*extended_by, path.resolve()))
    return named(str(written), f"{path}, extends")


def _earlier_heaps(heaps_by_release: object, path: Path) -> tuple[MemoryMap, ...]:
    place = f"{path}, earlier_heaps"
    if not isinstance(heaps_by_release, dict):
        raise InputError(f"{place}: expected, for the last release of each older map, its heaps.")
    maps = []
    for last_sdk, heaps in heaps_by_release.items():
        maps.append(MemoryMap(parse_release(last_sdk, place), figures_in({"heaps": heaps}, place)))
    return tuple(maps)


def figures_in(sections: Mapping[str, Any], place: str) -> dict[str, Figure]:
    """Return figures by dotted key, from `section: {key: ...}` or `section.key: ...`."""
    written = {}
    for section, content in sections.items():
        if "." in section:
            written[section] = content
        elif isinstance(content, dict):
            written.update({f"{section}.{key}": value for key, value in content.items()})
        else:
            raise InputError(f"{place}: {section} must hold `key: value` lines, indented under it.")
    return {key: parse_figure(key, value, place) for key, value in written.items()}


def parse_figure(key: str, written: Any, place: Place) -> Figure:
    """Read a figure that is written as a bare number, or as a mapping of value, unit, status and source."""
    if key not in SPECS:
        hint = did_you_mean(key, SPECS) or " `c7xsim devices NAME` lists the keys."
        raise InputError(place, f": unknown key {quoted(key)}.{hint}")
    try:
        return _checked_figure(key, written, default_source=str(place))
    except InputError as error:
        raise InputError(place, ", ", *error.args) from None


def _checked_figure(key: str, written: Any, default_source: str) -> Figure:
    spec = SPECS[key]
    parts = written if isinstance(written, dict) else {"value": written}
    check_keys(parts, ("value", "unit", "status", "source"), key)
    if str(parts.get("unit", spec.unit)) != spec.unit:
        raise InputError(f"{key}: the unit is {spec.unit}, not {quoted(parts['unit'])}.")
    parse = as_int if spec.whole else as_number
    return Figure(
        value=parse(parts.get("value"), key, spec.low, spec.high),
        status=as_choice(parts.get("status", "given"), key, STATUSES),
        source=str(parts.get("source", default_source)),
    )


def _uncertainty(written: object, path: Path) -> Uncertainty:
    """Read what a fit learnt. Each row of `errors` is one text of numbers, which loads far quicker than a list."""
    place = f"{path}, uncertainty"
    if not isinstance(written, dict):
        raise InputError(f"{place}: expected the section as `c7xsim calibrate` wrote it.")
    check_keys(written, _UNCERTAINTY_KEYS, place)
    errors = {}
    for key, row in _by_constant(written.get("errors"), f"{place}, errors").items():
        errors[key] = _weights(str(row), f"{place}, errors, {key}")
    misfit = {}
    for key, error in _by_constant(written.get("misfit"), f"{place}, misfit").items():
        misfit[key] = as_number(error, f"{place}, misfit, {key}", 0, _LARGEST_ERROR)
    modes = [as_choice(mode, f"{place}, modes", get_args(Mode)) for mode in as_names(written.get("modes"))]
    largest_tensor_bytes = as_int(written.get("largest_tensor_bytes", 0), f"{place}, largest_tensor_bytes", 0, 2**50)
    releases = [parse_release(name, f"{place}, releases") for name in as_names(written.get("releases"))]
    return Uncertainty(errors, misfit, Coverage(largest_tensor_bytes, frozenset(modes)), frozenset(releases))


def _by_constant(written: object, place: str) -> dict[str, Any]:
    if not written:
        return {}
    if not isinstance(written, dict):
        raise InputError(f"{place}: expected `key: value` lines, indented under it.")
    for key in written:
        if key not in SPECS or not is_constant(key):
            raise InputError(f"{place}: {quoted(key)} is no timing constant.{did_you_mean(str(key), SPECS)}")
    return written


def _weights(row: str, place: str) -> tuple[float, ...]:
    with suppress(ValueError):
        weights = tuple(map(float, row.split()))
        if hypot(*weights) <= _LARGEST_ERROR:
            return weights
    raise InputError(f"{place}: expected small numbers with spaces between them, as `c7xsim calibrate` wrote them.")


@cache
def _shipped_fit() -> dict[str, Any]:
    return read_yaml(CONSTANTS_FILE)


@cache
def fitted_constants() -> dict[str, dict[str, Figure]]:
    """Return the shipped constants, by core generation. Those that the fit does not move are at their priors."""
    document = _shipped_fit()
    by_generation = {}
    for generation in GENERATIONS:
        figures = {prior.key: prior.figure for prior in PRIORS if generation in prior.generations}
        place = f"{CONSTANTS_FILE}, {generation}"
        sections = {"spread": document["spread"], **_by_constant(document["generations"][generation], place)}
        for key, figure in figures_in(sections, place).items():
            figures[key] = Figure(figure.value, "fitted", document["source"])
        by_generation[generation] = figures
    return by_generation


@cache
def fitted_uncertainty(generation: str) -> Uncertainty:
    """Return what the shipped fit learnt of one core generation."""
    return _uncertainty(_shipped_fit()["uncertainty"][generation], CONSTANTS_FILE)
