"""Search TI's list of 16-bit layers for the most signal at each latency.

The sites' noises add up, nearly, and so do the layers' times. That puts the layers in an order, by the noise that each
removes for its time. Only some of the lists along that order are then compiled, timed and emulated.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import fsum

from msgspec import Struct

from c7xsim.compiler.precision import assign_precision
from c7xsim.graph.topology import written_by
from c7xsim.quantisation.emulator import Emulation, Emulator, worst_snr_db
from c7xsim.quantisation.fidelity import LEAST_NOISE, decibels
from c7xsim.quantisation.grids import NARROW_BITS, WIDE_BITS
from c7xsim.quantisation.ranking import Harm
from c7xsim.quantisation.sites import Site, TensorSite, WeightSite
from c7xsim.results.precision import FrontierPoint
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

_SHORTEST_LISTS = 2  # each list up to this length is tried
_STEPS = 4  # lists are also tried at so many even steps in time, and as many in signal
_MOST_PRUNINGS = 4
_MOST_DETOURS = 4  # round names with which the network fails, as when a heap overflows
MOST_TRIALS = _SHORTEST_LISTS + 2 * _STEPS + 1
MOST_NARROWING_TRIALS = _MOST_PRUNINGS + 5
_LEAST_COST_MS = 1e-4


class _ListEntry(Struct, frozen=True, eq=False):
    """What one name on the list makes 16-bit, with the neighbours that must follow it."""

    name: str
    sites: frozenset[Site]
    layers: frozenset[str]


class ListSearch:
    """This tries lists that extend the user's own, and remembers each."""

    def __init__(self, emulator: Emulator, harm: Mapping[Site, Harm]) -> None:
        self._emulator = emulator
        self._harm = harm
        self._given = emulator.request.options.features_16bit or ()
        self.results: dict[FrontierPoint, Result] = {}  # the simulation of each list that was tried
        narrow = emulator.as_asked
        self.as_asked = self._point(narrow, self._given)
        self._tried: dict[frozenset[str], FrontierPoint | None] = {frozenset(): self.as_asked}

        entries = _possible_entries(emulator)
        wide = None if self.as_asked.bits == WIDE_BITS else emulator.with_options(Options(bits=WIDE_BITS))
        self._all_wide = self._point(wide, self._names_with(entries)) if wide else None
        self._extra_ms = _extra_ms(narrow, wide)
        self._order = self._by_worth(entries)

    def frontier(self) -> tuple[FrontierPoint, ...]:
        """Return the lists tried so far that no faster one matches, from the fastest to the truest."""
        points = [point for point in (*self._tried.values(), self._all_wide) if point]
        points = [point for point in points if point.snr_db >= self.as_asked.snr_db]
        kept: list[FrontierPoint] = []
        for point in sorted(points, key=lambda point: (point.invoke_ms, -point.snr_db)):
            if not kept or point.snr_db > kept[-1].snr_db:
                kept.append(point)
        return tuple(kept)

    def survey(self) -> None:
        """Try lists that are spread over the whole range of time and of signal."""
        lengths = range(len(self._order) + 1)
        chosen = set(lengths[: _SHORTEST_LISTS + 1])
        for predict in (self._predicted_ms, self._predicted_db):
            values = [predict(self._order[:length]) for length in lengths]
            for step in range(1, _STEPS + 1):
                level = values[0] + (values[-1] - values[0]) * step / _STEPS
                chosen.add(min(bisect_left(values, level), lengths[-1]))
        for length in sorted(chosen):
            self._try(self._order[:length])

    def fastest_reaching(self, min_snr_db: float) -> FrontierPoint | None:
        """Narrow the search to the threshold, and return the fastest list that reaches it."""
        order = list(self._order)
        for _ in range(_MOST_DETOURS + 1):
            entries = self._shortest_decisive(order, min_snr_db)
            if not entries:
                break
            if self._try(entries):
                self._prune(entries, min_snr_db)
                break
            order.remove(entries[-1])
        return next((point for point in self.frontier() if point.snr_db >= min_snr_db), None)

    def _by_worth(self, entries: list[_ListEntry]) -> list[_ListEntry]:
        """Order the entries by the noise that each removes for the time that it adds to those before it."""
        order = []
        sites: set[Site] = {site for site in self._harm if site.bits == WIDE_BITS}
        layers: set[str] = set()

        def worth(entry: _ListEntry) -> float:
            return self._noise(entry.sites - sites) / (self._cost_ms(entry.layers - layers) + _LEAST_COST_MS)

        while entries := [each for each in entries if not each.sites <= sites]:
            best = max(entries, key=worth)
            order.append(best)
            sites |= best.sites
            layers |= best.layers
        return order

    def _shortest_decisive(self, order: list[_ListEntry], min_snr_db: float) -> list[_ListEntry]:
        """Return the shortest start of the order that reaches the threshold or makes the network fail, if any does."""

        def is_decisive(length: int) -> bool:
            point = self._try(order[:length])
            return point is None or point.snr_db >= min_snr_db

        known = [length for length in range(len(order) + 1) if _names(order[:length]) in self._tried]
        enough = next(filter(is_decisive, (*known, len(order))), 0)
        too_few = max((length for length in known if length < enough), default=-1)
        return order[: bisect_left(range(enough), True, lo=too_few + 1, key=is_decisive)]

    def _prune(self, entries: list[_ListEntry], min_snr_db: float) -> None:
        """Drop the costliest names that the list can do without, since cheap ones came first whether needed or not."""
        point = self._try(entries)
        kept_for_good: set[_ListEntry] = set()
        for _ in range(_MOST_PRUNINGS):
            assert point
            spare_db = point.snr_db - min_snr_db
            least_db = self._predicted_db(entries) - spare_db
            shorter = entries
            for each in sorted(entries, key=lambda each: self._cost_ms(each.layers), reverse=True):
                without = [other for other in shorter if other is not each]
                if each not in kept_for_good and self._predicted_db(without) >= least_db:
                    shorter = without
            if shorter is entries:
                return
            trial = self._try(shorter)
            if trial and trial.snr_db >= min_snr_db:
                entries, point = shorter, trial
            else:
                dropped = [each for each in entries if each not in shorter]
                kept_for_good.add(max(dropped, key=lambda each: self._noise(each.sites)))

    def _try(self, entries: Sequence[_ListEntry]) -> FrontierPoint | None:
        key = _names(entries)
        if key not in self._tried:
            names = self._names_with(entries)
            emulation = self._emulator.with_options(Options(features_16bit=names))
            self._tried[key] = self._point(emulation, names) if emulation else None
        return self._tried[key]

    def _point(self, emulation: Emulation, names: tuple[str, ...]) -> FrontierPoint:
        outputs = self._emulator.measure(emulation)
        result = emulation.result
        point = FrontierPoint(names, result.bits, emulation.invoke_ms, worst_snr_db(outputs), result.verdict, outputs)
        self.results[point] = result
        return point

    def _names_with(self, entries: Sequence[_ListEntry]) -> tuple[str, ...]:
        return (*self._given, *(each.name for each in entries))

    # Sets have no fixed order, and `fsum` gives the same sum in any.
    def _noise(self, sites: Iterable[Site]) -> float:
        return fsum(self._harm[site].noise for site in sites)

    def _cost_ms(self, layers: Iterable[str]) -> float:
        return fsum(self._extra_ms.get(name, 0) for name in layers)

    def _predicted_ms(self, entries: Sequence[_ListEntry]) -> float:
        return self._cost_ms(frozenset().union(*(each.layers for each in entries)))

    def _predicted_db(self, entries: Sequence[_ListEntry]) -> float:
        narrow = set(self._harm).difference(*(each.sites for each in entries))
        floor = 10 ** (-self._all_wide.snr_db / 10) if self._all_wide else LEAST_NOISE
        return decibels(self._noise(narrow) + floor)


