"""Search the cuts of a layer into blocks for the cheapest. cost/ says what each cut holds, moves and computes.

No list of cuts depends on a memory's size, so more memory only adds legal choices.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import count
from typing import assert_never

from msgspec.structs import replace

from c7xsim.base.units import KIB, ceil_div, round_up
from c7xsim.compiler.target import Target
from c7xsim.cost.detection import DetectionNest
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.gemm_nest import Chunk, GemmCut, GemmNest
from c7xsim.cost.geometry import Budget, Geometry
from c7xsim.cost.kernels import loop_nest
from c7xsim.cost.plane_kernels import PlaneCut
from c7xsim.cost.plane_nest import PlaneNest
from c7xsim.cost.schedule import BUFFERS, Schedule
from c7xsim.targets.figure import Figure
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import GROUPS_SHARE_A_CALL

# Blocks are cut no finer than this unless they must be: TI's are as large as L2 allows.
_SMALL_BLOCK_BYTES = 16 * KIB
# Nor are they cut finer once a step has gained less than this share of the layer's time.
_LEAST_GAIN = 0.001
# Plainer series of cuts come first. A layer that DDR paces could otherwise waste most of the MMA to save very little.
_LEAST_GAIN_OF_A_SERIES = 0.005


class Cheapest:
    """The best of the schedules weighed so far. The first of equals is kept."""

    def __init__(self, estimate: Estimator) -> None:
        self.estimate = estimate
        self.schedule = Schedule()
        self.cycles = float("inf")

    def weigh(self, schedules: Iterable[Schedule | None]) -> None:
        """Weigh a series of schedules with ever smaller blocks, in which None stands for one that does not fit.

        Smaller blocks fill and drain the pipeline sooner, but each costs a call. So cycles fall and then rise, and the
        first rise ends the search.
        """
        to_beat = self.cycles * (1 - _LEAST_GAIN_OF_A_SERIES)
        previous_cycles = float("inf")
        for schedule in schedules:
            if schedule is None:
                continue
            cycles = self.estimate(schedule)
            if cycles < min(to_beat, self.cycles):
                self.schedule = schedule
                self.cycles = cycles
            if cycles >= previous_cycles * (1 - _LEAST_GAIN) or _has_small_blocks(schedule):
                return
            previous_cycles = cycles


Search = Callable[[Geometry, Budget], Cheapest]


class Tilings:
    """One geometry's cheapest schedules, within the budgets that have been asked about."""

    def __init__(self, geometry: Geometry, search: Search) -> None:
        self._geometry = geometry
        self._search = search
        self._found: list[tuple[Budget, Cheapest]] = []

    def cheapest(self, budget: Budget) -> Cheapest:
        """Return the cheapest schedule. What was best in a larger budget is best in any smaller one that it fits."""
        for searched, best in self._found:
            if best.schedule.l3_work_bytes <= budget.l3_bytes <= searched.l3_bytes:
                if budget.may_reread and not searched.may_reread:
                    continue
                if budget.may_reread or not best.schedule.rereads_halo:
                    return best
        best = self._search(self._geometry, budget)
        self._found.append((budget, best))
        return best


class Tiler:
    """The tilings of every geometry in one plan."""

    def __init__(self, target: Target) -> None:
        device = target.device
        figures = tuple(device.figures.values())
        self._search = _search_on(device, figures, target.cores, GROUPS_SHARE_A_CALL.on(target.rules))
        self._tilings: dict[Geometry, Tilings] = {}

    def tilings(self, geometry: Geometry) -> Tilings:
        """Return the tilings that all layers of this geometry share."""
        tilings = self._tilings.get(geometry)
        if tilings is None:
            tilings = self._tilings[geometry] = Tilings(geometry, self._search)
        return tilings


@lru_cache(maxsize=2)
def _search_on(device: Device, _figures: tuple[Figure, ...], cores: int, groups_share_a_call: bool) -> Search:
    """Return the search that all plans on a device share. The figures are in the key for the kernels' rates.

    It remembers an answer only for the very same budget, so that no plan depends on those made before it.
    """
    return lru_cache(maxsize=2048)(partial(_search, Estimator(device, cores), groups_share_a_call))


def _search(estimate: Estimator, groups_share_a_call: bool, geometry: Geometry, budget: Budget) -> Cheapest:
    best = Cheapest(estimate)
    nest = loop_nest(geometry, budget, estimate.device, groups_share_a_call)
    match nest:
        case GemmNest():
            _weigh_gemm_cuts(nest, best)
        case PlaneNest():
            best.weigh(map(nest.schedule, _plane_cuts(nest)))
        case DetectionNest():
            best.weigh([nest.schedule()])
        case _:
            assert_never(nest)
    return best


def _has_small_blocks(schedule: Schedule) -> bool:
    moved_bytes = schedule.result_bytes
    for move in schedule.loads:
        moved_bytes += move.bytes
    return moved_bytes <= schedule.blocks * _SMALL_BLOCK_BYTES


