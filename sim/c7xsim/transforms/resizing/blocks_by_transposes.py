"""DepthToSpace and SpaceToDepth are Transposes of six axes, which can be done four axes at a time."""

from c7xsim.transforms.axes import transposed_in_steps
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.depth import DEPTH_TO_SPACE_ORDERS, divided_channels
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_SPACE_TO_DEPTH_ORDER = [0, 3, 5, 1, 2, 4]


@at_each("DepthToSpace", "SpaceToDepth")
def _sites(patch: Patch) -> Site | None:
    block = patch.operation.attr("blocksize")
    if patch.node.op == "DepthToSpace":
        mode = patch.operation.attr("mode", "DCR")
        sides = divided_channels(patch.in_shape, block, mode)
        order = DEPTH_TO_SPACE_ORDERS[mode]
    else:
        batch, channels, height, width = patch.in_shape
        sides = (batch, channels, height // block, block, width // block, block)
        order = _SPACE_TO_DEPTH_ORDER
    return patch.site(transposed_in_steps(patch, patch.source, sides, order, patch.out_shape))


REWRITE = Rewrite(
    id="blocks-by-transposes",
    description="Replace each DepthToSpace or SpaceToDepth with Reshapes and Transposes",
    matches="A DepthToSpace, in either mode, or a SpaceToDepth, with any block.",
    ensures="Reshapes and Transposes of four axes.",
    keeps_result=True,
    cures=("depth-to-space-device", "depth-to-space-block", "field-depth-to-space-hang", "operator-too-new"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("convert_depth2space_to_reshp_tr_reshp", on_by_default=False, takes=is_a("DepthToSpace")),
        TiRule("convert_space2depth_to_reshp_tr_reshp", on_by_default=True, takes=is_a("SpaceToDepth")),
    ),
)
