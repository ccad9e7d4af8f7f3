"""Find cores for the networks that have `core: auto`.

Placements are ranked by a quick estimate, built up a network at a time. The best few are then run.
"""

from collections.abc import Sequence
from functools import cache

from msgspec import Struct

from c7xsim.products.loads import core_heap_use, starvable_networks
from c7xsim.products.product import Placement, Product, ProductNetwork
from c7xsim.products.trials import PlacedProduct

_SEARCH_STEPS = 2000  # partial placements kept, over all the networks
_FEWEST_TRIED = 2
_MOST_TRIED = 16
_FRAMES_IN_TRYING = 2000  # Where trials are long, fewer placements are tried.
_COMPARED = 4  # The search stops once so many placements hold, or one holds at worst.

Sharers = tuple[int, ...]  # the indices of the networks on one core
PartialPlacement = tuple[Sharers, ...]  # by core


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


def best_placement(product: Product) -> PlacedProduct:
    """Return the product on the best cores that the search finds."""
    return best_of(placements_to_try(product))


def placements_to_try(product: Product) -> list[PlacedProduct]:
    """Return the most even placement, and then the most promising others, as many as there is time to run."""
    ranked = [PlacedProduct(product, placement) for placement in _ranked_placements(product.crowded)]
    if not ranked[0].fits:  # No trial could make it work.
        return ranked[:1]
    affordable = int(_FRAMES_IN_TRYING / ranked[0].trial_frames)
    return ranked[: max(affordable, _FEWEST_TRIED)]


def best_of(placements: Sequence[PlacedProduct]) -> PlacedProduct:
    """Return the first placement that holds at worst, or else the first that holds, or else the first of all."""
    if len(placements) == 1:
        return placements[0]
    holding = []
    for placed in placements:
        if placed.holds():
            if placed.holds("slow"):
                return placed
            holding.append(placed)
        if len(holding) == _COMPARED:
            break
    return (holding or placements)[0]


def _ranked_placements(product: Product) -> list[Placement]:
    """Return the most even placement, and then others by rank. If any fit the heaps, the rest are left out."""
    networks = product.networks
    kinds = _kinds(networks)
    uses: dict[Sharers, _CoreUse] = {}

    @cache
    def signature(sharers: Sharers) -> Sharers:
        return tuple(sorted(kinds[index] for index in sharers))

    def core_use(sharers: Sharers) -> _CoreUse:
        if signature(sharers) not in uses:
            uses[signature(sharers)] = _core_use([networks[index] for index in sharers], product)
        return uses[signature(sharers)]

    def rank(partial: PartialPlacement) -> _Rank:
        cores = [core_use(sharers) for sharers in partial]
        loads = sorted((core.load for core in cores), reverse=True)
        is_overloaded = loads[0] > 1
        waiting = 0 if is_overloaded else sum(core.starvable_networks for core in cores)
        return _Rank(any(core.overflows for core in cores), is_overloaded, waiting, loads)

    given: PartialPlacement = ((),) * product.device.core.count
    for index, network in enumerate(networks):
        if network.stream.core is not None:
            given = _with_group(given, (index,), network.cores_from(network.stream.core))
    partials = [given]
    groups = _free_groups(product)
    for group in groups:
        network = networks[group[0]]
        width = network.compiled.result.cores
        distinct: dict[object, PartialPlacement] = {}  # Placements that differ only in names count once.
        for partial in partials:
            for core in range(len(partial) - width + 1):
                extended = _with_group(partial, group, network.cores_from(core))
                pattern = [signature(sharers) for sharers in extended]
                if width == 1:  # Wider networks are placed first, so the order of the cores no longer matters.
                    pattern.sort()
                distinct.setdefault(tuple(pattern), extended)
        partials = sorted(distinct.values(), key=rank)[: _SEARCH_STEPS // len(groups)]
    if not rank(partials[0]).overflows:
        partials = [partial for partial in partials if not rank(partial).overflows]

    # The waits are the worst that could happen, so the most even placement is worth a trial whatever its rank.
    most_even = min(partials, key=lambda partial: rank(partial).loads)
    partials.remove(most_even)
    return [_complete(partial) for partial in (most_even, *partials[: _MOST_TRIED - 1])]


def _kinds(networks: Sequence[ProductNetwork]) -> list[int]:
    """Give each network the index of the first one that it could change places with."""
    first_with: dict[object, int] = {}
    kinds = []
    for index, network in enumerate(networks):
        stream = network.stream
        schedule = (network.entries_per_s, network.calls_per_entry, stream.priority, stream.queue, stream.deadline_ms)
        kinds.append(first_with.setdefault((network.compiled, schedule, bool(stream.loaded_by)), index))
    return kinds


def _free_groups(product: Product) -> list[Sharers]:
    """Group the networks that have no core by the loaded model that they share, the widest and heaviest first."""
    networks = product.networks
    groups: dict[str, Sharers] = {}
    for index, network in enumerate(networks):
        if network.stream.core is None:
            loader = network.stream.loaded_by or network.stream.name
            groups[loader] = (*groups.get(loader, ()), index)

    def size(group: Sharers) -> tuple[int, float]:
        return networks[group[0]].compiled.result.cores, sum(_core_load(networks[index], product) for index in group)

    return sorted(groups.values(), key=size, reverse=True)


def _with_group(partial: PartialPlacement, group: Sharers, cores: range) -> PartialPlacement:
    return tuple(sharers + group if core in cores else sharers for core, sharers in enumerate(partial))


def _complete(partial: PartialPlacement) -> Placement:
    first_cores: dict[int, int] = {}
    for core, sharers in enumerate(partial):
        for index in sharers:
            first_cores.setdefault(index, core)
    return tuple(core for _, core in sorted(first_cores.items()))


def _core_load(network: ProductNetwork, product: Product) -> float:
    return network.calls_per_s * network.compiled.core_cycles / product.cycles_per_s


def _core_use(networks: Sequence[ProductNetwork], product: Product) -> _CoreUse:
    load = sum(_core_load(network, product) for network in networks)
    overflows = any(heap.overflows for heap in core_heap_use(networks, core=0))
    return _CoreUse(overflows, starvable_networks(networks, product), round(load, 9))
