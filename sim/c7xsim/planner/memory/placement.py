"""Choose which tensors get L3, by what the whole network then costs.

What tensors leave of L3 is for the layers' weights and outgoing blocks, and a tensor that only just fits can push
others out. So the fullest L3 is not always the fastest. The allocation under a budget does not depend on L3's size, and
the cheapest of all budgets up to that size is taken: a larger L3 has every choice that a smaller one has.

Tensors claim L3 in some order. A tensor's threshold is the L3 that holds it and all that claimed before it. So a
tensor that is admitted at one size is admitted at every larger size.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec import Struct

from c7xsim.planner.memory.allocator import Allocation, Allocator
from c7xsim.planner.plan import Life

_BUDGET_BITS = 8  # budgets have this many significant bits, so that they are few, and the same for any L3
_TOLERANCE = 0.002  # a search ends when no smaller budget can save more than this share


class Costs(Struct, frozen=True):
    """A whole network's estimated cycles."""

    of_allocation: Callable[[Allocation], float]
    at_best: Callable[[frozenset[str]], float]  # a floor for any allocation of these tensors


def cheapest_allocation(
    allocator: Allocator, orders: Iterable[Mapping[str, int]], l3_bytes: int, costs: Costs
) -> Allocation:
    """Return the cheapest allocation. Each of `orders` gives every tensor the budget from which it is admitted.

    Budgets are tried from the largest down, for as long as the tensors that they admit could still do better.
    """
    at_best = cache(costs.at_best)  # orders and budgets often admit the same tensors
    best = None
    best_cycles = float("inf")
    for thresholds in orders:
        budget_bytes = _rounded_down(l3_bytes)
        while budget_bytes >= 0:
            admitted = frozenset([name for name, threshold in thresholds.items() if threshold <= budget_bytes])
            floor_cycles = at_best(admitted) * (1 + _TOLERANCE)
            if floor_cycles >= best_cycles:
                break
            allocation = allocator.allocate(admitted, budget_bytes, l3_bytes)
            cycles = costs.of_allocation(allocation)
            if best is None or cycles < best_cycles:
                best = allocation
                best_cycles = cycles
            if cycles <= floor_cycles:
                if len(admitted) == allocator.count_within(l3_bytes):
                    return best  # all that could be in L3 is, so no other priority can do better
                break
            # Every budget down to what was just needed gives the same allocation.
            needed_bytes = max([allocation.peak_bytes, *(thresholds[name] for name in admitted)])
            budget_bytes = _rounded_down(needed_bytes - 1)
    assert best is not None
    return best


def _rounded_down(size_bytes: int) -> int:
    dropped_bits = max(0, size_bytes.bit_length() - _BUDGET_BITS)
    return size_bytes >> dropped_bits << dropped_bits


def priorities(
    sizes: Mapping[str, int], lives: Mapping[str, Life], overwritten: Collection[str], heads: Collection[str]
) -> Iterator[dict[str, int]]:
    """Yield the thresholds of the tensors in `sizes`, under each order that is worth trying.

    Those `overwritten` need no room of their own in their last step. `heads` are what a detection layer reads.
    """
    steps = {}
    for name in sizes:
        first, last = lives[name]
        steps[name] = range(first, last if name in overwritten else last + 1)

    # A long-lived skip connection gives way to the many tensors that come and go, as in TI's plan for AM62A 10.0.
    by_byte_steps = sorted(sizes, key=lambda name: sizes[name] * len(steps[name]))
    yield _thresholds(by_byte_steps, sizes, steps)
    # No tensor is then kept out by one that is itself too large.
    yield _thresholds(sorted(sizes, key=lambda name: sizes[name]), sizes, steps)
    if heads:  # which cost far more in DDR than other tensors do
        yield _thresholds(sorted(by_byte_steps, key=lambda name: name not in heads), sizes, steps)


def _thresholds(order: Sequence[str], sizes: Mapping[str, int], steps: Mapping[str, range]) -> dict[str, int]:
    claims = _Claims(max((each.stop for each in steps.values()), default=0))
    return {name: claims.add(steps[name], sizes[name]) for name in order}


class _Claims:
    """Bytes claimed at each step, in a binary tree, so that a long life takes no longer than a short one."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._throughout = [0] * (4 * steps)  # claimed for all of a node's steps
        self._most = [0] * (4 * steps)  # at its busiest step, without its ancestors' claims

    def add(self, steps: range, size_bytes: int) -> int:
        """Claim bytes for these steps, and return the most that is now claimed at any of them."""
        return self._add(steps, size_bytes, 1, 0, self._steps)

    def _add(self, steps: range, size_bytes: int, node: int, start: int, stop: int) -> int:
        if steps.start <= start and stop <= steps.stop:
            self._throughout[node] += size_bytes
            self._most[node] += size_bytes
            return self._most[node]
        middle = (start + stop) // 2
        most = 0
        if steps.start < middle:
            most = self._add(steps, size_bytes, 2 * node, start, middle)
        if steps.stop > middle:
            most = max(most, self._add(steps, size_bytes, 2 * node + 1, middle, stop))
        self._most[node] = self._throughout[node] + max(self._most[2 * node], self._most[2 * node + 1])
        return self._throughout[node] + most