def _plane_cuts(nest: PlaneNest) -> Iterator[PlaneCut]:
    """Yield cuts from the largest blocks that could fit to the smallest. They have no end, so one always fits."""
    planes, height, most_planes = nest.planes, nest.dims.height, nest.most_planes
    for size in _piece_sizes(planes):
        if size <= most_planes or size == planes:
            yield PlaneCut(ceil_div(planes, size))
    for size in _piece_sizes(height)[1:]:
        yield PlaneCut(planes, ceil_div(height, size))
    for halvings in count(1):
        yield PlaneCut(planes, height, 2**halvings)


def _weigh_gemm_cuts(nest: GemmNest, best: Cheapest) -> None:
    """Weigh each way of bringing the weights, with each size of block."""
    gemm = nest.gemm
    for chunk in _chunks(nest):
        if best.schedule.blocks:
            one_block = nest.work(GemmCut(gemm.groups, gemm.positions, chunk))
            if one_block.cycles(best.estimate.device) >= best.cycles:
                break  # the kernel alone takes longer, and narrower chunks only waste more of the panel
        too_large: list[GemmCut] = []
        best.weigh(_fitting(nest, _gemm_cuts(nest, chunk), too_large))
        if too_large and nest.may_drop_halo:
            # Larger blocks may fit if L2 drops the rows that they share, and fetches those again.
            best.weigh(nest.schedule(replace(cut, keeps_halo=False)) for cut in too_large)

    if not best.schedule.blocks:
        # This is a last resort for an L2 that cannot hold even one channel's taps. It costs more than any cut above.
        cuts = (GemmCut(1, 1, Chunk(1, tap_pieces=2**halvings), keeps_halo=False) for halvings in count(1))
        best.weigh(map(nest.schedule, cuts))


def _chunks(nest: GemmNest) -> Iterator[Chunk]:
    """Yield chunks from all the weights at once to one channel's, as far as some memory could hold them."""
    gemm = nest.gemm
    if nest.could_hold_weights():
        yield Chunk(gemm.out_channels, resident=True)
    if gemm.groups > 1:
        yield Chunk(gemm.out_channels)
    for channels in _fractions_of(nest.panel):
        if channels < gemm.out_channels and nest.could_stream(channels):
            yield Chunk(channels)


def _gemm_cuts(nest: GemmNest, chunk: Chunk) -> Iterator[GemmCut]:
    """Yield cuts from the largest block that could fit L2 to the smallest."""
    gemm = nest.gemm
    most_positions = nest.most_positions(chunk)
    for groups in _piece_sizes(gemm.groups):
        if groups * gemm.positions <= most_positions:
            yield GemmCut(groups, gemm.positions, chunk)
    for positions in _run_lengths(gemm.positions, nest.panel):
        if BUFFERS * positions <= most_positions:
            yield GemmCut(1, positions, chunk)


def _fitting(nest: GemmNest, cuts: Iterator[GemmCut], too_large: list[GemmCut]) -> Iterator[Schedule]:
    """Yield the schedules of the cuts that fit. A cut along the positions that does not fit is added to `too_large`."""
    panel, positions = nest.panel, nest.gemm.positions
    any_fitted = False
    for cut in cuts:
        if any_fitted and panel < cut.positions < positions and cut.positions % panel:
            continue  # a part-filled panel pays only as the largest block that fits
        schedule = nest.schedule(cut)
        if schedule:
            any_fitted = True
            yield schedule
        elif cut.positions < positions:
            too_large.append(cut)


@lru_cache(maxsize=1024)
def _run_lengths(positions: int, panel: int) -> list[int]:
    """Return runs of whole panels, longest first. Short ones also come in quarters, as on a smaller MMA."""
    lengths = set(_piece_sizes(positions, panel))
    lengths.update(range(panel, 4 * panel, ceil_div(panel, 4)))
    return sorted([length for length in lengths if length < positions], reverse=True)


@lru_cache(maxsize=1024)
def _piece_sizes(total: int, multiple: int = 1) -> tuple[int, ...]:
    """Return sizes to cut `total` into, from the whole down to 1: even pieces of whole multiples, then parts of one."""
    sizes = [total]
    pieces = 1
    while sizes[-1] > multiple:
        pieces += max(1, pieces // 4)
        size = round_up(ceil_div(total, pieces), multiple)
        if size < sizes[-1]:
            sizes.append(size)
    return (*sizes, *[size for size in _fractions_of(multiple) if size < sizes[-1]])


@lru_cache(maxsize=64)
def _fractions_of(whole: int) -> tuple[int, ...]:
    """Return the whole, three quarters of it, a half, three eighths and so on, down to 1."""
    sizes = []
    for halvings in count():
        size = whole >> halvings
        if size == 0:
            break
        sizes += [size, ceil_div(3 * size, 4)]
    return tuple(dict.fromkeys(sizes))
