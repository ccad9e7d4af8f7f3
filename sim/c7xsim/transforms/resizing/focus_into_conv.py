"""A convolution of blocks that were moved into channels is a larger, strided one of the picture itself."""

from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import LARGEST_LISTED_KERNEL, Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.blocks import space_to_depth_at, spread_weights
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    after = Convolution.of(patch.graph, patch.node)
    producer = patch.graph.producers.get(patch.source)
    move = space_to_depth_at(patch.graph, producer) if producer else None
    if move is None or after.groups > 1 or after.strides != (1, 1) or max(after.dilations) > 1:
        return None
    block = move.block
    kernel = tuple(side * block for side in after.kernel)
    if after.kernel != (1, 1) and (block > 2 or max(kernel) > LARGEST_LISTED_KERNEL):
        return None

    patch.cover(*move.nodes)
    channels = patch.shape(move.source)[1]
    shape = (after.out_channels, channels, *kernel)
    settings = {"places": move.places, "block": block, "channels": channels}
    weights = derived(shape, "float32", spread_weights, after.weights, **settings)
    merged = Convolution(weights, after.bias, (block, block), pads=tuple(pad * block for pad in after.pads))
    if block == 2:
        merged = merged.grown_to(tuple(side | 1 for side in kernel))
    return patch.site(merged.add_to(patch, move.source))


REWRITE = Rewrite(
    id="focus-into-conv",
    description="Fold each Focus stem or SpaceToDepth into the convolution after it",
    matches="A Focus stem, SpaceToDepth or pixel unshuffle, then a convolution at stride 1: up to 3x3 for blocks of "
    "2, else 1x1.",
    ensures="One strided convolution: 7x7 at stride 2 for YOLO's stem.",
    keeps_result=True,
    cures=("slice-step", "slice-axis", "operator-too-new", "tensor-rank", "transpose-axes", "transpose-pattern"),
    may_be_faster=True,
    sites=_sites,
)
