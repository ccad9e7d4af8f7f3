"""Choose which tensors get L3, by what the whole network then costs.

What tensors leave of L3 is for the layers' weights and outgoing blocks, and a tensor that only just fits can push
others out. So the fullest L3 is not always the fastest. The allocation under a budget does not depend on L3's size, and
the cheapest of all budgets up to that size is taken: a larger L3 has every choice that a smaller one has.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from msgspec import Struct

from c7xsim.planner.memory.allocator import Allocation, Allocator

_BUDGET_BITS = 8  # budgets have this many significant bits, so that they are few, and the same for any L3
_TOLERANCE = 0.002  # a search ends when no smaller budget can save more than this share


class Costs(Struct, frozen=True):
    """A whole network's estimated cycles."""

    of_allocation: Callable[[Allocation], float]
    at_best: Callable[[frozenset[str]], float]  # with these tensors in L3, and all of it for each layer besides


def cheapest_allocation(
    allocator: Allocator, priorities: Iterable[Mapping[str, int]], l3_bytes: int, costs: Costs
) -> Allocation:
    """Each of `priorities` gives every tensor the budget from which it is admitted.

    Budgets are tried from the largest down, for as long as the tensors that they admit could still do better.
    """
    at_best = cache(costs.at_best)  # orders and budgets often admit the same tensors
    best = None
    best_cycles = float("inf")
    for thresholds in priorities:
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
