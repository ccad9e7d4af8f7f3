"""These rewrites lower a sum, a mean, a maximum or a minimum over whole axes to layers that TIDL has."""

from collections.abc import Callable, Sequence
from math import isqrt, prod

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Shape
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.windows import window_of
from c7xsim.targets.behaviour import LARGEST_GLOBAL_POOL_PIXELS
from c7xsim.transforms.axes import CHANNELS, transposed_in_steps
from c7xsim.transforms.convolutions import Convolution, filled
from c7xsim.transforms.families.formulas import extreme_of
from c7xsim.transforms.families.pools import is_supported_pool
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Finder, Rewrite, Site, TiRule, is_a

_MOST_TERMS = 8  # each costs a Slice and an Add
_GLOBAL_MEANS = ("GlobalAveragePool", "ReduceMean", "AveragePool")
_SUMS = ("ReduceMean", "ReduceSum")


class Reduction(Struct, frozen=True):
    """A node that reduces whole axes, whether the file writes it as a Reduce operator or as a pool."""

    op: str
    shape: Shape  # of the input
    axes: list[int]

    @property
    def terms(self) -> int:
        """Return the number of input values that make one output value."""
        return prod(self.shape[axis] for axis in self.axes)

    @property
    def term_weight(self) -> float:
        """Return the factor that a sum or a mean gives each of its terms."""
        return 1 if self.op == "ReduceSum" else 1 / self.terms

    def is_over_planes(self) -> bool:
        return len(self.shape) == 4 and self.axes == [2, 3]

    def is_over_large_planes(self) -> bool:
        return self.is_over_planes() and self.terms > LARGEST_GLOBAL_POOL_PIXELS

    def is_over_channels(self) -> bool:
        return len(self.shape) == 4 and self.axes == [CHANNELS]

    def is_over_short_outer_axis(self) -> bool:
        """Tell whether it reduces one short axis, outside which only the batch may be longer than 1."""
        return len(self.axes) == 1 and prod(self.shape[1 : self.axes[0]]) == 1 and 2 <= self.terms <= _MOST_TERMS

    def is_not_a_plane_mean(self) -> bool:
        """Tell whether it is other than the mean of each plane, which TIDL runs as a pool by itself."""
        return bool(self.axes) and (self.op == "ReduceSum" or not self.is_over_planes())


def _reduction_at(patch: Patch) -> Reduction:
    """Return the reduction that the node computes. Raise NoMatchError for a pool that is not over a whole plane."""
    op = patch.node.op
    if op.startswith("Reduce"):
        return Reduction(op, patch.in_shape, reduced_axes(patch.operation))
    if len(patch.in_shape) != 4:
        raise NoMatchError
    if not op.startswith("Global"):
        window = window_of(patch.operation)
        if window.kernel != patch.in_shape[2:] or any(window.pads) or is_supported_pool(window):
            raise NoMatchError
    return Reduction(op, patch.in_shape, [2, 3])


def _lowering(
    ops: Sequence[str],
    applies: Callable[[Reduction], bool],
    lower: Callable[[Patch, Reduction], str],
    rounds: bool = True,
) -> Finder:
    """Return a finder that replaces each reduction that `applies` accepts. `lower` may give its result any shape.

    With `rounds`, that result may differ from the node's in its last bit.
    """

    @at_each(*ops)
    def find(patch: Patch) -> Site | None:
        reduction = _reduction_at(patch)
        if not applies(reduction):
            return None
        if rounds:
            patch.require_smooth_readers()
        return patch.site(patch.reshape(lower(patch, reduction), patch.out_shape))

    return find