def _names(entries: Sequence[_ListEntry]) -> frozenset[str]:
    return frozenset(each.name for each in entries)


def _extra_ms(narrow: Emulation, wide: Emulation | None) -> dict[str, float]:
    """Return the time that 16 bits add to each layer. Where that could not be simulated, they double it."""
    wide_ms = _layer_times(wide) if wide else {}
    return {name: max(wide_ms.get(name, 2 * time_ms) - time_ms, 0) for name, time_ms in _layer_times(narrow).items()}


def _layer_times(emulation: Emulation) -> dict[str, float]:
    times: dict[str, float] = defaultdict(float)
    for layer in emulation.result.layers or ():
        times[layer.name] += layer.time_ms
    return times


def _possible_entries(emulator: Emulator) -> list[_ListEntry]:
    """Return an entry for each 8-bit layer whose output the user's model names, by the compiler's own rules."""
    emulation = emulator.as_asked
    program = emulation.compiled.program
    nameable = written_by(emulator.request.network.model.nodes)
    already_wide = {layer.name for layer in program.layers if layer.bits == WIDE_BITS}
    entries = {}
    for site in emulation.sites:
        if not isinstance(site, TensorSite) or site.bits == WIDE_BITS or not site.layer or site.layer.on_arm:
            continue
        name = program.values[site.value].origin if site.own_grid else site.tensor
        if name not in nameable or "," in name:  # commas part the names of TI's list
            continue
        asked = frozenset(emulator.network.graph.producers[name].sources)
        layers, bits = assign_precision(program.layers, NARROW_BITS, asked, frozenset())
        wide_layers = {layer.name for layer in layers if layer.bits == WIDE_BITS}
        wide_sites = frozenset(each for each in emulation.sites if _is_widened(each, wide_layers, bits))
        entries[name] = _ListEntry(name, wide_sites, frozenset(wide_layers - already_wide))
    return list(entries.values())


def _is_widened(site: Site, wide_layers: set[str], bits: Mapping[str, int]) -> bool:
    if isinstance(site, WeightSite):
        return site.layer.name in wide_layers
    return bits.get(site.value) == WIDE_BITS
