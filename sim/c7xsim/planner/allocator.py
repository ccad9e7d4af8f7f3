"""First-fit allocation in execution order. A tensor spills only because no gap here takes it."""

from bisect import insort
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from c7xsim.planner.plan import Buffer

# Given the start of a gap, the first address from there at which writing over the dying inputs is safe.
InPlaceRule = Callable[[int], int | None]


class Arena:
    def __init__(self, capacity_bytes: int) -> None:
        self._capacity_bytes = capacity_bytes
        self._live: list[Buffer] = []

    def add(self, buffer: Buffer) -> None:
        insort(self._live, buffer, key=lambda live: live.address)

    def release_before(self, step: int) -> None:
        self._live = [buffer for buffer in self._live if buffer.last_step >= step]

    def find(self, size_bytes: int, dying: Collection[Buffer] = (), in_place: InPlaceRule | None = None) -> int | None:
        """The lowest address that takes the size: in free space, or over the `dying` buffers."""
        addresses = [next((start for start, end in self._gaps() if end - start >= size_bytes), None)]
        if dying and in_place:
            fits = (
                at for start, end in self._gaps(dying) if (at := in_place(start)) is not None and at + size_bytes <= end
            )
            addresses.append(next(fits, None))
        return min((address for address in addresses if address is not None), default=None)

    def largest_gap(self) -> int:
        return max((end - start for start, end in self._gaps()), default=0)

    def _gaps(self, ignoring: Collection[Buffer] = ()) -> Iterator[tuple[int, int]]:
        start = 0
        for buffer in self._live:
            if not any(buffer is other for other in ignoring):
                if buffer.address > start:
                    yield start, buffer.address
                start = max(start, buffer.end)
        if start < self._capacity_bytes:
            yield start, self._capacity_bytes


def packed(buffers: Collection[Buffer]) -> Iterator[Buffer]:
    """Addresses in a memory with no end: the largest buffers first, each as low as those live with it allow."""
    live_at: defaultdict[int, list[Buffer]] = defaultdict(list)
    born_at: defaultdict[int, list[Buffer]] = defaultdict(list)
    for buffer in sorted(buffers, key=lambda buffer: -buffer.size_bytes):
        others = [*live_at[buffer.first_step], *(other for step in buffer.steps[1:] for other in born_at[step])]
        address = 0
        for other in sorted(others, key=lambda other: other.address):
            if other.address - address >= buffer.size_bytes:
                break
            address = max(address, other.end)
        located = replace(buffer, address=address)
        born_at[buffer.first_step].append(located)
        for step in buffer.steps:
            live_at[step].append(located)
        yield located
