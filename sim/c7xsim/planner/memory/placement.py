"""Choose how much of L3 the tensors get, by what the whole network then costs.

What tensors leave of L3 is for the layers' weights and outgoing blocks, and a tensor that only just fits can push
others out. So the fullest L3 is not always the fastest. The allocation under a budget does not depend on L3's size, and
the cheapest of all budgets up to that size is taken: a larger L3 has every choice that a smaller one has.
"""

from collections.abc import Callable, Container, Mapping
from typing import NamedTuple

from c7xsim.planner.memory.allocator import Allocation, Allocator
from c7xsim.planner.memory.in_place import InPlace
from c7xsim.planner.memory.priority import thresholds
from c7xsim.planner.plan import Life

_BUDGET_BITS = 8  # budgets have this many significant bits, so that they are few, and the same for any L3
_TOLERANCE = 0.002  # the search ends when no smaller budget can save more than this share


class Costs(NamedTuple):
    """A whole network's estimated cycles."""

    of_allocation: Callable[[Allocation], float]
    at_best: Callable[[Container[str]], float]  # with these tensors in L3, and all of it for each layer besides


def cheapest_allocation(
    sizes: Mapping[str, int],
    lives: Mapping[str, Life],
    chances: Mapping[str, InPlace],
    steps: int,
    l3_bytes: int,
    costs: Costs,
) -> Allocation:
    """Try budgets from the largest down, for as long as the tensors that they admit could still do better."""
    allocator = Allocator(sizes, lives, chances, steps)
    overwritten: set[str] = set()
    for chance in chances.values():
        overwritten.update(chance.inputs)
    threshold_of = thresholds(sizes, lives, overwritten)

    best = None
    best_cycles = float("inf")
    budget_bytes = _rounded_down(l3_bytes)
    while budget_bytes >= 0:
        admitted = {name for name in sizes if threshold_of[name] <= budget_bytes}
        floor_cycles = costs.at_best(admitted) * (1 + _TOLERANCE)
        if floor_cycles >= best_cycles:
            break
        allocation = allocator.allocate(admitted, budget_bytes, l3_bytes)
        cycles = costs.of_allocation(allocation)
        if cycles < best_cycles:
            best = allocation
            best_cycles = cycles
        if floor_cycles >= best_cycles:
            break
        # Every budget down to what was just needed gives the same allocation.
        needed_bytes = max([allocation.peak_bytes, *(threshold_of[name] for name in admitted)])
        budget_bytes = _rounded_down(needed_bytes - 1)
    assert best is not None
    return best


def _rounded_down(size_bytes: int) -> int:
    dropped_bits = max(0, size_bytes.bit_length() - _BUDGET_BITS)
    return size_bytes >> dropped_bits << dropped_bits
