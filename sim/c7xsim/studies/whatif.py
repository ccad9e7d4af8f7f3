"""Simulate a network at every combination of some settings, and find the least hardware that holds a frame rate."""

from collections.abc import Mapping, Sequence
from typing import Any

from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.request import Request
from c7xsim.results.studies import Point, Sensitivity, Study, risks_at_every, time_change
from c7xsim.studies.grid import frontier, grid_of, halved_and_doubled, options_of
from c7xsim.studies.points import run_points
from c7xsim.studies.workers import Workers

_SENSITIVITY_KEYS = (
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
    """Simulate the baseline and every combination of `vary`. `sensitivity` halves and doubles each hardware figure."""
    grid = grid_of(vary, sensitivity)
    figures = {key: request.target.device.figures[key].value for key in _SENSITIVITY_KEYS} if sensitivity else {}
    work = [(settings, request.changed(options_of(settings))) for settings in ({}, *grid, *halved_and_doubled(figures))]
    points, interrupted = run_points(work, workers, simulate_with_remedies)
    if not points:
        raise KeyboardInterrupt
    # A setting that the network cannot do without (a size, for a dynamic model) may be given only by `vary`.
    if not interrupted and all(point.error for point in points):
        simulate_with_remedies(work[-1][1])  # raises the error again, with its options as parts

    baseline = points[0]
    varied = points[1 : 1 + len(grid)]
    effects = _effects(figures, baseline, points[1 + len(grid) :])
    standing = risks_at_every(varied)  # A risk that every point has rules none of them out.
    safe = {index: point.settings for index, point in enumerate(varied) if fps and point.safely_holds(fps, standing)}
    return Study(baseline, varied, interrupted, fps, frontier(safe), effects, standing)


def _effects(figures: Mapping[str, float], baseline: Point, points: Sequence[Point]) -> tuple[Sensitivity, ...]:
    """Return each hardware figure's effect on the time, the largest first."""
    effects = []
    for (key, value), halved, doubled in zip(figures.items(), points[::2], points[1::2], strict=False):
        effects.append(Sensitivity(key, value, time_change(baseline, halved), time_change(baseline, doubled)))
    return tuple(sorted(effects, key=lambda effect: -abs(effect.halved or 0) - abs(effect.doubled or 0)))
