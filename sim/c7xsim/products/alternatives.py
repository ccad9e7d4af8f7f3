"""Choose among each network's alternatives of model and size, for one chip."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from c7xsim.base.errors import InputError
from c7xsim.products.networks import NetworkCompiler
from c7xsim.products.placement import can_be_placed
from c7xsim.products.product import Product, compile_product
from c7xsim.products.workloads.workload import Stream, Workload
from c7xsim.targets.options import Options

Picks = tuple[int, ...]  # each network's alternative, where 0 is the network as written


def best_alternatives(workload: Workload, compiler: NetworkCompiler, options: Options) -> Product:
    """Return the product with alternatives that hold, and of which none could be better without another being worse.

    If none hold, it has the quickest. Raise InputError if a network cannot run in any of its forms.
    """

    @cache
    def product_with(picks: Picks) -> Product:
        return compile_product(workload.with_alternatives(picks), compiler, options)

    @cache
    def will_do(picks: Picks) -> bool:
        try:
            return can_be_placed(product_with(picks))
        except InputError:
            return False

    as_written = (0,) * len(workload.streams)
    if all(len(stream.variants) == 1 for stream in workload.streams) or will_do(as_written):
        return product_with(as_written)

    # The quickest may be too large for the heaps, so each rank of the lists is a start too, from the lowest up.
    times_ms = [_times_ms(compiler, index, stream) for index, stream in enumerate(workload.streams)]
    quickest = tuple(min(times, key=times.__getitem__, default=0) for times in times_ms)
    runnable = [list(times) or [0] for times in times_ms]
    starts = [quickest]
    for rank in reversed(range(max(map(len, runnable)))):
        starts.append(tuple(own[min(rank, len(own) - 1)] for own in runnable))
    picks = next(filter(will_do, starts), None)
    if picks is None:
        return product_with(quickest)

    # The networks take turns to step up, so that the first does not take all the room.
    untried = [[pick for pick in times if pick < start] for times, start in zip(times_ms, picks, strict=True)]
    while any(untried):
        for index, better in enumerate(untried):
            if better:
                raised = _with_pick(picks, index, better.pop())
                if will_do(raised):
                    picks = raised
    return product_with(picks)


def _times_ms(compiler: NetworkCompiler, index: int, stream: Stream) -> dict[int, float]:
    """Return the time for a frame of each of a network's alternatives that runs on the chip."""
    times_ms = {}
    for pick in range(len(stream.variants)):
        with suppress(InputError):
            compiled = compiler.compile(index, replace(stream, alternative=pick))
            times_ms[pick] = compiled.alone_ms / compiled.result.batch
    return times_ms


def _with_pick(picks: Sequence[int], index: int, pick: int) -> Picks:
    return (*picks[:index], pick, *picks[index + 1 :])
