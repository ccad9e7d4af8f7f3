"""Find which figures of a device matter to a product, alone and in pairs."""

from collections.abc import Iterator, Sequence
from functools import partial

from c7xsim.base.errors import InputError
from c7xsim.products.placement import best_placement
from c7xsim.products.product import compile_product
from c7xsim.products.request import ProductRequest
from c7xsim.results.studies import Settings
from c7xsim.results.system import SystemResult
from c7xsim.results.system_study import FigureEffect, LimitingPair, SystemState
from c7xsim.studies.grid import halved_and_doubled, options_of
from c7xsim.studies.workers import Workers
from c7xsim.targets.schema import SPECS
from c7xsim.targets.uncertainty import ARM_RATE_KEYS

_DDR = "ddr.mts"  # The bus's width has the same effect.
_DMA = "timing.dma_ddr_gb_s"
_OF_THE_C7X = ("core.clock_mhz", "core.count", "core.vector_bits", "mma.panel", "l2.size_kib", "l3.size_kib", _DMA)
_LEADERS = 2  # Pairs are sought for so many of the figures that gain most.
_NOTABLE = 0.02  # a share of the peak load


def figure_effects(request: ProductRequest, baseline: SystemResult, workers: Workers) -> Iterator[FigureEffect]:
    """Halve and double each figure that the product could lean on."""
    keys = [_DDR, "arm.count", *(_OF_THE_C7X if baseline.networks else ())]
    if any(network.verdict != "runs" for network in baseline.networks):
        keys += ARM_RATE_KEYS
    blocks = [resource.name for resource in baseline.resources if resource.load]
    keys += [key for block in blocks if (key := f"media.{block}_mp_s") in SPECS]
    values = {key: baseline.device_figures[key].value for key in keys}

    states = workers.map(partial(_state_at, request), halved_and_doubled(values))
    for halved, doubled, key in zip(states, states, keys, strict=False):
        yield FigureEffect(key, values[key], halved, doubled)


def by_importance(effects: Sequence[FigureEffect], baseline: SystemResult) -> tuple[FigureEffect, ...]:
    """Sort the figures by their effect on the peak load, and then on the latency."""

    def importance(effect: FigureEffect) -> tuple[float, float]:
        states = [state for state in (effect.halved, effect.doubled) if state]
        latencies = [state.latency_ms for state in states if state.latency_ms]
        on_load = _gain(effect.doubled, baseline) - _gain(effect.halved, baseline)
        return round(on_load, 2), max(latencies, default=0) - min(latencies, default=0)

    return tuple(sorted(effects, key=importance, reverse=True))


def limiting_pairs(
    request: ProductRequest, baseline: SystemResult, effects: Sequence[FigureEffect], workers: Workers
) -> Iterator[LimitingPair]:
    """Yield the pairs of figures that gain notably more when doubled together than their own gains would explain."""
    gains = {effect.key: _gain(effect.doubled, baseline) for effect in effects}
    values = {effect.key: effect.value for effect in effects}
    leaders = sorted((key for key in gains if gains[key] > _NOTABLE), key=lambda key: -gains[key])[:_LEADERS]
    # A figure that is next in line costs something when it is halved, but gains little when it is doubled.
    waiting = [each.key for each in effects if -_gain(each.halved, baseline) > max(_NOTABLE, 4 * gains[each.key])]
    pairs = [(leader, key) for leader in leaders for key in waiting if key not in leaders]
    if _DMA in gains and not any({_DDR, _DMA} == {*pair} for pair in pairs):
        pairs.append((_DMA, _DDR) if gains[_DMA] >= gains[_DDR] else (_DDR, _DMA))

    work: list[Settings] = [{key: 2 * values[key] for key in pair} for pair in pairs]
    for state, (first, second) in zip(workers.map(partial(_state_at, request), work), pairs, strict=True):
        joint_gain = _gain(state, baseline)
        if joint_gain > gains[first] + max(0, gains[second]) + _NOTABLE:
            yield LimitingPair(first, second, gains[first], gains[second], joint_gain)


def _gain(state: SystemState | None, baseline: SystemResult) -> float:
    return round(1 - state.peak_load / baseline.peak_load, 4) if state and baseline.peak_load else 0


def _state_at(request: ProductRequest, settings: Settings) -> SystemState | None:
    try:
        product = compile_product(request.changed(options_of(settings)))
    except InputError:
        return None
    placed = best_placement(product)
    verdict = placed.verdict()
    latencies = [round(worst_ms, 4) for worst_ms in verdict.worst_ms if worst_ms and verdict.keeps_rates]
    return SystemState(verdict.holds and placed.fits, round(verdict.loads.highest, 4), max(latencies, default=None))
