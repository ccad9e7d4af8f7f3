"""Which tensors get L3, at every size of L3 at once.

Tensors claim L3 in some order. A tensor's threshold is the L3 that holds it and all that claimed before it. So a
tensor that is admitted at one size is admitted at every larger size.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

from c7xsim.planner.plan import Life


def priorities(
    sizes: Mapping[str, int], lives: Mapping[str, Life], overwritten: Collection[str], heads: Collection[str]
) -> Iterator[dict[str, int]]:
    """The thresholds of the tensors in `sizes`, under each order that is worth trying.

    Those `overwritten` need no room of their own in their last step. `heads` are what a detection layer reads.
    """
    steps = {}
    for name in sizes:
        first, last = lives[name]
        steps[name] = range(first, last if name in overwritten else last + 1)

    # A long-lived skip connection gives way to the many tensors that come and go, as in TI's plan for AM62A 10.0.
    by_room = sorted(sizes, key=lambda name: sizes[name] * len(steps[name]))
    yield _thresholds(by_room, sizes, steps)
    # No tensor is then kept out by one that is itself too large.
    yield _thresholds(sorted(sizes, key=lambda name: sizes[name]), sizes, steps)
    if heads:  # which cost far more in DDR than other tensors do
        yield _thresholds(sorted(by_room, key=lambda name: name not in heads), sizes, steps)


def _thresholds(order: Sequence[str], sizes: Mapping[str, int], steps: Mapping[str, range]) -> dict[str, int]:
    claims = _Claims(max((each.stop for each in steps.values()), default=0))
    return {name: claims.add(steps[name], sizes[name]) for name in order}


class _Claims:
    """Bytes claimed at each step, in a binary tree, so that a long life takes no longer than a short one."""

    def __init__(self, steps: int) -> None:
        self._steps = steps
        self._throughout = [0] * (4 * steps)  # claimed for all of a node's steps
        self._most = [0] * (4 * steps)  # at its busiest step, without its ancestors' claims

    def add(self, steps: range, size_bytes: int) -> int:
        """Returns the most that is now claimed at any of these steps."""
        return self._add(steps, size_bytes, 1, 0, self._steps)

    def _add(self, steps: range, size_bytes: int, node: int, start: int, stop: int) -> int:
        if steps.start <= start and stop <= steps.stop:
            self._throughout[node] += size_bytes
            self._most[node] += size_bytes
            return self._most[node]
        middle = (start + stop) // 2
        most = 0
        if steps.start < middle:
            most = self._add(steps, size_bytes, 2 * node, start, middle)
        if steps.stop > middle:
            most = max(most, self._add(steps, size_bytes, 2 * node + 1, middle, stop))
        self._most[node] = self._throughout[node] + max(self._most[2 * node], self._most[2 * node + 1])
        return self._throughout[node] + most
