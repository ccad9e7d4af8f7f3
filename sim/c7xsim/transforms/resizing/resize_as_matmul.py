"""Any Resize is a product with one constant matrix along the width, and another along the height."""

from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import turned
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import Sampling, samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    rows, columns = samplings_of(patch.graph, patch.node)
    if rows.is_idle() and columns.is_idle():
        return None
    # The height takes two Transposes, so it goes while the tensor is the smaller.
    if columns.after > columns.before:
        return patch.site(_along_width(patch, _along_height(patch, patch.source, rows), columns))
    return patch.site(_along_height(patch, _along_width(patch, patch.source, columns), rows))


def _along_width(patch: Patch, source: str, sampling: Sampling) -> str:
    if sampling.is_idle():
        return source
    matrix = derived((sampling.before, sampling.after), "float32", sampling.matrix)
    return patch.add("MatMul", source, matrix)


def _along_height(patch: Patch, source: str, sampling: Sampling) -> str:
    if sampling.is_idle():
        return source
    return turned(patch, _along_width(patch, turned(patch, source), sampling))


REWRITE = Rewrite(
    id="resize-as-matmul",
    description="Replace each Resize by an unlisted factor or sampling mode with two MatMuls",
    matches="A Resize of height and width by any factors: nearest, linear or cubic, align_corners included.",
    ensures="A MatMul by a constant for each axis, with Transposes around the height's.",
    keeps_result=True,
    cures=("resize-scale", "resize-unequal", "resize-sampling", "resize-mode"),
    may_be_faster=False,
    sites=_sites,
)
