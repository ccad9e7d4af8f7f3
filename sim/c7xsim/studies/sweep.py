"""Simulate a network at given input sizes, or search for the largest size that works."""

from collections.abc import Callable, Sequence
from math import prod

from msgspec.structs import replace

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import shape_text
from c7xsim.base.values import Size
from c7xsim.findings.finding import Finding
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.sizes import GRID, scaled, takes_size
from c7xsim.request import Request
from c7xsim.results.gates import risks_of
from c7xsim.results.studies import Point, Sweep, risks_at_every
from c7xsim.studies.points import check_point_count, run_points
from c7xsim.studies.workers import Workers

Test = Callable[[Point], bool]

# A size can fail where a larger one works, as when a Resize is offloaded only at some scales.
# So a failure is trusted once it lasts this far, and for this many steps.
_LOOK_BEYOND = 1.25
_STEPS_BEYOND = 4
_INTERRUPTED = "The search was interrupted."


def sweep_sizes(request: Request, sizes: Sequence[Size], workers: Workers, fps: float | None = None) -> Sweep:
    """Simulate one point for each size, in the order given."""
    check_point_count(len(sizes), Option("sizes"))
    request.at_size(sizes[0]).check()
    work = [({"size": size}, request.at_size(size)) for size in sizes]
    points, interrupted = run_points(work, workers, simulate_with_remedies)
    return Sweep(points, interrupted, fps, standing_risks=risks_at_every(points))


def largest_size(request: Request, fps: float | None, workers: Workers) -> Sweep:
    """Find the largest size that does not fail, and the largest that is not at risk either. Both hold `fps`.

    A risk that every size has says nothing about the size, so the search looks past it and reports it.
    """
    request.check()
    if request.size is None:
        raise InputError(Option("largest"), f": {request.network.model.origin} has no image input.")

    search = _Search(request, request.size, workers)

    def works(point: Point) -> bool:
        return point.holds(fps)

    def is_safe(point: Point) -> bool:
        return point.safely_holds(fps, despite=standing)

    def holds_at_worst(point: Point) -> bool:
        return is_safe(point) and point.slowest_likely_fps >= (fps or 0)

    standing: tuple[Finding, ...] = ()
    interrupted = False
    try:
        search.find_largest(works)
        search.find_largest(is_safe)
        if search.largest(is_safe) is None:
            standing = risks_at_every(search.points)
            search.find_largest(is_safe)
        if fps:
            search.find_largest(holds_at_worst)
    except KeyboardInterrupt:
        interrupted = True
    return Sweep(
        points=search.points,
        interrupted=interrupted,
        wanted_fps=fps,
        largest=search.largest(works),
        limit=_INTERRUPTED if interrupted else search.limit(works, fps),
        largest_safe=search.largest(is_safe),
        safe_limit=_INTERRUPTED if interrupted else search.limit(is_safe, fps, standing),
        largest_at_worst=search.largest(holds_at_worst) if fps else None,
        standing_risks=_worded_at(search.points, search.largest(is_safe), standing),
    )


def _worded_at(points: Sequence[Point], size: Size | None, risks: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Return the same risks as they are worded at this size, since their figures may depend on it."""
    for point in points:
        if point.result and point.settings["size"] == size:
            return tuple(risks_of(point.result).values())
    return risks


def _grid_of(request: Request, own: Size) -> int | None:
    """Return the finest step, in pixels, at which the network takes larger sizes, or None if it takes none."""
    grids = [GRID, 2 * GRID, 4 * GRID]
    if min(own) < 4 * GRID:
        grids.insert(0, GRID // 4)
    for grid in grids:
        next_side = (min(own) // grid + 1) * grid
        if all(takes_size(request, scaled(own, side, grid)) for side in (next_side, next_side + grid)):
            return grid
    return None


class _Search:
    """Sizes are counted in steps of the grid along the shorter side. No size is simulated twice."""

    def __init__(self, request: Request, own: Size, workers: Workers) -> None:
        self._request = request
        self._own = own
        self._workers = workers
        grid = _grid_of(request, own)
        self._is_resizable = grid is not None
        self._grid = grid or GRID
        self._own_step = max(1, min(own) // self._grid)
        self._last_step = limits.SIDE_PIXELS * min(own) // max(own) // self._grid
        self._tried: dict[Size, Point] = {}

    @property
    def points(self) -> tuple[Point, ...]:
        """Return the points that were tried, from the smallest size to the largest."""
        return tuple(self._tried[size] for size in sorted(self._tried, key=prod))

    def find_largest(self, test: Test) -> None:
        self._simulate([self._own])
        if not self._is_resizable:
            self._passing([self._own_step + 1], test)  # to show what stops it
            return
        best = self._by_halving(test)
        if best:
            best = self._by_bisection(best, test)
        while True:
            farthest = max(int(best * _LOOK_BEYOND), best + _STEPS_BEYOND) if best else self._own_step
            passing = self._passing(range(best + 1, min(farthest, self._last_step) + 1), test)
            if not passing:
                return
            best = passing[-1]

    def largest(self, test: Test) -> Size | None:
        return max((size for size, point in self._tried.items() if test(point)), key=prod, default=None)

    def limit(self, test: Test, fps: float | None, standing: Sequence[Finding] = ()) -> str:
        """Say what is wrong with the size just above the largest that passes the test."""
        point = self._stopping_point(test)
        if point is None:
            return f"Every size works, up to c7xsim's own limit of {limits.SIDE_PIXELS:,} pixels a side."
        size = shape_text(point.settings["size"])
        if point.verdict == "fails":
            return f"{size} fails: {point.reason}"
        if not point.holds(fps):
            return f"{size} gives {point.fps:.1f} fps, short of {fps:g}."
        risks = risks_of(point.result) if point.result else {}
        for risk in standing:
            risks.pop(risk.id, None)
        return f"{size} is at risk: {next((risk.message for risk in risks.values()), point.reason)}"

    def _stopping_point(self, test: Test) -> Point | None:
        largest = self.largest(test)
        if largest is None:
            return next((point for point in self.points if point.verdict != "fails"), self._tried[self._own])
        return next((point for point in self.points if prod(point.settings["size"]) > prod(largest)), None)

    def _by_halving(self, test: Test) -> int:
        """Halve the model's own size until one passes, and return its step, or 0 if none passes."""
        step = self._own_step
        while step and not self._passing([step], test):
            step //= 2
        return step

    def _by_bisection(self, passing: int, test: Test) -> int:
        """Starting from a step that passes, find one that passes where the next does not."""
        failing = 2 * passing
        while failing < self._last_step and self._passing([failing], test):
            passing = failing
            failing *= 2
        failing = min(failing, self._last_step + 1)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if self._passing([middle], test):
                passing = middle
            else:
                failing = middle
        return passing

    def _passing(self, steps: Sequence[int], test: Test) -> list[int]:
        sizes = {step: scaled(self._own, step * self._grid, self._grid) for step in steps}
        self._simulate(list(sizes.values()))
        return [step for step, size in sizes.items() if test(self._tried[size])]

    def _simulate(self, sizes: Sequence[Size]) -> None:
        work = [({"size": size}, self._request.at_size(size)) for size in sizes if size not in self._tried]
        if not work:
            return
        workers = self._workers if len(work) > 1 else replace(self._workers, scheduler=None)
        points, interrupted = run_points(work, workers)
        for point in points:
            self._tried[point.settings["size"]] = point
        if interrupted:
            raise KeyboardInterrupt
