"""Searches over input sizes, to tell the user which size would work."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product
from math import prod

from c7xsim import pipeline
from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.units import ceil_div, round_up
from c7xsim.base.values import Size
from c7xsim.compiler.network import Network
from c7xsim.compiler.rules.upsampling import RESIZE_SCALE
from c7xsim.diagnostics.memory import fits_heaps
from c7xsim.graph.infer import NodeError
from c7xsim.request import Request
from c7xsim.results.simulation import Build
from c7xsim.targets.files import Description
from c7xsim.targets.options import Options

SizeTest = Callable[[Request], bool]  # it raises NodeError if the network cannot take the size
GRID = 32  # most networks halve their input five times
_STEPS = (2, 4, 8, 16, 32, 64, 128)


def _resizes(request: Request) -> bool:
    pipeline.resize(request)
    return True


def takes_size(request: Request, size: Size, test: SizeTest = _resizes) -> bool:
    """Tell whether the network can take this size, and passes the test there."""
    try:
        return test(request.at_size(size))
    except (NodeError, InputError):
        return False


def nearest_sizes(request: Request, test: SizeTest = _resizes) -> list[Size]:
    """Return the nearest sizes below and above that pass, the nearer first. The exported size is always tried."""
    size = request.size
    if size is None:
        return []
    found = []
    for upward in (False, True):
        for candidate in _candidates(request, size, upward):
            if takes_size(request, candidate, test):
                found.append(candidate)
                break
    return sorted(found, key=lambda candidate: _distance(candidate, size))


def doubling_sizes(request: Request) -> list[Size]:
    """Return the nearest sizes at which no Resize is refused for its scale."""
    return nearest_sizes(request, _doubles_exactly)


def _doubles_exactly(request: Request) -> bool:
    compiled = pipeline.compile_at(request, pipeline.resize(request))
    return not any(map(RESIZE_SCALE.matches, compiled.findings))


def untiled_build(request: Request) -> Build:
    """Build without super-tiling, whose choice would take a simulation of its own at every size tried."""
    return pipeline.compile_and_plan(request.changed(Options(high_res=False)))


def size_that_fits_heaps(request: Request) -> Size | None:
    """Return the largest size below the request's that leaves every heap its margin."""
    return smaller_size(request, lambda other: _fits_heaps(other.network, other.options, other.description))


@lru_cache(maxsize=64)  # the sizes of a sweep all search for the same answer
def _fits_heaps(network: Network, options: Options, description: Description) -> bool:
    return fits_heaps(untiled_build(Request(network, options, description)))


def smaller_size(request: Request, test: SizeTest) -> Size | None:
    """Find by bisection a size that passes, where the next larger on the grid does not."""
    size = request.size
    if size is None:
        return None
    for grid in (GRID, 2 * GRID):
        passing = 0
        failing = ceil_div(min(size), grid)
        while failing - passing > 1:
            middle = (passing + failing) // 2
            if takes_size(request, scaled(size, middle * grid, grid), test):
                passing = middle
            else:
                failing = middle
        if passing:
            return scaled(size, passing * grid, grid)
    return None


def scaled(size: Size, short_side: int, grid: int) -> Size:
    """Scale a size to this short side, keeping its aspect ratio as nearly as the grid allows."""
    height, width = (max(grid, round(side * short_side / min(size) / grid) * grid) for side in size)
    return height, width


def _candidates(request: Request, size: Size, upward: bool) -> list[Size]:
    """Return the sizes to try, best first. Sizes such as 513 suit some networks, but most people want even ones."""
    candidates = set()
    for step, offset in product(_STEPS, (0, 1)):
        height, width = (_on_grid(side - offset, step, upward) + offset for side in size)
        # A single pixel broadcasts against any constant, so it passes without being an answer.
        if min(height, width) > 0 and 1 < max(height, width) <= limits.SIDE_PIXELS:
            candidates.add((height, width))
    exported = _exported_size(request)
    if exported and (prod(exported) > prod(size)) == upward:
        candidates.add(exported)
    candidates.discard(size)
    return sorted(candidates, key=lambda candidate: (_odd_sides(candidate), _distance(candidate, size), candidate))


def _exported_size(request: Request) -> Size | None:
    graph = request.network.exported
    if graph is None:
        return None
    return request.network.size_of({name: graph.tensors[name].shape for name in graph.inputs})


def _on_grid(side: int, step: int, upward: bool) -> int:
    return round_up(side, step) if upward else side // step * step


def _odd_sides(size: Size) -> int:
    return sum(side % 2 for side in size)


def _distance(first: Size, second: Size) -> int:
    return abs(first[0] - second[0]) + abs(first[1] - second[1])
