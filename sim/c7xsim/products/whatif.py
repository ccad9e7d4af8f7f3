"""Run a product at every combination of some settings, and find the frontier of the smallest devices that hold it.

On a large grid, a clear verdict settles others: what holds also holds with more hardware, and what fails also fails
with less.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import msgspec

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import KIB, ceil_div
from c7xsim.products.placement import best_placement
from c7xsim.products.sensitivity import by_importance, figure_effects, limiting_pairs
from c7xsim.products.system import empty_result, system_result
from c7xsim.products.variations import Variations
from c7xsim.products.workloads.workload import Workload
from c7xsim.readers.device_config import describe_device
from c7xsim.results.answer import overrides_text
from c7xsim.results.studies import Settings
from c7xsim.results.system_study import FigureEffect, LimitingPair, SystemPoint, SystemStudy
from c7xsim.studies.whatif import Needs, grid_of, undominated
from c7xsim.studies.workers import Workers
from c7xsim.targets.loading import DEFAULT_DEVICE, build_device, capability
from c7xsim.targets.options import Options
from c7xsim.targets.schema import SPECS

_SMALL_GRID = 24  # points; up to here every one is simulated
_POINTS_IN_A_ROUND = 6  # It does not follow the number of jobs, so that the result does not either.
_ON_CHIP_MEMORIES = ("l2.size_kib", "l3.size_kib")
_MEDIA = [f"media.{block}_{figure}" for block in ("isp", "scaler", "codec") for figure in ("count", "mp_s")]
# A wider MMA is more hardware too, but it can be slower on narrow layers, so no verdict is inferred across it.
_NEVER_SLOWER = {
    *(key for key in SPECS if key.startswith(("core.", "ddr.", "arm.", "heaps."))),
    *_ON_CHIP_MEMORIES,
    *_MEDIA,
    "media.jpeg_mp_s",
    "media.convert_mp_s",
    "timing.dma_ddr_gb_s",
    "timing.ddr_efficiency",
}
_RESOURCES = {*_NEVER_SLOWER, "mma.panel", "media.encoder_mp_s", "media.jpeg_encoder_mp_s"}


def study_system(
    workload: Workload, given: Options, vary: Mapping[str, Sequence[Any]], sensitivity: bool, workers: Workers
) -> SystemStudy:
    """Judge the product as written and at every combination of `vary`. `sensitivity` halves and doubles its figures."""
    grid = grid_of(vary)
    if not grid and (vary or not sensitivity):
        raise InputError("Nothing to vary. Give ", Option("vary", "KEY=A,B"), " or ", Option("sensitivity"), ".")
    variations = Variations.read(workload, given)
    baseline = _simulated(variations, {})
    if sensitivity and baseline.system.peak_load is None:
        variations.product_at({})  # This raises the error again, with its options as parts.

    points: dict[int, SystemPoint] = {}
    effects: list[FigureEffect] = []
    pairs: list[LimitingPair] = []
    interrupted = False
    try:
        # These are filled one by one, so that an interrupt keeps what is done.
        points.update(_judged(variations, grid, workers))
        if sensitivity:
            effects.extend(figure_effects(variations, baseline.system, workers))
            pairs.extend(limiting_pairs(variations, baseline.system, effects, workers))
    except KeyboardInterrupt:
        interrupted = True
    if grid and not interrupted and all(point.system.peak_load is None for point in points.values()):
        variations.product_at(grid[-1])  # No point can run, so this raises the cause.
    marked = _with_frontier([points[index] for index in sorted(points)])
    ranked = by_importance(effects, baseline.system)
    return SystemStudy(workload.origin, baseline, marked, ranked, tuple(pairs), interrupted)


def _simulated(variations: Variations, settings: Settings, is_brief: bool = False) -> SystemPoint:
    try:
        product = variations.product_at(settings)
    except InputError as error:
        options = variations.options_at(settings)
        device = describe_device(options.device or DEFAULT_DEVICE).text["name"]
        return SystemPoint(settings, empty_result(variations.workload, options, device, error))
    system = system_result(product, best_placement(product), is_brief, seeks_crowds=not is_brief)
    return SystemPoint(settings, system)


def _judged(variations: Variations, grid: Sequence[Settings], workers: Workers) -> Iterator[tuple[int, SystemPoint]]:
    """Yield every point with its index, as soon as it is simulated or follows from one that is."""
    if len(grid) <= _SMALL_GRID:
        yield from enumerate(workers.map(partial(_simulated, variations), grid))
        return
    report = workers.progress or (lambda done, total: None)
    quiet_workers = msgspec.structs.replace(workers, progress=None)
    levels = _levels(grid)
    undecided = dict(enumerate(grid))
    report(0, len(grid))
    while undecided:
        chosen = _next_round(undecided, levels)
        work = [undecided.pop(index) for index in chosen]
        simulated = quiet_workers.map(partial(_simulated, variations, is_brief=True), work)
        for point, index in zip(simulated, chosen, strict=True):
            yield index, point
            for other in [other for other, settings in undecided.items() if _follows(settings, point)]:
                yield other, _inferred(variations, undecided.pop(other), point)
            report(len(grid) - len(undecided), len(grid))


def _levels(grid: Sequence[Settings]) -> list[int]:
    """Return how many steps each point is above the least hardware. Points on one level cannot settle each other."""
    axes = {key: sorted({settings[key] for settings in grid}) for key in grid[0] if key in _NEVER_SLOWER}
    return [sum(values.index(settings[key]) for key, values in axes.items()) for settings in grid]


def _next_round(undecided: Mapping[int, Settings], levels: Sequence[int]) -> list[int]:
    """Pick points from the middle level of those that are left, where either verdict settles many others."""
    if not any(levels):
        return list(undecided)
    middle = sorted(levels[index] for index in undecided)[len(undecided) // 2]
    on_level = [index for index in undecided if levels[index] == middle]
    return on_level[:: ceil_div(len(on_level), _POINTS_IN_A_ROUND)]


def _follows(settings: Settings, known: SystemPoint) -> bool:
    """Return whether the known point's verdicts are also those at these settings.

    Only a clear verdict carries over. Other timing changes which frames meet, so it can undo a narrow one.
    """
    system = known.system
    changed = [key for key, value in settings.items() if value != known.settings[key]]
    if system.margin is None or not _NEVER_SLOWER.issuperset(changed):
        return False
    if not system.holds:
        is_clear = bool(system.obstacles) or system.margin < 0
        return is_clear and all(settings[key] < known.settings[key] for key in changed)
    if not system.holds_at_worst:
        return False
    # Each network keeps a copy of the on-chip memories in a heap, for when it is pre-empted.
    added_kib = sum(settings[key] - known.settings[key] for key in changed if key in _ON_CHIP_MEMORIES)
    added_bytes = added_kib * KIB * len(system.networks)
    still_fits = all(heap.used + added_bytes <= heap.capacity for heap in system.heaps if heap.used)
    return still_fits and all(settings[key] > known.settings[key] for key in changed)


def _inferred(variations: Variations, settings: Settings, known: SystemPoint) -> SystemPoint:
    """Return a point that has only the known one's verdict."""
    figures = overrides_text({key: value for key, value in known.settings.items() if value != settings[key]})
    cause = f"It holds with less hardware: {figures}." if known.holds else f"It fails with more hardware: {figures}."
    empty = empty_result(variations.workload, variations.options_at(settings), known.system.device, cause)
    system = replace(empty, sdk=known.system.sdk, holds=known.holds, holds_at_worst=known.holds)
    return SystemPoint(settings, system, inferred_from=known.settings)


def _with_frontier(points: Sequence[SystemPoint]) -> tuple[SystemPoint, ...]:
    """Mark the points that hold with the least hardware. Those that differ in anything else are not compared."""
    rank_of_device = cache(lambda name: capability(build_device(describe_device(name))))
    comparable: dict[tuple[Any, ...], dict[int, Needs]] = defaultdict(dict)
    for index, point in enumerate(points):
        settings = {key: rank_of_device(value) if key == "device" else value for key, value in point.settings.items()}
        needs = {key: value for key, value in settings.items() if key == "device" or key in _RESOURCES}
        if point.will_do:
            others = tuple(value for key, value in settings.items() if key not in needs)
            comparable[others][index] = tuple(needs.values())
    minimal = {index for group in comparable.values() for index in undominated(group)}
    return tuple(replace(point, minimal=index in minimal) for index, point in enumerate(points))
