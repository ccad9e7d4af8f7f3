"""These rewrites fold a selection of channels or pixels into the next convolution, or into an identity one."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Shape
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import LARGEST_SUPPORTED_KERNEL, Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Finder, Rewrite, Site, TiRule, is_a
from c7xsim.transforms.selections import ZEROS, Origin, Selection, block_selection, channel_selection

_CHANNEL_FINDINGS = (
    "field-high-resolution",
    "slice-step",
    "slice-bounds",
    "gather-rows",
    "pad-mode",
    "operator-too-new",
)
_BLOCK_FINDINGS = ("slice-step", "slice-axis", "operator-too-new", "tensor-rank", "transpose-axes", "transpose-pattern")
Recogniser = Callable[[Graph, str], Selection | None]


def _into_next_conv(recognise: Recogniser, can_fold: Callable[[Convolution, int], bool]) -> Finder:
    """Return a finder that folds a selection into the convolution that reads it, if `can_fold(convolution, block)`."""

    @at_each("Conv")
    def find(patch: Patch) -> Site | None:
        convolution = Convolution.of(patch.graph, patch.node)
        selection = recognise(patch.graph, patch.source)
        if selection is None or not can_fold(convolution, selection.block):
            return None
        return patch.site(_folded(patch, selection, convolution.regrouped(1)))

    return find


def _as_own_conv(recognise: Recogniser, *last_ops: str) -> Finder:
    """Return a finder that folds a selection, which ends in one of these operators, into an identity convolution."""

    @at_each(*last_ops)
    def find(patch: Patch) -> Site | None:
        results = {}
        for name in patch.node.outputs:
            selection = recognise(patch.graph, name)
            if selection is None:
                return None
            results[name] = _folded(patch, selection, Convolution.identity(len(selection.origins)))
        return patch.site_of(results)

    return find


def _folded(patch: Patch, selection: Selection, convolution: Convolution) -> str:
    """Add one convolution of the selection's input, which does the work of the selection and of `convolution`."""
    patch.absorb(*selection.nodes)
    block = selection.block
    kernel = tuple(side * block for side in convolution.kernel)
    shape = (convolution.out_channels, patch.shape(selection.source)[1], *kernel)
    weights = derived(
        shape, "float32", _spread, convolution.weights, origins=selection.origins, block=block, shape=shape
    )
    strides = tuple(stride * block for stride in convolution.strides)
    folded = replace(convolution, weights=weights, strides=strides, pads=tuple(pad * block for pad in convolution.pads))
    if block == 2:  # early releases take only odd kernels at stride 2
        folded = folded.zero_padded_to(tuple(side | 1 for side in kernel))
    return folded.add_to(patch, selection.source)


def _spread(weights: Array, origins: list[Origin], block: int, shape: Shape) -> Array:
    """Turn weights over the selected channels into weights over the channels and pixels that those came from."""
    spread = np.zeros(shape, weights.dtype)
    for index, origin in enumerate(origins):
        if origin.channel != ZEROS:
            spread[:, origin.channel, origin.row :: block, origin.column :: block] += weights[:, index]
    return spread


def _stays_supported(convolution: Convolution, block: int) -> bool:
    """Tell whether TIDL supports the convolution once its kernel and stride are `block` times as large."""
    if convolution.groups > 1 or convolution.strides != (1, 1) or max(convolution.dilations) > 1:
        return False
    return convolution.kernel == (1, 1) or (block <= 2 and max(convolution.kernel) * block <= LARGEST_SUPPORTED_KERNEL)


REWRITES = (
    Rewrite(
        id="focus-into-conv",
        description="Fold each Focus stem or SpaceToDepth into the convolution after it",
        matches="A Focus stem, SpaceToDepth or pixel unshuffle, then a convolution at stride 1: up to 3x3 for blocks "
        "of 2, else 1x1.",
        ensures="One strided convolution: 7x7 at stride 2 for YOLO's stem.",
        cures=_BLOCK_FINDINGS,
        may_be_faster=True,
        sites=_into_next_conv(block_selection, _stays_supported),
        tried_after="pixel-shuffle-operator",
    ),
    Rewrite(
        id="space-to-depth-as-conv",
        description="Replace each Focus stem or SpaceToDepth with a convolution of fixed weights",
        matches="Strided Slices joined along the channels, a SpaceToDepth, or a pixel unshuffle by Reshape and "
        "Transpose.",
        ensures="One convolution whose stride is the block: 3x3 for blocks of 2. It needs none of the file's weights.",
        cures=_BLOCK_FINDINGS,
        may_be_faster=True,
        sites=_as_own_conv(block_selection, "SpaceToDepth", "Concat", "Reshape"),
        tried_after="focus-into-conv",
    ),
    Rewrite(
        id="channel-pick-into-conv",
        description="Fold each channel shuffle or selection of channels into the convolution after it",
        matches="A channel shuffle, or a Slice, Split, Gather or Pad of channels, read by a convolution that is not "
        "depthwise.",
        ensures="A convolution without groups that reads the original channels.",
        cures=_CHANNEL_FINDINGS,
        may_be_faster=True,
        sites=_into_next_conv(channel_selection, lambda convolution, _: not convolution.is_depthwise),
    ),
    Rewrite(
        id="channel-pick-as-conv",
        description="Replace each channel shuffle or selection of channels with a 1x1 convolution",
        matches="A channel shuffle, or a Slice, Split, Gather or Pad of channels, such as one that turns RGB into BGR.",
        ensures="A 1x1 convolution with fixed weights. It needs none of the file's weights.",
        cures=_CHANNEL_FINDINGS,
        sites=_as_own_conv(channel_selection, "Reshape", "Slice", "Split", "Gather", "Pad"),
        ti_rules=(TiRule("convert_pad_above_height_axis_to_height_axis", on_by_default=True, applies_to=is_a("Pad")),),
    ),
)
