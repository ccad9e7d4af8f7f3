"""Pair the items of two lists, such as two lists of layers: by their keys, or by their order."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

import numpy as np

from c7xsim.graph.ir import Array

Partners = dict[int, int]  # an index in the first list, to its partner's in the second
Scores = Callable[[int, slice], Array]  # what one row is worth with each of these columns; 0 forbids the pair

_MOST_CELLS = 4_000_000


def paired_by_key(
    wanted: Sequence[Hashable], offered: Sequence[Iterable[Hashable]], known: Mapping[int, int]
) -> Partners:
    """Give each item the earliest free one that offers the key that it wants. Items in `known` are not free."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, keys in enumerate(offered):
        for key in keys:
            waiting[key].append(index)
    taken = set(known.values())
    partners = {}
    for index, key in enumerate(wanted):
        candidates = waiting[key]
        while candidates and candidates[0] in taken:
            candidates.popleft()
        if candidates and index not in known:
            partners[index] = candidates[0]
            taken.add(candidates[0])
    return partners


def aligned(rows: range, columns: range, scores: Scores) -> Partners:
    """Pair rows with columns, in order, for the highest total score. Of equal choices, the earliest pairs win.

    This is Needleman and Wunsch's method, with no cost for a gap.
    """
    if len(rows) * len(columns) > _MOST_CELLS:
        # Halving keeps the work linear. It may miss pairs that straddle the cut.
        row_cut = len(rows) // 2
        column_cut = len(columns) // 2
        first_half = aligned(rows[:row_cut], columns[:column_cut], scores)
        return first_half | aligned(rows[row_cut:], columns[column_cut:], scores)

    # best[i, j] is the highest total of the first i rows with the first j columns.
    best = np.zeros((len(rows) + 1, len(columns) + 1), np.float64)
    for i, row in enumerate(rows):
        paired = best[i, :-1] + scores(row, slice(columns.start, columns.stop))
        best[i + 1, 1:] = np.maximum.accumulate(np.maximum(paired, best[i, 1:]))

    pairs = {}
    i = len(rows)
    j = len(columns)
    while i and j:
        if best[i, j] == best[i, j - 1]:
            j -= 1
        elif best[i, j] == best[i - 1, j]:
            i -= 1
        else:
            i -= 1
            j -= 1
            pairs[rows[i]] = columns[j]
    return pairs
