"""Every release cuts the channels, and any axis can be brought there."""

from c7xsim.transforms.axes import CHANNELS, from_channels, on_channels
from c7xsim.transforms.layout.slices import cuts_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Slice", "Split")
def _sites(patch: Patch) -> Site | None:
    node = patch.node
    cuts = cuts_of(patch) if node.op == "Slice" else {patch.operation.axis(0): range(0)}
    if len(cuts) != 1:
        return None
    axis, cut = cuts.popitem()
    if cut.step != 1 or (len(patch.in_shape), axis) == (4, CHANNELS):
        return None
    turned = on_channels(patch, patch.source, axis)
    if node.op == "Slice":
        pieces: tuple[str, ...] = (patch.slice(turned, CHANNELS, cut.start, cut.stop),)
    else:
        pieces = patch.split(turned, [patch.shape(name)[axis] for name in node.outputs], CHANNELS)
    results = {}
    for name, piece in zip(node.outputs, pieces, strict=True):
        results[name] = from_channels(patch, piece, patch.shape(name))
    return patch.site_of(results)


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
