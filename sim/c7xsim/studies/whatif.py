"""Simulate every combination of some settings, and find those that hold a frame rate with the least hardware."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import Any

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.values import as_size
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.readers.device_config import describe_device
from c7xsim.request import Request
from c7xsim.results.studies import Point, Sensitivity, Settings, Study, risks_at_every, time_change
from c7xsim.studies.points import check_point_count, run_points
from c7xsim.studies.workers import Workers
from c7xsim.targets.files import parse_figure
from c7xsim.targets.loading import build_device, capability
from c7xsim.targets.options import PARSERS, Options, parse_options
from c7xsim.targets.schema import SPECS

_OPTION_KEYS = ("device", "sdk", "bits", "size", "batch", "cores", "high_res", "flow", "data_convert", "input_type")
_HARDWARE = (
    "core.clock_mhz",
    "core.vector_bits",
    "mma.panel",
    "l2.size_kib",
    "l3.size_kib",
    "ddr.mts",
    "ddr.bus_bits",
    "timing.dma_ddr_gb_s",
)
Needs = tuple[Any, ...]  # how much of each resource


def whatif(
    request: Request, vary: Mapping[str, Sequence[Any]], sensitivity: bool, fps: float | None, workers: Workers
) -> Study:
    """Simulate the baseline and every combination of `vary`. `sensitivity` halves and doubles each hardware figure."""
    grid = grid_of(vary)
    if not grid and (vary or not sensitivity):
        raise InputError("Nothing to vary. Give ", Option("vary", "KEY=A,B"), " or ", Option("sensitivity"), ".")
    extremes = _halved_and_doubled(request) if sensitivity else []
    work = [(settings, request.changed(options_of(settings))) for settings in ({}, *grid, *extremes)]
    points, interrupted = run_points(work, workers, simulate_with_remedies)
    if not points:
        raise KeyboardInterrupt
    # A setting that the network cannot do without (a size, for a dynamic model) may be given only by `vary`.
    if not interrupted and all(point.error for point in points):
        simulate_with_remedies(work[-1][1])  # raises the error again, with its options as parts
    baseline = points[0]
    varied = points[1 : 1 + len(grid)]
    effects = _effects(request, baseline, points[1 + len(grid) :])
    minimal = minimal_points(varied, fps) if fps else ()
    return Study(baseline, varied, interrupted, fps, minimal, effects, risks_at_every(varied))


def grid_of(vary: Mapping[str, Sequence[Any]]) -> list[Settings]:
    """List every combination of the values. The last key changes fastest."""
    if not vary:
        return []
    check_point_count(prod(len(values) for values in vary.values()), Option("vary"))
    axes = []
    for key, values in vary.items():
        axes.append([_checked(key, value) for value in values])
    return [dict(zip(vary, values, strict=True)) for values in product(*axes)]


def _halved_and_doubled(request: Request) -> list[Settings]:
    settings: list[Settings] = []
    for key in _HARDWARE:
        value = request.target.device.figures[key].value
        half = value // 2 if SPECS[key].whole else value / 2
        settings += [{key: half}, {key: 2 * value}]
    return settings


def _effects(request: Request, baseline: Point, points: Sequence[Point]) -> tuple[Sensitivity, ...]:
    """Return each hardware figure's effect on the time, the largest first."""
    effects = []
    for key, halved, doubled in zip(_HARDWARE, points[::2], points[1::2], strict=False):
        value = request.target.device.figures[key].value
        effects.append(Sensitivity(key, value, time_change(baseline, halved), time_change(baseline, doubled)))
    return tuple(sorted(effects, key=lambda effect: -abs(effect.halved or 0) - abs(effect.doubled or 0)))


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


def options_of(settings: Settings) -> Options:
    """Return the options that put a point's settings into effect."""
    options = {key: value for key, value in settings.items() if key in _OPTION_KEYS}
    overrides = {key: value for key, value in settings.items() if key not in _OPTION_KEYS}
    return parse_options({**options, "overrides": overrides or None})


def minimal_points(points: Sequence[Point], fps: float) -> tuple[int, ...]:
    """Find the points that hold the rate safely with the least hardware.

    A point is minimal if no other holds the rate with less of one resource and no more of the rest.
    Resources are the device, its figures and the cores. Points that differ in anything else are not compared.
    A risk that every point has rules none of them out.
    """
    rank_of_device = cache(lambda name: capability(build_device(describe_device(name))))
    comparable: defaultdict[tuple[Any, ...], dict[int, Needs]] = defaultdict(dict)
    standing = risks_at_every(points)
    for index, point in enumerate(points):
        if not point.safely_holds(fps, despite=standing):
            continue
        needs = []
        others = []
        for key, value in point.settings.items():
            if key == "device":
                needs.append(rank_of_device(value))
            elif key == "cores" or key in SPECS:
                needs.append(value)
            else:
                others.append(value)
        comparable[tuple(others)][index] = tuple(needs)
    minimal = []
    for group in comparable.values():
        minimal += undominated(group)
    return tuple(sorted(minimal))


def undominated(group: dict[int, Needs]) -> list[int]:
    """Return the indices of the points than which no other needs less."""
    least: dict[int, Needs] = {}
    for index in sorted(group, key=group.__getitem__):
        if not any(_is_less(other, group[index]) for other in least.values()):
            least[index] = group[index]
    return list(least)


def _is_less(first: Needs, second: Needs) -> bool:
    return first != second and all(mine <= theirs for mine, theirs in zip(first, second, strict=True))
