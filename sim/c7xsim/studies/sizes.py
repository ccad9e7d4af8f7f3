"""Searches over input sizes, to tell the user which size would work."""

from collections.abc import Callable
from contextlib import suppress

from c7xsim import pipeline
from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.units import ceil_div, round_up
from c7xsim.base.values import Size
from c7xsim.diagnostics.memory import fits_heaps
from c7xsim.graph.infer import NodeError
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.targets.options import Options

SizeTest = Callable[[Request], object]
GRID = 32  # most networks halve their input five times


def holds_at(request: Request, size: Size, test: SizeTest) -> bool:
    with suppress(NodeError, InputError):
        resized = request.at_size(size)
        return bool(pipeline.resize(resized) and test(resized))
    return False


def nearest_sizes(request: Request, test: SizeTest = lambda _: True) -> list[Size]:
    """The nearest size below and the nearest above that pass, nearer first. The exported size is always tried."""
    size = request.size
    if size is None:
        return []
    exported = request.network.exported
    own = exported and request.network.size_of({name: exported.tensors[name].shape for name in exported.inputs})
    found = []
    for upward in (False, True):
        candidates = {
            (_on_grid(size[0], step, offset, upward), _on_grid(size[1], step, offset, upward))
            for step in (2, 4, 8, 16, 32, 64, 128)
            for offset in (0, 1)
        }
        # A single pixel broadcasts against any constant, so it passes without being an answer.
        candidates = {c for c in candidates if 1 < max(c) <= limits.SIDE_PIXELS and min(c) > 0}
        if own and (own[0] * own[1] > size[0] * size[1]) == upward:
            candidates.add(own)
        # Sizes such as 513 suit some networks, but a plain multiple is what most people want.
        ranked = sorted(candidates - {size}, key=lambda c: (c[0] % 2 + c[1] % 2, _distance(c, size)))
        found += next(([candidate] for candidate in ranked if holds_at(request, candidate, test)), [])
    return sorted(found, key=lambda candidate: _distance(candidate, size))


def doubling_sizes(request: Request) -> list[Size]:
    """The nearest sizes at which no Resize is at fault for its scale."""
    return nearest_sizes(request, _doubles_exactly)


def _doubles_exactly(request: Request) -> bool:
    compiled = pipeline.compile_at(request, pipeline.resize(request))
    return all(finding.id != "resize-scale" for finding in compiled.findings)


def untiled_build(request: Request) -> Build:
    """Without super-tiling, whose choice would take a simulation of its own at every size tried."""
    return pipeline.compile_and_plan(request.changed(Options(high_res=False)))


def size_that_fits_heaps(request: Request) -> Size | None:
    """The largest size below the request's that leaves every heap its margin."""
    return smaller_size(request, lambda other: fits_heaps(untiled_build(other)))


def _on_grid(side: int, step: int, offset: int, upward: bool) -> int:
    return (round_up(side - offset, step) if upward else (side - offset) // step * step) + offset


def _distance(first: Size, second: Size) -> tuple[int, Size]:
    return abs(first[0] - second[0]) + abs(first[1] - second[1]), first


def scaled(size: Size, short_side: int, grid: int) -> Size:
    """The same aspect ratio, as nearly as the grid allows."""
    height, width = (max(grid, round(side * short_side / min(size) / grid) * grid) for side in size)
    return height, width


def smaller_size(request: Request, test: SizeTest) -> Size | None:
    """A size that passes where the next larger on the grid does not, found by bisection."""
    size = request.size
    if size is None:
        return None
    for grid in (GRID, 2 * GRID):
        low, high = 0, ceil_div(min(size), grid)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if holds_at(request, scaled(size, middle * grid, grid), test) else (low, middle)
        if low:
            return scaled(size, low * grid, grid)
    return None
