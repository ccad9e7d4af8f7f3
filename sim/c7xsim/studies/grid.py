"""The points of a `whatif`, of a network or a workload: their settings, and the frontier of those that hold."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.values import as_size
from c7xsim.readers.device_config import describe_device
from c7xsim.results.studies import Settings
from c7xsim.studies.points import check_point_count
from c7xsim.targets.files import parse_figure
from c7xsim.targets.loading import build_device, capability
from c7xsim.targets.options import PARSERS, Options, parse_options
from c7xsim.targets.schema import SPECS

_OPTION_KEYS = ("device", "sdk", "bits", "size", "batch", "cores", "high_res", "flow", "data_convert", "input_type")

# A higher value of these figures is more hardware, and never slower.
NEVER_SLOWER = {
    *(key for key in SPECS if key.startswith(("core.", "ddr.", "arm.", "heaps."))),
    *(f"media.{block}_{figure}" for block in ("isp", "scaler", "codec") for figure in ("count", "mp_s")),
    "media.jpeg_mp_s",
    "media.convert_mp_s",
    "l2.size_kib",
    "l3.size_kib",
    "timing.dma_ddr_gb_s",
    "timing.ddr_efficiency",
}
# More of these is more hardware too, though it may be slower, as a wider MMA is on narrow layers.
_HARDWARE = {
    *NEVER_SLOWER,
    *(key for key in SPECS if key.startswith("firmware.") or key.endswith("_bytes_per_cycle")),
    "device",
    "cores",
    "mma.panel",
    "mma.asymmetric",
    "mma.depthwise_one_pass",
    "mma.weights_from_l3",
    "media.encoder_mp_s",
    "media.encodes_h265",
    "media.jpeg_encoder_mp_s",
}

_Needs = tuple[Any, ...]  # how much of each kind of hardware


def grid_of(vary: Mapping[str, Sequence[Any]], sensitivity: bool) -> list[Settings]:
    """List every combination of the values, the last key changing fastest. Only `sensitivity` can do without any."""
    count = prod(len(values) for values in vary.values()) if vary else 0
    if not count:
        if sensitivity and not vary:
            return []
        raise InputError("Nothing to vary. Give ", Option("vary", "KEY=A,B"), " or ", Option("sensitivity"), ".")
    check_point_count(count, Option("vary"))
    axes = []
    for key, values in vary.items():
        axes.append([_checked(key, value) for value in values])
    return [dict(zip(vary, values, strict=True)) for values in product(*axes)]


def half_of(key: str, value: float) -> float:
    """Return half of a figure's value, rounded down if the figure must be whole."""
    return value // 2 if SPECS[key].whole else value / 2


def halved_and_doubled(values: Mapping[str, float]) -> list[Settings]:
    """List two points for each figure: at half its value, and then at twice."""
    points: list[Settings] = []
    for key, value in values.items():
        points += [{key: half_of(key, value)}, {key: 2 * value}]
    return points


def options_of(settings: Settings) -> Options:
    """Return the options that put a point's settings into effect."""
    options = {key: value for key, value in settings.items() if key in _OPTION_KEYS}
    overrides = {key: value for key, value in settings.items() if key not in _OPTION_KEYS}
    return parse_options({**options, "overrides": overrides or None})


def varies_hardware(settings: Settings) -> bool:
    """Tell whether any of a point's settings is an amount of hardware."""
    return not _HARDWARE.isdisjoint(settings)


def frontier(holding: Mapping[int, Settings]) -> tuple[int, ...]:
    """Return the indices of the points that need the least hardware, among those that hold.

    A point is left out if another has less of some hardware and no more of the rest. Points that differ in anything
    else, such as a size or a latency, are not compared.
    """
    rank_of_device = cache(lambda name: capability(build_device(describe_device(name))))
    comparable: dict[tuple[Any, ...], dict[int, _Needs]] = defaultdict(dict)
    for index, settings in holding.items():
        hardware = {key: value for key, value in settings.items() if key in _HARDWARE}
        if "device" in hardware:
            hardware["device"] = rank_of_device(hardware["device"])
        others = tuple(value for key, value in settings.items() if key not in hardware)
        comparable[others][index] = tuple(hardware.values())
    return tuple(sorted(index for group in comparable.values() for index in _undominated(group)))


def _undominated(group: Mapping[int, _Needs]) -> list[int]:
    least: list[int] = []
    for index in sorted(group, key=group.__getitem__):
        if not any(_is_less(group[other], group[index]) for other in least):
            least.append(index)
    return least


def _is_less(first: _Needs, second: _Needs) -> bool:
    return first != second and all(mine <= theirs for mine, theirs in zip(first, second, strict=True))


def _checked(key: str, value: Any) -> Any:
    place = Option("vary", key)
    if key in SPECS:
        number = parse_figure(key, value, Option("vary")).value
        return int(number) if number == int(number) else number
    if key not in _OPTION_KEYS:
        known = [*_OPTION_KEYS, *SPECS]
        raise InputError(
            Option("vary"),
            f": unknown key {quoted(key)}.{did_you_mean(key, known)} Keys are {', '.join(_OPTION_KEYS)} and those of ",
            Option("overrides"),
            ".",
        )
    if key == "device":
        describe_device(str(value))
    if key == "size":
        return as_size(value, place)
    parsed = PARSERS[key](value, place)
    return parsed.with_patch if key == "sdk" else parsed
