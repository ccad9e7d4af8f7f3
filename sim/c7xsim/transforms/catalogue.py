"""Gather the rewrites of all families, in the order in which they are tried."""

from collections.abc import Sequence

from c7xsim.transforms.families import (
    axis_moves,
    box_decoding,
    conv_neighbours,
    conv_windows,
    depth_to_space,
    export,
    formulas,
    layout,
    matmuls,
    pools,
    pruning,
    reductions,
    redundant,
    resizing,
    retraining,
    selection_convs,
    slicing,
)
from c7xsim.transforms.rewrite import Rewrite

FAMILIES = (
    export,
    redundant,
    pools,
    reductions,
    conv_windows,
    conv_neighbours,
    resizing,
    depth_to_space,
    selection_convs,
    slicing,
    layout,
    formulas,
    matmuls,
    box_decoding,
    axis_moves,
    retraining,
    pruning,
)


def in_order_of_trial(rewrites: Sequence[Rewrite]) -> tuple[Rewrite, ...]:
    """Keep the given order, but put a rewrite that has `tried_after` straight after the one that it names.

    Of the rewrites that match one node, the one that is usually better should come first.
    """
    by_id: dict[str, Rewrite] = {}
    for rewrite in rewrites:
        if rewrite.id in by_id:
            raise ValueError(f"Two rewrites have the id {rewrite.id}.")
        by_id[rewrite.id] = rewrite
    order = [rewrite.id for rewrite in rewrites if not rewrite.tried_after]
    for rewrite in rewrites:
        if not rewrite.tried_after:
            continue
        if rewrite.tried_after not in order:
            raise ValueError(f"{rewrite.id} is to be tried after {rewrite.tried_after}, which has no place yet.")
        order.insert(order.index(rewrite.tried_after) + 1, rewrite.id)
    return tuple(by_id[rewrite_id] for rewrite_id in order)


REWRITES = in_order_of_trial([rewrite for family in FAMILIES for rewrite in family.REWRITES])
_BY_ID = {rewrite.id: rewrite for rewrite in REWRITES}


def rewrite_named(rewrite_id: str) -> Rewrite:
    """Return the rewrite that has this id, or raise KeyError."""
    return _BY_ID[rewrite_id]
