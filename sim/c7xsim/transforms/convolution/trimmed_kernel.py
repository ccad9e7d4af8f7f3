"""On a small plane, the outer taps of a large or dilated kernel only ever meet padding."""

from msgspec.structs import replace

from c7xsim.transforms.convolutions import Convolution, taken
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    original = Convolution.of(patch.graph, patch.node)
    trimmed = original
    for axis in (0, 1):
        trimmed = _trimmed(trimmed, axis, patch.in_shape[axis + 2])
    if trimmed.kernel == original.kernel:
        return None
    return patch.site(trimmed.add_to(patch, patch.source))


def _trimmed(convolution: Convolution, axis: int, side: int) -> Convolution:
    """Along one axis, on which the input has `side` pixels."""
    dilation = convolution.dilations[axis]
    pads = list(convolution.pads)
    taps = list(range(convolution.kernel[axis]))
    # A tap at one end is idle if, even where the window is furthest from that end, it is still in the padding.
    travel = side + pads[axis] + pads[axis + 2] - convolution.window.reach[axis]
    for end, outermost in ((axis, 0), (axis + 2, -1)):
        while len(taps) > 1 and pads[end] > travel and pads[end] >= dilation:
            taps.pop(outermost)
            pads[end] -= dilation
    if len(taps) == convolution.kernel[axis]:
        return convolution
    dilations = list(convolution.dilations)
    if len(taps) == 1:
        dilations[axis] = 1
    weights = taken(convolution.weights, taps, axis + 2)
    return replace(convolution, weights=weights, pads=tuple(pads), dilations=tuple(dilations))


REWRITE = Rewrite(
    id="trimmed-kernel",
    description="Drop the taps of each convolution that only meet padding",
    matches="A convolution whose padding is as wide as its input, such as an atrous one on a small plane.",
    ensures="A smaller kernel with less padding.",
    keeps_result=True,
    cures=("conv-padding",),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(
        TiRule(
            "convert_conv_large_pad_to_smaller_kernel",
            on_by_default=True,
            takes=lambda graph, node: max(Convolution.of(graph, node).pads) > min(graph.in_shape(node)[2:]),
        ),
    ),
)
