"""How far a product can be pushed on its chip: the share of its rates that it reaches, and the largest crowd."""

from collections.abc import Callable
from math import ceil, floor, log

from c7xsim.products.loads import loads_of
from c7xsim.products.placement import placements_to_try
from c7xsim.products.trials import PlacedProduct
from c7xsim.products.workloads.workload import LARGEST_CROWD

RATE_STEP = 1.01  # the precision of the rate that a chip reaches
LOWEST_SCALE = 0.001  # A chip that cannot hold this share of the wanted rates is said to reach none.


def reachable_scale(placed: PlacedProduct) -> float:
    """Return the largest share of every camera's and network's rate at which the placement holds. It may be 0."""
    if placed.product.media.obstacles:
        return 0

    def scale_at(steps: int) -> float:
        return floor(1e4 / RATE_STEP**steps) / 1e4

    # The long-run loads say where to look: without contention they are too low, and in an overload too high.
    uncontended = loads_of(placed.product.crowded, placed.placement)
    load = min(placed.verdict().loads.highest, 2 * uncontended.highest)
    most_steps = ceil(-log(LOWEST_SCALE, RATE_STEP))
    guess = min(max(1, ceil(log(load, RATE_STEP))), most_steps)
    steps = _first_true(lambda steps: placed.at_rates(scale_at(steps)).holds(), 1, most_steps, guess)
    return scale_at(steps) if steps <= most_steps else 0


def largest_crowds(placed: PlacedProduct) -> dict[str, int]:
    """Return the largest `per_frame` that holds, or 0, for each stage that has a crowd. All grow in proportion."""
    workload = placed.product.workload
    written = {}
    for stream in workload.streams:
        follows_a_crowd = any(earlier.per_frame != (1, 1) for earlier in workload.stages_before(stream))
        if stream.per_frame != (1, 1) and not follows_a_crowd:
            written[stream.name] = stream.per_frame[1]
    if not written:
        return {}
    largest = max(written.values())

    def crowds_at(size: int) -> dict[str, int]:
        return {name: ceil(size * most / largest) for name, most in written.items()}

    def is_too_large(size: int) -> bool:
        if size == largest:
            return not placed.will_do
        product = placed.product.with_crowds({name: (most, most) for name, most in crowds_at(size).items()})
        return not any(other.will_do for other in placements_to_try(product))

    return crowds_at(_first_true(is_too_large, 1, LARGEST_CROWD, guess=largest) - 1)


def _first_true(test: Callable[[int], bool], lowest: int, highest: int, guess: int) -> int:
    """Return the first number in a range from which the test is true, or `highest + 1`.

    The search strides out from the guess, and then bisects, so a good guess needs only two tests.
    """
    false_at = lowest - 1
    true_at = highest + 1
    stride = 1
    number = guess
    while true_at - false_at > 1:
        if test(number):
            true_at = number
            number = max(number - stride, (false_at + true_at) // 2)
        else:
            false_at = number
            number = min(number + stride, (false_at + true_at) // 2)
        stride *= 2
    return true_at
