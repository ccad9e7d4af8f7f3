"""The range of the change in time between two designs. An error counts only as far as they lean on it differently."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from math import exp, log

from msgspec import Struct

from c7xsim.results.simulation import SHORTEST_CALL_MS, Doubts, LayerResult, Result, Unknown
from c7xsim.targets.schema import Device
from c7xsim.uncertainty.constants import constant_unknowns, ends
from c7xsim.uncertainty.latency import range_around

# A whole call averages its parts' errors, so the error of one layer, or of one kind, is larger by this factor.
# It was chosen on pairs of related networks that one source timed on one board.
_PART_OVER_WHOLE = 3
_LARGEST_PART_FACTOR = 2  # beyond this, a layer's two errors could together exceed its whole time


class TimeChange(Struct, frozen=True):
    """A change in the `invoke` time as a fraction, with the range in which it should fall on 80% of boards."""

    fraction: float
    range: tuple[float, float]

    @property
    def is_sure_gain(self) -> bool:
        """Whether the second design is faster throughout the range."""
        return self.range[1] < 0

    @property
    def is_sure_loss(self) -> bool:
        """Whether the second design is slower throughout the range."""
        return self.range[0] > 0


def change_between(before: Result, after: Result) -> TimeChange:
    """Compare two timed results. Either may have been saved, and then only its layers tell what it leans on."""
    ratio = _invoke_ms(after) / _invoke_ms(before)
    low, high = range_around(ratio, _unknowns(before, after))
    return TimeChange(ratio - 1, (low - 1, high - 1))


def _unknowns(before: Result, after: Result) -> list[Unknown]:
    if before.device != after.device:  # two boards share no error that is known
        return [_difference(_whole_range(before), None), _whole_range(after)]
    if not (before.detail and before.detail.doubts and after.detail and after.detail.doubts):
        width = min(_whole_range(result).width for result in (before, after))
        return _of_changed_work(before, after, width)
    device = after.detail.request.target.device
    width = log(device.spread.high / device.spread.low) / 2
    return [*_of_changed_work(before, after, width), *_of_doubts(before.detail.doubts, after.detail.doubts, device)]


def _of_doubts(before: Doubts, after: Doubts, device: Device) -> Iterator[Unknown]:
    yield from constant_unknowns(after.shares, device, baseline=before.shares)
    old = {unknown.id: unknown for unknown in (*before.unmeasured, *before.others)}
    new = {unknown.id: unknown for unknown in (*after.unmeasured, *after.others)}
    for name in old | new:
        yield _difference(old.get(name), new.get(name))


def _difference(before: Unknown | None, after: Unknown | None) -> Unknown:
    """Return what one unknown does to the ratio of two times. A design may be free of it."""
    nothing = Unknown("", "", 0, 0)
    before, after = before or nothing, after or nothing
    return Unknown("", "", after.if_faster - before.if_faster, after.if_slower - before.if_slower)


def _of_changed_work(before: Result, after: Result, whole_width: float) -> list[Unknown]:
    """Take each kind of layer, and each distinct layer, to have an unexplained error of its own."""
    factor = min(exp(_PART_OVER_WHOLE * whole_width), _LARGEST_PART_FACTOR)
    unknowns = []
    for key_of in (_kind, _work):
        old, new = _shares(before, key_of), _shares(after, key_of)
        unknowns += [Unknown("", "", *ends(factor, new[key], old[key])) for key in old | new]
    return unknowns


def _shares(result: Result, key_of: Callable[[LayerResult], Hashable]) -> defaultdict[Hashable, float]:
    """Split the call's time among the layers' keys. The hand-over's key is None."""
    layers: Sequence[LayerResult] = result.layers or ()
    invoke_ms = _invoke_ms(result)
    shares: defaultdict[Hashable, float] = defaultdict(float)
    for layer in layers:
        shares[key_of(layer)] += layer.time_ms / invoke_ms
    shares[None] = 1 - sum(shares.values())
    return shares


def _kind(layer: LayerResult) -> Hashable:
    return layer.type, layer.unit, layer.bits


def _work(layer: LayerResult) -> Hashable:
    return _kind(layer), layer.input_shapes, layer.output_shape, layer.macs


def _whole_range(result: Result) -> Unknown:
    invoke_ms = _invoke_ms(result)
    low_ms, high_ms = result.latency_range_ms or (0, 0)
    return Unknown("", "", log((low_ms or invoke_ms) / invoke_ms), log((high_ms or invoke_ms) / invoke_ms))


def _invoke_ms(result: Result) -> float:
    assert result.latency_ms is not None, "Only results that were timed can be compared."
    return max(result.latency_ms.invoke, SHORTEST_CALL_MS)
