"""Every combination of some settings, each planned and simulated afresh."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.values import as_size
from c7xsim.readers.device_config import describe_device
from c7xsim.request import Request
from c7xsim.results.point import Point, Settings
from c7xsim.results.study import Sensitivity, Study, time_change
from c7xsim.studies.points import check_point_count, run_points
from c7xsim.studies.remedies import simulate_with_remedies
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


def whatif(
    request: Request, vary: Mapping[str, Sequence[Any]], sensitivity: bool, fps: float | None, workers: Workers
) -> Study:
    check_point_count(prod(len(values) for values in vary.values()), "--vary")
    axes = {key: [_checked(key, value) for value in values] for key, values in vary.items()}
    if not (axes or sensitivity) or not all(axes.values()):
        raise InputError("Nothing to vary. Give --vary KEY=A,B or --sensitivity.")
    grid = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    # A setting that the network cannot do without (a size, for a dynamic model) may be given only by --vary.
    _ = request.changed(_options_of(grid[0] if grid else {})).shapes
    figures = request.target.device.figures if sensitivity else {}
    probes = [
        {key: type(figures[key].value)(figures[key].value * by)} for key in _HARDWARE if figures for by in (0.5, 2)
    ]
    points, interrupted = run_points(
        [(each, request.changed(_options_of(each))) for each in ({}, *grid, *probes)], workers, simulate_with_remedies
    )
    if not points:
        raise KeyboardInterrupt
    if not interrupted and all(point.error for point in points):
        raise InputError(points[0].error)
    baseline, varied, probed = points[0], points[1 : 1 + len(grid)], points[1 + len(grid) :]
    effects = [
        Sensitivity(key, figures[key].value, time_change(baseline, halved), time_change(baseline, doubled))
        for key, halved, doubled in zip(_HARDWARE, probed[::2], probed[1::2], strict=False)
    ]
    effects.sort(key=lambda effect: -abs(effect.halved or 0) - abs(effect.doubled or 0))
    return Study(baseline, varied, interrupted, fps, _minimal(varied, fps) if fps else (), tuple(effects))


def _checked(key: str, value: Any) -> Any:
    place = f"--vary {key}"
    if key in SPECS:
        number = parse_figure(key, value, "--vary").value
        return int(number) if number == int(number) else number
    if key not in _OPTION_KEYS:
        known = [*_OPTION_KEYS, *SPECS]
        raise InputError(
            f"--vary: unknown key {quoted(key)}.{did_you_mean(key, known)} Keys are "
            f"{', '.join(_OPTION_KEYS)} and those of --set."
        )
    if key == "device":
        describe_device(str(value))
    parsed = as_size(value, place) if key == "size" else PARSERS[key](value, place)
    return str(parsed) if key == "sdk" else parsed


def _options_of(settings: Settings) -> Options:
    overrides = {key: value for key, value in settings.items() if key in SPECS}
    return parse_options(
        {**{key: value for key, value in settings.items() if key not in SPECS}, "overrides": overrides or None}
    )


def _minimal(points: Sequence[Point], fps: float) -> tuple[int, ...]:
    """Points that hold the rate, where no other does with less of one resource and no more of the rest.

    Resources are the device, its figures and the cores. Points that differ in anything else are not compared.
    """
    devices = {p.settings["device"] for p in points if "device" in p.settings}
    rank = {name: capability(build_device(describe_device(name))) for name in devices}
    rivals: dict[tuple[Any, ...], dict[int, list[Any]]] = {}
    for index, point in enumerate(points):
        if point.holds(fps):
            resources = {
                k: rank[v] if k == "device" else v
                for k, v in point.settings.items()
                if k in (*SPECS, "device", "cores")
            }
            rest = tuple(value for key, value in point.settings.items() if key not in resources)
            rivals.setdefault(rest, {})[index] = list(resources.values())
    minimal = []
    for group in rivals.values():
        least: list[list[Any]] = []
        for index, needs in sorted(group.items(), key=lambda entry: entry[1]):
            if not any(other != needs and all(a <= b for a, b in zip(other, needs, strict=True)) for other in least):
                least.append(needs)
                minimal.append(index)
    return tuple(sorted(minimal))
