"""Run a product at every combination of some settings, and find the frontier of the smallest devices that hold it.

On a large grid, a clear verdict settles others: what holds also holds with more hardware, and what fails also fails
with less.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from c7xsim.base.errors import InputError
from c7xsim.base.units import KIB, ceil_div
from c7xsim.products.placement import best_placement
from c7xsim.products.product import compile_product
from c7xsim.products.request import ProductRequest
from c7xsim.products.sensitivity import by_importance, figure_effects, limiting_pairs
from c7xsim.products.system import empty_result, system_result
from c7xsim.products.workloads.workload import Workload
from c7xsim.results.answer import overrides_text
from c7xsim.results.studies import Settings
from c7xsim.results.system_study import FigureEffect, LimitingPair, SystemPoint, SystemStudy
from c7xsim.studies.grid import NEVER_SLOWER, frontier, grid_of, options_of
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options

_SMALL_GRID = 24  # points; up to here every one is simulated
_POINTS_IN_A_ROUND = 6  # It does not follow the number of jobs, so that the result does not either.
_ON_CHIP_MEMORIES = ("l2.size_kib", "l3.size_kib")


def study_system(
    workload: Workload, given: Options, vary: Mapping[str, Sequence[Any]], sensitivity: bool, workers: Workers
) -> SystemStudy:
    """Judge the product as written and at every combination of `vary`. `sensitivity` halves and doubles its figures."""
    grid = grid_of(vary, sensitivity)
    request = ProductRequest.read(workload, given)
    baseline = _simulated(request, {})
    if sensitivity and baseline.system.peak_load is None:
        compile_product(request)  # This raises the error again, with its options as parts.

    points: dict[int, SystemPoint] = {}
    effects: list[FigureEffect] = []
    pairs: list[LimitingPair] = []
    interrupted = False
    try:
        # These are filled one by one, so that an interrupt keeps what is done.
        points.update(_judged(request, grid, workers))
        if sensitivity:
            effects.extend(figure_effects(request, baseline.system, workers))
            pairs.extend(limiting_pairs(request, baseline.system, effects, workers))
    except KeyboardInterrupt:
        interrupted = True
    if grid and not interrupted and all(point.system.peak_load is None for point in points.values()):
        compile_product(request.changed(options_of(grid[-1])))  # No point can run, so this raises the cause.

    minimal = frontier({index: point.settings for index, point in points.items() if point.will_do})
    marked = tuple(replace(points[index], minimal=index in minimal) for index in sorted(points))
    ranked = by_importance(effects, baseline.system)
    return SystemStudy(workload.origin, baseline, marked, ranked, tuple(pairs), interrupted)


def _simulated(request: ProductRequest, settings: Settings, is_brief: bool = False) -> SystemPoint:
    request = request.changed(options_of(settings))
    try:
        product = compile_product(request)
    except InputError as error:
        return SystemPoint(settings, empty_result(request, error))
    return SystemPoint(settings, system_result(best_placement(product), is_brief, seeks_crowds=not is_brief))


def _judged(request: ProductRequest, grid: Sequence[Settings], workers: Workers) -> Iterator[tuple[int, SystemPoint]]:
    """Yield every point with its index, as soon as it is simulated or follows from one that is."""
    if len(grid) <= _SMALL_GRID:
        yield from enumerate(workers.map(partial(_simulated, request), grid))
        return
    report = workers.progress or (lambda done, total: None)
    quiet_workers = msgspec.structs.replace(workers, progress=None)
    levels = _levels(grid)
    undecided = dict(enumerate(grid))
    report(0, len(grid))
    while undecided:
        chosen = _next_round(undecided, levels)
        work = [undecided.pop(index) for index in chosen]
        simulated = quiet_workers.map(partial(_simulated, request, is_brief=True), work)
        for point, index in zip(simulated, chosen, strict=True):
            yield index, point
            for other in [other for other in undecided if _follows(grid[other], point)]:
                yield other, _inferred(request, undecided.pop(other), point)
            report(len(grid) - len(undecided), len(grid))


def _levels(grid: Sequence[Settings]) -> list[int]:
    """Return how many steps each point is above the least hardware. Points on one level cannot settle each other."""
    axes = {key: sorted({settings[key] for settings in grid}) for key in grid[0] if key in NEVER_SLOWER}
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
    if system.margin is None or not NEVER_SLOWER.issuperset(changed):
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


def _inferred(request: ProductRequest, settings: Settings, known: SystemPoint) -> SystemPoint:
    """Return a point that has only the known one's verdict."""
    figures = overrides_text({key: value for key, value in known.settings.items() if value != settings[key]})
    cause = f"It holds with less hardware: {figures}." if known.holds else f"It fails with more hardware: {figures}."
    empty = empty_result(request.changed(options_of(settings)), cause)
    system = replace(empty, sdk=known.system.sdk, holds=known.holds, holds_at_worst=known.holds)
    return SystemPoint(settings, system, inferred_from=known.settings)
