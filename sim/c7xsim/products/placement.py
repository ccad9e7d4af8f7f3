"""Find cores for the networks that have `core: auto`.

Placements are ranked by a quick estimate, built up a network at a time. The best few are then run.
"""

from collections.abc import Sequence
from functools import cache
from math import inf

from msgspec import Struct

from c7xsim.products.loads import core_heap_use, starvable_networks, uncontended_loads
from c7xsim.products.product import Placement, Product, ProductNetwork
from c7xsim.products.verdict import holds, judge

_SEARCH_STEPS = 4000  # partial placements kept, over all the networks
_MOST_TRIALS = 16
_COMPARED = 4  # The search stops once so many placements hold.

PartialPlacement = dict[int, int]  # the first core of each network placed so far, by its index
Sharers = tuple[int, ...]  # the indices of the networks on one core


class _CoreUse(Struct, frozen=True):
    """A quick estimate of how hard one core is pressed."""

    overflows: bool  # whether one of its heaps overflows
    starvable_networks: int  # the number that may drop a frame while the others have the core
    load: float


class _Rank(Struct, frozen=True, order=True):
    """A placement's rank. Lower is better, and each field counts for more than those after it."""

    overflows: bool
    is_overloaded: bool
    starvable_networks: int
    loads: list[float]  # the highest first


def best_placement(product: Product) -> Placement:
    """Return the placement that holds with the lowest load on its busiest core. One that holds at worst comes first."""
    ranked = _ranked_placements(product)[:_MOST_TRIALS]
    if len(ranked) == 1:
        return ranked[0]
    busiest_core: dict[Placement, float] = {}
    for placement in ranked:
        bound = uncontended_loads(product, placement)
        if bound.highest > 1 or max(bound.cores) >= min(busiest_core.values(), default=inf):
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
    """Return placements to try, the most promising first. If any fit the heaps, the others are left out."""
    networks = product.networks
    free = [index for index, network in enumerate(networks) if network.stream.core is None]
    free.sort(key=lambda index: (-networks[index].compiled.result.cores, -_core_load(networks[index], product)))
    given = {index: network.stream.core for index, network in enumerate(networks) if network.stream.core is not None}

    @cache
    def core_use(sharers: Sharers) -> _CoreUse:
        return _core_use([networks[index] for index in sharers], product)

    def rank(partial: PartialPlacement) -> _Rank:
        cores = [core_use(sharers) for sharers in _sharers(partial, product)]
        loads = sorted((core.load for core in cores), reverse=True)
        is_overloaded = loads[0] > 1
        waiting = 0 if is_overloaded else sum(core.starvable_networks for core in cores)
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


def _complete(partial: PartialPlacement) -> Placement:
    return tuple(core for _, core in sorted(partial.items()))


def _extended(partials: Sequence[PartialPlacement], index: int, product: Product) -> list[PartialPlacement]:
    """Add one network to each partial placement, on each core in turn. Results that differ only in names count once."""
    networks = product.networks
    width = networks[index].compiled.result.cores
    distinct: dict[object, PartialPlacement] = {}
    for partial in partials:
        for core in range(product.device.core.count - width + 1):
            extended = {**partial, index: core}
            pattern = [_signature(sharers, networks) for sharers in _sharers(extended, product)]
            if width == 1:  # Wider networks are placed first, so the order of the cores no longer matters.
                pattern.sort()
            distinct.setdefault(tuple(pattern), extended)
    return list(distinct.values())


def _signature(sharers: Sharers, networks: Sequence[ProductNetwork]) -> tuple[tuple[float, ...], ...]:
    traits = []
    for index in sharers:
        stream = networks[index].stream
        traits.append((id(networks[index].compiled), stream.fps, stream.priority, stream.queue))
    return tuple(sorted(traits))


def _sharers(partial: PartialPlacement, product: Product) -> list[Sharers]:
    cores: list[list[int]] = [[] for _ in range(product.device.core.count)]
    for index, first_core in sorted(partial.items()):
        for core in product.networks[index].cores_from(first_core):
            cores[core].append(index)
    return [tuple(sharers) for sharers in cores]


def _core_load(network: ProductNetwork, product: Product) -> float:
    return network.calls_per_s * network.compiled.core_cycles / product.cycles_per_s


def _core_use(networks: Sequence[ProductNetwork], product: Product) -> _CoreUse:
    load = sum(_core_load(network, product) for network in networks)
    overflows = any(heap.overflows for heap in core_heap_use(networks, core=0))
    return _CoreUse(overflows, starvable_networks(networks, product), round(load, 9))
