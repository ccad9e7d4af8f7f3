"""A sum along a short axis is the sum of its slices."""

from math import prod

from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.transforms.axes import CHANNELS
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site

_MOST_TERMS = 8  # each costs a Slice and an Add


@at_each("ReduceMean", "ReduceSum")
def _sites(patch: Patch) -> Site | None:
    shape = patch.in_shape
    axes = reduced_axes(patch.operation)
    if len(axes) != 1:
        return None
    (axis,) = axes
    terms = shape[axis]
    is_outermost = prod(shape[1:axis]) == 1  # but for the batch
    if not is_outermost or not 2 <= terms <= _MOST_TERMS:
        return None
    *inner, height, width = (1, 1, *shape[axis + 1 :])
    channels = prod(inner)
    # On four axes, with the terms side by side in the channels: every release slices those.
    stacked = patch.reshape(patch.source, (prod(shape[:axis]), terms * channels, height, width))
    total = patch.slice(stacked, CHANNELS, 0, channels)
    for start in range(channels, terms * channels, channels):
        total = patch.add("Add", total, patch.slice(stacked, CHANNELS, start, start + channels))
    if patch.node.op == "ReduceMean":
        total = patch.add("Mul", total, 1 / terms)
    return patch.site(patch.reshape(total, patch.out_shape))


REWRITE = Rewrite(
    id="short-sum-as-adds",
    description="Replace each mean or sum along a short axis with Slices and Adds",
    matches=f"A ReduceMean or ReduceSum along an outermost axis of 2 to {_MOST_TERMS}, as in split attention.",
    ensures="Slices of the channels and Adds, on four axes, between Reshapes. No axis is transposed.",
    keeps_result=True,
    cures=("operator-too-new",),
    may_be_faster=True,
    sites=_sites,
)
