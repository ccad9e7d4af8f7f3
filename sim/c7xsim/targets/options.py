"""What the user asked for. None means "not said", so that options can be laid over a config's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.values import Size, as_choice, as_flag, as_int, as_names, as_size
from c7xsim.targets.releases import Release, parse_release

FLOWS = ("tidlrt", "osrt")
INPUT_TYPES = ("uint8", "int8", "uint16", "int16", "float32")
MAX_SUBGRAPHS = 16


@dataclass(frozen=True)
class Options:
    device: str | None = None
    sdk: Release | None = None
    flow: str | None = None
    size: tuple[tuple[str, Size], ...] | None = None  # by input name; "" stands for every image input
    bits: int | None = None
    batch: int | None = None
    cores: int | None = None
    high_res: bool | None = None
    input_type: str | None = None
    data_convert: int | None = None
    overrides: tuple[tuple[str, str], ...] | None = None
    exact: bool | None = None
    deny: tuple[str, ...] | None = None  # operator types and node names
    # The rest come only from configs and runtime options.
    allow: tuple[str, ...] | None = None
    max_subgraphs: int | None = None
    inference_mode: int | None = None
    fold_input_batchnorm: bool | None = None
    features_16bit: tuple[str, ...] | None = None
    weights_16bit: tuple[str, ...] | None = None
    input_names: tuple[str, ...] | None = None
    output_names: tuple[str, ...] | None = None
    input_heights: tuple[int, ...] | None = None
    input_widths: tuple[int, ...] | None = None
    input_channels: tuple[int, ...] | None = None
    input_types: tuple[str, ...] | None = None
    output_types: tuple[str, ...] | None = None
    raw_types: tuple[str, ...] | None = None
    raw_input: bool | None = None
    quant_factors: tuple[float, ...] | None = None
    normalise_input: bool | None = None
    meta_arch_type: int | None = None
    keep_top_k: int | None = None

    def over(self, base: "Options") -> "Options":
        """These options, with `base` filling in what they leave unsaid."""
        said = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
        if self.overrides and base.overrides:
            said["overrides"] = tuple((dict(base.overrides) | dict(self.overrides)).items())
        return replace(base, **said)


def _input_sizes(value: Any, place: str) -> tuple[tuple[str, Size], ...]:
    if isinstance(value, Mapping):
        return tuple((str(name), as_size(size, place)) for name, size in value.items())
    texts = [value] if isinstance(value, str) else value
    if isinstance(texts, tuple | list) and all(isinstance(text, str) for text in texts):
        return tuple((text.rpartition("=")[0], as_size(text.rpartition("=")[2], place)) for text in texts)
    return (("", as_size(value, place)),)


def _overrides(value: Any, place: str) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        return tuple((str(key), str(figure)) for key, figure in value.items())
    pairs = [str(text).partition("=") for text in (value if isinstance(value, list | tuple) else [value])]
    for key, equals, _ in pairs:
        if not equals:
            raise InputError(f"{place}: {quoted(key)} has no value. Write KEY=VALUE, as in l3.size_kib=2048.")
    return tuple((key.strip(), figure.strip()) for key, _, figure in pairs)


PARSERS: dict[str, Callable[[Any, str], Any]] = {
    "device": lambda value, _: str(value),
    "sdk": parse_release,
    "flow": lambda value, place: as_choice(value, place, FLOWS),
    "size": _input_sizes,
    "bits": lambda value, place: as_choice(value, place, (8, 16, 32)),
    "batch": lambda value, place: as_int(value, place, 1, limits.BATCH),
    "cores": lambda value, place: as_int(value, place, 1),
    "high_res": as_flag,
    "input_type": lambda value, place: as_choice(value, place, INPUT_TYPES),
    "data_convert": lambda value, place: as_int(value, place, 0, 3),
    "overrides": _overrides,
    "exact": as_flag,
    "deny": lambda value, _: as_names(value),
}


def parse_options(given: Mapping[str, Any], place: str = "") -> Options:
    """Check keyword options. Errors name `place` and the key, or else the command-line flag."""
    parsed = {}
    for key, value in given.items():
        if key not in PARSERS:
            raise InputError(f"{place or 'options'}: unknown option {quoted(key)}.{did_you_mean(key, PARSERS)}")
        if value is not None and value != ():
            flag = "--set" if key == "overrides" else "--" + key.replace("_", "-")
            parsed[key] = PARSERS[key](value, f"{place} {key}" if place else flag)
    return Options(**parsed)
