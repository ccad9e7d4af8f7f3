"""Choose among each network's alternatives of model and size, for one chip."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache

from c7xsim.base.errors import InputError
from c7xsim.products.placement import best_of, placements_to_try
from c7xsim.products.product import compile_product
from c7xsim.products.request import ProductRequest
from c7xsim.products.trials import PlacedProduct

Picks = tuple[int, ...]  # each network's alternative, where 0 is the network as written


def best_alternatives(request: ProductRequest) -> PlacedProduct:
    """Return the product with alternatives that hold, and of which none could be better without another being worse.

    If none hold, it has the quickest. Raise InputError if a network cannot run in any of its forms.
    """

    @cache
    def placements(picks: Picks) -> list[PlacedProduct]:
        return placements_to_try(compile_product(request, picks))

    def will_do(picks: Picks) -> bool:
        try:
            return any(placed.will_do for placed in placements(picks))
        except InputError:
            return False

    return best_of(placements(_best_picks(request, will_do)))


def _best_picks(request: ProductRequest, will_do: Callable[[Picks], bool]) -> Picks:
    as_written = (0,) * len(request.networks)
    if all(len(variants) == 1 for variants in request.networks) or will_do(as_written):
        return as_written

    # The quickest may be too large for the heaps, so each rank of the lists is a start too, from the lowest up.
    times_ms = [_times_ms(request, index) for index in range(len(request.networks))]
    quickest = tuple(min(times, key=times.__getitem__, default=0) for times in times_ms)
    runnable = [list(times) or [0] for times in times_ms]
    starts = [quickest]
    for rank in reversed(range(max(map(len, runnable)))):
        starts.append(tuple(own[min(rank, len(own) - 1)] for own in runnable))
    picks = next(filter(will_do, starts), None)
    if picks is None:
        return quickest

    # The networks take turns to step up, so that the first does not take all the room.
    untried = [[pick for pick in times if pick < start] for times, start in zip(times_ms, picks, strict=True)]
    while any(untried):
        for index, better in enumerate(untried):
            if better:
                raised = (*picks[:index], better.pop(), *picks[index + 1 :])
                if will_do(raised):
                    picks = raised
    return picks


def _times_ms(request: ProductRequest, index: int) -> dict[int, float]:
    """Return the time for a frame of each of a network's alternatives that runs on the chip."""
    times_ms = {}
    for pick in range(len(request.networks[index])):
        with suppress(InputError):
            compiled = request.runnable(index, pick)
            times_ms[pick] = compiled.alone_ms / compiled.result.batch
    return times_ms
