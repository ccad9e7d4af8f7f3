"""Line two sequences up, keeping their order: Needleman and Wunsch's method, with no cost for a gap."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Scores = Callable[[int, slice], NDArray[np.int64]]  # what one row is worth with each of these columns; 0 forbids it

_MOST_CELLS = 4_000_000


def aligned(rows: range, columns: range, scores: Scores) -> dict[int, int]:
    """The column of each row that has one, for the highest total. Of equal choices, the earliest pairs win."""
    if len(rows) * len(columns) > _MOST_CELLS:
        # Halving keeps the work linear. It may miss pairs that straddle the cut.
        row_cut = len(rows) // 2
        column_cut = len(columns) // 2
        first_half = aligned(rows[:row_cut], columns[:column_cut], scores)
        return first_half | aligned(rows[row_cut:], columns[column_cut:], scores)

    # best[i, j] is the highest total of the first i rows with the first j columns.
    best = np.zeros((len(rows) + 1, len(columns) + 1), np.int32)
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
