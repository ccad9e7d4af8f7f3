"""Sets of addresses."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator


class Ranges:
    """Disjoint ranges, in order. Those that touch are merged, so there are few."""

    def __init__(self) -> None:
        self._edges: list[int] = []  # start, end, start, end...

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._edges[::2], self._edges[1::2], strict=True)

    def add(self, start: int, end: int) -> None:
        """Part of it may be in the set already."""
        self._replace(start, end, inside=True)

    def remove(self, start: int, end: int) -> None:
        """Part of it may be out of the set already."""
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
