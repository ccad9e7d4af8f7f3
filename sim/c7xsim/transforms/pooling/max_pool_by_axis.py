"""A max pool is one along the width, followed by one along the height."""

from c7xsim.transforms.axes import turned
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.pooling.windows import Span, max_pool_chain, spans_of
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("MaxPool")
def _sites(patch: Patch) -> Site | None:
    rows, columns = spans_of(patch)
    if (rows.kernel, rows.stride) == (columns.kernel, columns.stride):
        return None
    result = _along_width(patch, patch.source, columns)
    if rows != Span(1, 1):
        result = turned(patch, _along_width(patch, turned(patch, result), rows))
    return patch.site(result)


def _along_width(patch: Patch, source: str, span: Span) -> str:
    """With each row a plane of its own, a square window finds only padding above and below."""
    if span == Span(1, 1):
        return source
    batch, channels, height, width = patch.shape(source)
    above = (span.kernel - 1) // 2
    over_padding = Span(span.kernel, span.stride, above, span.kernel - 1 - above)
    pooled = max_pool_chain(patch, patch.reshape(source, (batch, channels * height, 1, width)), over_padding, span)
    return patch.reshape(pooled, (batch, channels, height, patch.shape(pooled)[3]))


REWRITE = Rewrite(
    id="max-pool-by-axis",
    description="Pool the width and then the height of each non-square MaxPool, with square pools",
    matches="A MaxPool whose kernel or stride differs between height and width.",
    ensures="Square pools of 3x3 at most, on planes of one row. Pooling the height takes two Transposes.",
    keeps_result=True,
    cures=("pool-kernel", "pool-shape"),
    may_be_faster=False,
    sites=_sites,
)
