"""Find cores for the networks that have `core: auto`.

Placements are ranked by a quick estimate, built up a network at a time. The best few are then run.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

from msgspec import Struct

from c7xsim.products.heaps import core_heap_use
from c7xsim.products.loads import least_loads
from c7xsim.products.product import Member, Placement, Product
from c7xsim.products.verdict import holds, judge
from c7xsim.products.waits import kept_waiting

_SEARCH_STEPS = 4000  # partial placements kept, over all the networks
_MOST_TRIALS = 16
_COMPARED = 4  # that hold

Partial = dict[int, int]  # the first core of each network placed so far, by its index
Sharers = tuple[int, ...]  # the networks on one core


class _Crowding(Struct, frozen=True):
    """Of one core."""

    overflows: bool  # a heap does
    kept_waiting: int  # networks that may lose a frame while the others have the core
    load: float


class _Rank(Struct, frozen=True, order=True):
    """The lower is the better, and each field counts for more than those after it."""

    overflows: bool
    is_overloaded: bool
    kept_waiting: int
    loads: list[float]  # the highest first


def best_placement(product: Product) -> Placement:
    """Of those that hold, the one with the least on its busiest core; if any holds at the slow end too, of those."""
    ranked = _ranked_placements(product)[:_MOST_TRIALS]
    if len(ranked) == 1:
        return ranked[0]
    busiest_core: dict[Placement, float] = {}
    for placement in ranked:
        least = least_loads(product, placement)
        if least.highest > 1 or max(least.cores) >= min(busiest_core.values(), default=inf):
            continue
        verdict = judge(product, placement)
        if verdict.holds:
            busiest_core[placement] = round(max(verdict.loads.cores), 2)
        if len(busiest_core) == _COMPARED:
            break
    holding = sorted(busiest_core, key=lambda placement: busiest_core[placement])
    for placement in holding:
        if holds(product, placement, "slow"):
            return placement
    return (holding or ranked)[0]


def _ranked_placements(product: Product) -> list[Placement]:
    """The best first. Where some fit the heaps, only those."""
    members = product.members
    free = [index for index, member in enumerate(members) if member.stream.core is None]
    free.sort(key=lambda index: (-members[index].compiled.result.cores, -_core_load(members[index], product)))
    given = {index: member.stream.core for index, member in enumerate(members) if member.stream.core is not None}

    @cache
    def crowding(sharers: Sharers) -> _Crowding:
        return _crowding([members[index] for index in sharers], product)

    def rank(partial: Partial) -> _Rank:
        cores = [crowding(sharers) for sharers in _sharers(partial, product)]
        loads = sorted((core.load for core in cores), reverse=True)
        is_overloaded = loads[0] > 1
        waiting = 0 if is_overloaded else sum(core.kept_waiting for core in cores)
        return _Rank(any(core.overflows for core in cores), is_overloaded, waiting, loads)

    partials = [given]
    for index in free:
        partials = sorted(_extended(partials, index, product), key=rank)[: _SEARCH_STEPS // len(free)]
    if not rank(partials[0]).overflows:
        partials = [partial for partial in partials if not rank(partial).overflows]

    # The waits are the worst that could happen, so the most even placement is worth a trial whatever its rank.
    most_even = min(partials, key=lambda partial: rank(partial).loads)
    partials.remove(most_even)
    return [_complete(partial) for partial in (most_even, *partials)]


def _complete(partial: Partial) -> Placement:
    return tuple(core for _, core in sorted(partial.items()))


def _extended(partials: Sequence[Partial], index: int, product: Product) -> list[Partial]:
    """Each with one more network, on each core in turn. Those that differ only in names are the same."""
    members = product.members
    width = members[index].compiled.result.cores
    distinct: dict[object, Partial] = {}
    for partial in partials:
        for core in range(product.device.core.count - width + 1):
            extended = {**partial, index: core}
            pattern = [_likeness(sharers, members) for sharers in _sharers(extended, product)]
            if width == 1:  # the wider are placed already, so no network is left that needs neighbouring cores
                pattern.sort()
            distinct.setdefault(tuple(pattern), extended)
    return list(distinct.values())


def _likeness(sharers: Sharers, members: Sequence[Member]) -> tuple[tuple[float, ...], ...]:
    traits = []
    for index in sharers:
        stream = members[index].stream
        traits.append((id(members[index].compiled), stream.fps, stream.priority, stream.queue))
    return tuple(sorted(traits))


def _sharers(partial: Partial, product: Product) -> list[Sharers]:
    cores: list[list[int]] = [[] for _ in range(product.device.core.count)]
    for index, first_core in sorted(partial.items()):
        for core in product.members[index].cores_from(first_core):
            cores[core].append(index)
    return [tuple(sharers) for sharers in cores]


def _core_load(member: Member, product: Product) -> float:
    return member.calls_a_second * member.compiled.core_cycles / product.cycles_a_second


def _crowding(members: Sequence[Member], product: Product) -> _Crowding:
    load = sum(_core_load(member, product) for member in members)
    overflows = any(heap.overflows for heap in core_heap_use(members, core=0))
    return _Crowding(overflows, kept_waiting(members, product), round(load, 9))
