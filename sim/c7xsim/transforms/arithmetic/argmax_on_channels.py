"""TIDL's ArgMax runs along the channels and keeps that axis."""

from c7xsim.transforms.axes import CHANNELS, on_channels
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a


@at_each("ArgMax", "ArgMin")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    is_on_channels = (len(patch.in_shape), operation.axis(0)) == (4, CHANNELS)
    if is_on_channels and patch.node.op == "ArgMax" and operation.attr("keepdims", 1):
        return None
    scores = patch.source if is_on_channels else on_channels(patch, patch.source, operation.axis(0))
    if patch.node.op == "ArgMin":
        scores = patch.add("Mul", scores, -1)
    winners = patch.add("ArgMax", scores, **{**patch.node.attrs, "axis": CHANNELS, "keepdims": 1})
    return patch.site(patch.reshape(winners, patch.out_shape))


REWRITE = Rewrite(
    id="argmax-on-channels",
    description="Run each ArgMax or ArgMin as an ArgMax along the channels, with keepdims",
    matches="An ArgMax along another axis or without keepdims, or an ArgMin.",
    ensures="An ArgMax along the channels of four axes with keepdims 1, then a Reshape.",
    keeps_result=True,
    cures=("argmax-axis", "argmax-keepdims", "operator-too-new", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("change_argmax_keepdims_to_1", on_by_default=True, takes=is_a("ArgMax")),),
)
