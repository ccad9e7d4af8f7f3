"""What both tilers choose among. No list here depends on a memory's size, so more memory only adds legal choices."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import count

from msgspec import Struct

from c7xsim.base.units import KIB, ceil_div, round_up
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import BUFFERS, Schedule
from c7xsim.planner.tiling.geometry import Geometry, Room

# Blocks are cut no finer than this unless they must be: TI's are as large as L2 allows.
_SMALL_BLOCK_BYTES = 16 * KIB
_LEAST_GAIN = 0.001  # nor once a step finer has gained less than this share of the layer's time
# Plainer nests come first. One that DDR paces could otherwise waste most of the MMA to save next to nothing.
_LEAST_GAIN_OF_A_NEST = 0.005


@lru_cache(maxsize=1024)
def piece_sizes(total: int, multiple: int = 1) -> tuple[int, ...]:
    """Sizes to cut `total` into, from the whole down to 1: even pieces of whole multiples, then parts of one."""
    sizes = [total]
    pieces = 1
    while sizes[-1] > multiple:
        pieces += max(1, pieces // 4)
        size = round_up(ceil_div(total, pieces), multiple)
        if size < sizes[-1]:
            sizes.append(size)
    return (*sizes, *[size for size in fractions_of(multiple) if size < sizes[-1]])


@lru_cache(maxsize=64)
def fractions_of(whole: int) -> tuple[int, ...]:
    """The whole, three quarters, a half, three eighths and so on, down to 1."""
    sizes = []
    for halvings in count():
        size = whole >> halvings
        if size == 0:
            break
        sizes += [size, ceil_div(3 * size, 4)]
    return tuple(dict.fromkeys(sizes))


class Use(Struct, frozen=True):
    """What a schedule takes of each memory."""

    l2_bytes: int
    l3_bytes: int


def with_output_buffers(geometry: Geometry, blocks: int, l2_bytes: int, l3_bytes: int, room: Room) -> Use | None:
    """Results bound for DDR wait in L3, or in L2 if L3 is full, as in TI's plans. None if it does not all fit."""
    if not geometry.output_in_l3:
        waiting_bytes = min(BUFFERS, blocks) * ceil_div(geometry.output_bytes, blocks)
        if l3_bytes + waiting_bytes <= room.l3_bytes:
            l3_bytes += waiting_bytes
        else:
            l2_bytes += waiting_bytes
    if l2_bytes > room.l2_bytes or l3_bytes > room.l3_bytes:
        return None
    return Use(l2_bytes, l3_bytes)


class Cheapest:
    """The best of the schedules weighed so far. Of equals, the first."""

    def __init__(self, estimate: Estimator) -> None:
        self._estimate = estimate
        self.schedule = Schedule()
        self.cycles = float("inf")

    def weigh(self, schedules: Iterable[Schedule | None]) -> None:
        """One loop nest with ever smaller blocks; None where it does not fit.

        Smaller blocks fill and drain the pipeline sooner, but each costs a call. So cycles fall and then rise, and the
        first rise ends the search.
        """
        to_beat = self.cycles * (1 - _LEAST_GAIN_OF_A_NEST)
        previous_cycles = float("inf")
        for schedule in schedules:
            if schedule is None:
                continue
            cycles = self._estimate(schedule)
            if cycles < min(to_beat, self.cycles):
                self.schedule = schedule
                self.cycles = cycles
            if cycles >= previous_cycles * (1 - _LEAST_GAIN) or _has_small_blocks(schedule):
                return
            previous_cycles = cycles


def _has_small_blocks(schedule: Schedule) -> bool:
    moved_bytes = schedule.result_bytes
    for move in schedule.loads:
        moved_bytes += move.bytes
    return moved_bytes <= schedule.blocks * _SMALL_BLOCK_BYTES
