"""The same network at many input sizes."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.request import Request
from c7xsim.results.point import Point
from c7xsim.results.sweep import Sweep
from c7xsim.studies.points import check_point_count, run_points
from c7xsim.studies.remedies import simulate_with_remedies
from c7xsim.studies.sizes import GRID, holds_at, scaled
from c7xsim.studies.workers import Workers

_LOOK_BEYOND = 1.25  # time and memory are not monotonic in size, so a failure is trusted once it lasts this far


def sweep(request: Request, sizes: Sequence[Size], workers: Workers, fps: float | None = None) -> Sweep:
    check_point_count(len(sizes), "--sizes")
    _ = request.target, request.at_size(sizes[0]).shapes  # faults that no size would mend
    return Sweep(
        *run_points([({"size": size}, request.at_size(size)) for size in sizes], workers, simulate_with_remedies),
        wanted_fps=fps,
    )


def largest_size(request: Request, fps: float | None, workers: Workers) -> Sweep:
    own, _ = request.size, request.target  # a wrong device is an error, not a point that fails
    if own is None:
        raise InputError(f"--largest: {request.network.model.origin} has no image input.")
    grids = (GRID // 4, GRID, 2 * GRID, 4 * GRID)[min(own) >= 4 * GRID :]
    grid = next(
        (g for g in grids if all(holds_at(request, scaled(own, (min(own) // g + n) * g, g), bool) for n in (1, 2))),
        None,
    )
    search = _Search(request, own, grid or GRID, fps, workers)
    interrupted = False
    try:
        search.try_sizes([own])
        search.climb() if grid else search.try_steps([min(own) // GRID + 1])
    except KeyboardInterrupt:
        interrupted = True
    points = tuple(sorted(search.points.values(), key=lambda point: prod(point.settings["size"])))
    best = max((index for index, point in enumerate(points) if point.holds(fps)), default=None)
    limit = "The search was interrupted." if interrupted else _limit(points, best, own, fps)
    return Sweep(points, interrupted, fps, None if best is None else points[best].settings["size"], limit)


def _limit(points: Sequence[Point], best: int | None, own: Size, fps: float | None) -> str:
    if best == len(points) - 1:
        return f"Nothing stops it below c7xsim's own limit of {limits.SIDE_PIXELS:,} pixels a side."
    point = points[best + 1] if best is not None else next((x for x in points if x.verdict != "fails"), None)
    point = point or next(x for x in points if x.settings["size"] == own)
    size = shape_text(point.settings["size"])
    if point.verdict == "fails":
        return f"{size} fails: {point.reason}"
    return f"{size} gives {point.fps:.1f} fps, short of {fps:g}."


class _Search:
    """Sizes are whole steps of the grid along the shorter side."""

    def __init__(self, request: Request, own: Size, grid: int, fps: float | None, workers: Workers) -> None:
        self._request, self._own, self._grid, self._fps = request, own, grid, fps
        self._workers = workers
        self._most = limits.SIDE_PIXELS * min(own) // max(own) // grid
        self.points: dict[Size, Point] = {}

    def climb(self) -> None:
        start = max(1, min(self._own) // self._grid)
        low = next((step for shift in range(start.bit_length()) if self.try_steps([step := start >> shift])), 0)
        high = 2 * low if low else start
        while low and high < self._most and self.try_steps([high]):
            low, high = high, 2 * high
        high = min(high, self._most + 1)
        while low and high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if self.try_steps([middle]) else (low, middle)
        while passing := self.try_steps(
            range(low + 1, min(self._most, max(int(low * _LOOK_BEYOND), low + 4) if low else start) + 1)
        ):
            low = passing[-1]

    def try_steps(self, steps: Sequence[int]) -> list[int]:
        """Those that hold."""
        sizes = [scaled(self._own, step * self._grid, self._grid) for step in steps]
        self.try_sizes(sizes)
        return [step for step, size in zip(steps, sizes, strict=True) if self.points[size].holds(self._fps)]

    def try_sizes(self, sizes: Sequence[Size]) -> None:
        if new := [size for size in dict.fromkeys(sizes) if size not in self.points]:
            workers = self._workers if len(new) > 1 else replace(self._workers, scheduler=None)
            work = [({"size": size}, self._request.at_size(size)) for size in new]
            points, interrupted = run_points(work, workers)
            self.points.update((point.settings["size"], point) for point in points)
            if interrupted:
                raise KeyboardInterrupt
