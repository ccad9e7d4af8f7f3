"""Every release cuts the channels, and any axis can be brought there."""

from c7xsim.transforms.axes import CHANNELS, from_channels, on_channels
from c7xsim.transforms.layout.slices import cuts_of
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Slice", "Split")
def _sites(patch: Patch) -> Site | None:
    node = patch.node
    axes = list(cuts_of(patch)) if node.op == "Slice" else [patch.operation.axis(0)]
    if len(axes) != 1 or (len(patch.in_shape) == 4 and axes == [CHANNELS]):
        return None
    pieces = _pieces(patch, on_channels(patch, patch.source, axes[0]), axes[0])
    results = {}
    for name, piece in zip(node.outputs, pieces, strict=True):
        results[name] = from_channels(patch, piece, patch.shape(name))
    return patch.site_of(results)


def _pieces(patch: Patch, source: str, axis: int) -> tuple[str, ...]:
    """What the node cuts along `axis`, cut along the channels of `source`."""
    if patch.node.op == "Split":
        return patch.split(source, [patch.shape(name)[axis] for name in patch.node.outputs], CHANNELS)
    cut = cuts_of(patch)[axis]
    if cut.step != 1:
        raise NoMatchError
    return (patch.slice(source, CHANNELS, cut.start, cut.stop),)


REWRITE = Rewrite(
    id="cut-on-channels",
    description="Run each Slice or Split along the channels",
    matches="A Slice or Split of one other axis, or of a tensor that has not four axes.",
    ensures="One along the channels of four axes, between Reshapes, and Transposes unless the axis is the outermost.",
    keeps_result=True,
    cures=("slice-axis", "slice-bounds", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
)