def _by_global_pool(patch: Patch, reduction: Reduction) -> str:
    """Make the reduced axes a plane, halve it with 2x2 pools until it is small enough, and take its mean."""
    shape, axes, terms = reduction.shape, reduction.axes, reduction.terms
    planes = patch.source
    if not reduction.is_over_planes():
        others = [axis for axis in range(len(shape)) if axis not in axes]
        height = max(side for side in range(1, isqrt(terms) + 1) if terms % side == 0)
        planar = (1, prod(shape) // terms, height, terms // height)
        planes = transposed_in_steps(patch, planes, shape, others + axes, planar)

    factor: float = terms if reduction.op == "ReduceSum" else 1
    height, width = patch.shape(planes)[2:]
    while height * width > LARGEST_GLOBAL_POOL_PIXELS:
        factor *= (height + height % 2) * (width + width % 2) / (height * width)  # makes up for the padding's zeros
        planes = _halved(patch, "AveragePool", planes, count_include_pad=1)
        height, width = patch.shape(planes)[2:]
    mean = patch.add("GlobalAveragePool", planes)
    return mean if factor == 1 else patch.add("Mul", mean, factor)


def _by_max_pools(patch: Patch, reduction: Reduction) -> str:
    """Halve each plane with 2x2 max pools until one pixel is left."""
    if reduction.op == "ReduceMax":
        patch.require_finite(patch.source)  # a pool of minus infinity may give the lowest finite number
    result = patch.source
    while patch.shape(result)[2:] != (1, 1):
        result = _halved(patch, "MaxPool", result)
    return result


def _halved(patch: Patch, op: str, source: str, **attrs: int) -> str:
    """Add a 2x2 pool at stride 2, which pads a side of odd length."""
    height, width = patch.shape(source)[2:]
    return patch.add(op, source, kernel_shape=[2, 2], strides=[2, 2], pads=[0, 0, height % 2, width % 2], **attrs)


def _by_matmul(patch: Patch, reduction: Reduction) -> str:
    """Multiply each plane, as one row, by a constant column."""
    rows = patch.reshape(patch.source, (*reduction.shape[:2], reduction.terms))
    return patch.add("MatMul", rows, filled((reduction.terms, 1), reduction.term_weight))


def _by_convolution(patch: Patch, reduction: Reduction) -> str:
    """Sum the channels with a 1x1 convolution that has one output."""
    return Convolution(filled((1, reduction.terms, 1, 1), reduction.term_weight)).add_to(patch, patch.source)


def _by_adds(patch: Patch, reduction: Reduction) -> str:
    """Lay the terms side by side in the channels, which every release can slice, and add the slices."""
    (axis,) = reduction.axes
    *inner, height, width = (1, 1, *reduction.shape[axis + 1 :])
    channels = prod(inner)
    stacked = patch.reshape(patch.source, (prod(reduction.shape[:axis]), reduction.terms * channels, height, width))
    total = patch.slice(stacked, CHANNELS, 0, channels)
    for start in range(channels, reduction.terms * channels, channels):
        total = patch.add("Add", total, patch.slice(stacked, CHANNELS, start, start + channels))
    return total if reduction.term_weight == 1 else patch.add("Mul", total, reduction.term_weight)


def _by_halves(patch: Patch, reduction: Reduction) -> str:
    """Take the maximum or minimum of the two halves of the channels, until one channel is left."""
    patch.require_ordinary(patch.source)
    result = patch.source
    channels = reduction.terms
    while channels > 1:
        half = ceil_div(channels, 2)  # if the number is odd, both halves take the middle channel
        first = patch.slice(result, CHANNELS, 0, half)
        second = patch.slice(result, CHANNELS, channels - half, channels)
        result = extreme_of(patch, reduction.op.removeprefix("Reduce"), first, second)
        channels = half
    return result


REWRITES = (
    Rewrite(
        id="global-pool-in-stages",
        description="Put 2x2 average pools before each large global pool",
        matches="The mean of planes above 1024 pixels, as a GlobalAveragePool, a ReduceMean or an AveragePool.",
        ensures="A global pool of 1024 pixels at most. Odd sides are padded with zeros, and a Mul makes up for them.",
        cures=("global-pool-plane",),
        sites=_lowering(_GLOBAL_MEANS, Reduction.is_over_large_planes, _by_global_pool),
    ),
    Rewrite(
        id="global-pool-as-matmul",
        description="Replace each large global pool with a MatMul",
        matches="The mean of planes above 1024 pixels, as a GlobalAveragePool, a ReduceMean or an AveragePool.",
        ensures="One MatMul by a constant column, between Reshapes.",
        cures=("global-pool-plane",),
        sites=_lowering(_GLOBAL_MEANS, Reduction.is_over_large_planes, _by_matmul),
        ti_rules=(
            TiRule(
                "convert_large_global_avg_pooling_to_matmul", on_by_default=True, applies_to=is_a("GlobalAveragePool")
            ),
        ),
    ),
    Rewrite(
        id="global-max-pool",
        description="Replace each global max pool with chained 2x2 pools",
        matches="The largest value of each plane, as a GlobalMaxPool, a ReduceMax or a MaxPool.",
        ensures="2x2 MaxPools at stride 2.",
        cures=("operator-unsupported", "operator-too-new", "reduce-axis", "pool-kernel"),
        sites=_lowering(
            ("GlobalMaxPool", "ReduceMax", "MaxPool"), Reduction.is_over_planes, _by_max_pools, rounds=False
        ),
        ti_rules=(TiRule("convert_global_pooling_to_reduce_ops", on_by_default=True, applies_to=is_a("MaxPool")),),
    ),
    Rewrite(
        id="reduction-as-pool",
        description="Replace each ReduceMean or ReduceSum with a global average pool",
        matches="A ReduceMean or ReduceSum along any axes, except a ReduceMean over height and width.",
        ensures="A global pool of 1024 pixels at most, between Reshapes. Axes other than the last ones are transposed.",
        cures=("operator-too-new",),
        sites=_lowering(_SUMS, Reduction.is_not_a_plane_mean, _by_global_pool),
    ),
    Rewrite(
        id="channel-sum-as-conv",
        description="Replace each mean or sum over the channels with a 1x1 convolution",
        matches="A ReduceMean or ReduceSum along the channels of four axes, as in spatial attention.",
        ensures="A 1x1 convolution with fixed weights.",
        cures=("operator-too-new",),
        may_be_faster=True,
        sites=_lowering(_SUMS, Reduction.is_over_channels, _by_convolution),
    ),
    Rewrite(
        id="short-sum-as-adds",
        description="Replace each mean or sum along a short axis with Slices and Adds",
        matches=f"A ReduceMean or ReduceSum along an outermost axis of 2 to {_MOST_TERMS}, as in split attention.",
        ensures="Slices of the channels and Adds, on four axes, between Reshapes. No axis is transposed.",
        cures=("operator-too-new",),
        may_be_faster=True,
        sites=_lowering(_SUMS, Reduction.is_over_short_outer_axis, _by_adds),
    ),
    Rewrite(
        id="channel-extreme-by-halves",
        description="Replace each ReduceMax or ReduceMin over the channels with Slices and Relus",
        matches="A ReduceMax or ReduceMin along the channels of four axes that hold no mask, as in spatial attention.",
        ensures="Two Slices, and Mul, Add and Relu nodes, for each halving of the channels. Every release supports "
        "them.",
        cures=("operator-too-new",),
        sites=_lowering(("ReduceMax", "ReduceMin"), Reduction.is_over_channels, _by_halves),
    ),
)
