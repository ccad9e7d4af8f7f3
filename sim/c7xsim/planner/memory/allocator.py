"""First-fit allocation of L3, in execution order. An admitted tensor spills only because no gap takes it."""

from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Mapping

from msgspec import Struct

from c7xsim.planner.memory.in_place import InPlace
from c7xsim.planner.plan import Life


class Ranges:
    """A set of addresses, as disjoint ranges in order. Those that touch are merged, so there are few."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # start, end, start, end...

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._edges[::2], self._edges[1::2], strict=True)

    def add(self, start: int, end: int) -> None:
        """Add a range, part of which may be in the set already."""
        self._replace(start, end, inside=True)

    def remove(self, start: int, end: int) -> None:
        """Remove a range, part of which may be out of the set already."""
        self._replace(start, end, inside=False)

    def _replace(self, start: int, end: int, inside: bool) -> None:
        """Drop the edges within, and put one at each end where the other side differs."""
        edges = self._edges
        low, high = bisect_left(edges, start), bisect_right(edges, end)
        ends = []
        if (low % 2 == 1) != inside:
            ends.append(start)
        if (high % 2 == 1) != inside:
            ends.append(end)
        edges[low:high] = ends


class Gap(Struct, frozen=True):
    """A free range of L3."""

    address: int
    size_bytes: int


class Allocation(Struct, frozen=True):
    """The addresses of the tensors that got L3, and what they leave free."""

    addresses: dict[str, int]
    in_place: set[str]  # those that overlap an input
    gaps: list[Gap]  # the largest at each step, for the layer's own use
    peak_bytes: int


class Allocator:
    """The allocator of one network. The tensors in `sizes` are all that may live in L3."""

    def __init__(
        self, sizes: Mapping[str, int], lives: Mapping[str, Life], overlaps: Mapping[str, InPlace], steps: int
    ) -> None:
        self._sizes = sizes
        self._overlaps = overlaps
        self._born: list[list[str]] = [[] for _ in range(steps)]
        self._dying: list[list[str]] = [[] for _ in range(steps)]
        for name in sizes:
            self._born[lives[name].first_step].append(name)
            self._dying[lives[name].last_step].append(name)

    def count_within(self, l3_bytes: int) -> int:
        """Return how many tensors would fit an empty L3."""
        return sum(size_bytes <= l3_bytes for size_bytes in self._sizes.values())

    def allocate(self, admitted: Container[str], budget_bytes: int, l3_bytes: int) -> Allocation:
        """Give the admitted tensors addresses below the budget. A layer's own buffers may use all of L3."""
        sizes = self._sizes
        free = Ranges()
        free.add(0, l3_bytes)
        addresses: dict[str, int] = {}
        in_place = set()
        gaps = []
        peak_bytes = 0
        for born, dying in zip(self._born, self._dying, strict=True):
            for name in born:
                if name not in admitted:
                    continue
                address = _first_fit(free, sizes[name], budget_bytes)
                if address != 0:
                    overlapping = self._over_inputs(name, free, addresses, budget_bytes)
                    if overlapping is not None and (address is None or overlapping < address):
                        address = overlapping
                        in_place.add(name)
                if address is not None:
                    addresses[name] = address
                    free.remove(address, address + sizes[name])
                    peak_bytes = max(peak_bytes, address + sizes[name])
            gaps.append(_largest(free))

            for name in dying:
                if name in addresses:
                    free.add(addresses[name], addresses[name] + sizes[name])
            for name in born:
                if name in in_place and name not in dying:  # its inputs have just freed part of it
                    free.remove(addresses[name], addresses[name] + sizes[name])
        return Allocation(addresses, in_place, gaps, peak_bytes)

    def _over_inputs(self, name: str, free: Ranges, addresses: Mapping[str, int], budget_bytes: int) -> int | None:
        """Return the lowest address that fits if the inputs that it may overwrite count as free."""
        overlap = self._overlaps.get(name)
        if overlap is None:
            return None
        inputs = [each for each in overlap.inputs if each in addresses]
        if not inputs:
            return None
        for each in inputs:
            free.add(addresses[each], addresses[each] + self._sizes[each])
        address = _first_fit(free, self._sizes[name], budget_bytes, overlap.channel_pitch_bytes, addresses[inputs[0]])
        for each in inputs:
            free.remove(addresses[each], addresses[each] + self._sizes[each])
        return address


def _first_fit(free: Ranges, size_bytes: int, limit: int, pitch_bytes: int = 0, origin: int = 0) -> int | None:
    """Return the lowest address that fits. With a pitch, it is a whole number of pitches from the origin."""
    for start, end in free:
        address = start + (origin - start) % pitch_bytes if pitch_bytes else start
        if address + size_bytes <= min(end, limit):
            return address
    return None


def _largest(free: Ranges) -> Gap:
    address = size_bytes = 0
    for start, end in free:
        if end - start > size_bytes:
            address = start
            size_bytes = end - start
    return Gap(address, size_bytes)
