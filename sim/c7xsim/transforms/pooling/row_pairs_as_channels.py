"""Text recognisers halve only the height. With no Transpose, a Reshape can still make each row a channel."""

import numpy as np

from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import Span, spans_of
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("MaxPool")
def _sites(patch: Patch) -> Site | None:
    rows, columns = spans_of(patch)
    batch, channels, height, width = patch.in_shape
    if rows not in (Span(1, 2), Span(2, 2)) or columns != Span(1, 1) or height % 2:
        return None
    by_row = patch.reshape(patch.source, (batch, channels * height, 1, width))
    result = _of_each_pair(patch, by_row, upper=1, lower=0)
    if rows.kernel == 2:
        excess = patch.add("Relu", _of_each_pair(patch, by_row, upper=-1, lower=1))
        result = patch.add("Add", result, excess)
    return patch.site(patch.reshape(result, patch.out_shape))


def _of_each_pair(patch: Patch, by_row: str, upper: float, lower: float) -> str:
    """So many times the upper row, plus so many times the lower."""
    pairs = patch.shape(by_row)[1] // 2
    weights = derived((pairs, 2, 1, 1), "float32", np.tile, A=(upper, lower), reps=pairs)
    return Convolution(weights, groups=pairs).add_to(patch, by_row)


REWRITE = Rewrite(
    id="row-pairs-as-channels",
    description="Replace each MaxPool that halves only the height with grouped convolutions",
    matches="An unpadded MaxPool of 2x1 or 1x1 at strides 2x1, on an even height.",
    ensures="The upper row plus the Relu of the difference, by 1x1 convolutions between Reshapes.",
    keeps_result=True,
    cures=("pool-shape",),
    may_be_faster=False,
    sites=_sites,
)
