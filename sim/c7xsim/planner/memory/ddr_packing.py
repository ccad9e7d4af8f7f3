"""Addresses in DDR, which has no end: the largest buffers first, each as low as those live with it allow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from c7xsim.planner.memory.allocator import Ranges
from c7xsim.planner.plan import Life


def packed(sizes: Mapping[str, int], lives: Mapping[str, Life]) -> dict[str, int]:
    """Return the address of each buffer in `sizes`.

    Two lives overlap if one begins during the other. A binary tree over the steps holds the addresses in use, so a
    buffer is compared with a few merged sets, and not with each of thousands that may be live with it.
    """
    leaves = max((lives[name].last_step for name in sizes), default=0) + 1
    live_throughout: defaultdict[int, Ranges] = defaultdict(Ranges)
    born_within: defaultdict[int, Ranges] = defaultdict(Ranges)
    addresses = {}
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        above_birth = list(_nodes_above(leaves + lives[name].first_step))
        over_life = list(_nodes_covering(leaves + lives[name].first_step, leaves + lives[name].last_step + 1))
        taken: list[tuple[int, int]] = []
        for node in above_birth:
            taken += live_throughout.get(node, ())
        for node in over_life:
            taken += born_within.get(node, ())

        address = addresses[name] = _lowest_gap(taken, sizes[name])
        for node in above_birth:
            born_within[node].add(address, address + sizes[name])
        for node in over_life:
            live_throughout[node].add(address, address + sizes[name])
    return addresses


def _lowest_gap(taken: list[tuple[int, int]], size_bytes: int) -> int:
    address = 0
    for start, end in sorted(taken):
        if start - address >= size_bytes:
            break
        address = max(address, end)
    return address


def _nodes_above(node: int) -> Iterator[int]:
    """Yield a leaf and its ancestors. Node n has the children 2n and 2n + 1."""
    while node:
        yield node
        node //= 2


def _nodes_covering(first: int, stop: int) -> Iterator[int]:
    """Yield the fewest nodes that have exactly these leaves below them."""
    while first < stop:
        if first % 2:
            yield first
        if stop % 2:
            yield stop - 1
        first = (first + 1) // 2
        stop //= 2
