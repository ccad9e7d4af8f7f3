"""Caffe's layers that rearrange or resample."""

from itertools import pairwise

from c7xsim.readers.caffe_layer import Layer, Translator
from c7xsim.readers.draft import Draft

_SAMPLING = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
_KEEP = 0  # as a side of a Reshape's target


def _axis(layer: Layer, default: int = 1) -> int:
    """Old prototxts call it `concat_dim` or `slice_dim`."""
    parameters = layer.parameters()
    return parameters.integer("axis", parameters.integer(f"{layer.kind}_dim", default))


def _split(draft: Draft, layer: Layer) -> None:
    for top in layer.tops:
        draft.add("Identity", layer.bottoms, [top])


def _concat(draft: Draft, layer: Layer) -> None:
    draft.add("Concat", layer.bottoms, layer.tops, axis=_axis(layer))


def _crop(draft: Draft, layer: Layer) -> None:
    draft.add("Crop", layer.bottoms, layer.tops, axis=_axis(layer, default=2))


def _slice(draft: Draft, layer: Layer) -> None:
    axis = _axis(layer)
    lengths = None
    if points := layer.parameters().integers("slice_point", 1):
        lengths = [end - start for start, end in pairwise([0, *points, layer.shape[axis]])]
    draft.add("Split", layer.bottoms, layer.tops, axis=axis, split=lengths)


def _permute(draft: Draft, layer: Layer) -> None:
    order = layer.parameters().integers("order")
    others = [axis for axis in range(len(layer.shape)) if axis not in order]
    draft.add("Transpose", layer.bottoms, layer.tops, perm=order + others)


def _flatten(draft: Draft, layer: Layer) -> None:
    rank = len(layer.shape)
    first = _axis(layer) % rank
    last = layer.parameters().integer("end_axis", -1) % rank
    draft.add("Reshape", layer.bottoms, layer.tops, shape=[_KEEP] * first + [-1, *layer.shape[last + 1 :]])


def _reshape(draft: Draft, layer: Layer) -> None:
    """It replaces `num_axes` axes from `axis` on; -1 stands for all."""
    parameters = layer.parameters()
    first = parameters.integer("axis", 0)
    if first < 0:
        first += len(layer.shape) + 1
    count = parameters.integer("num_axes", -1)
    rest = layer.shape[first + count :] if count >= 0 else ()
    target = [_KEEP] * first + [*parameters.child("shape").integers("dim"), *rest]
    draft.add("Reshape", layer.bottoms, layer.tops, shape=target)


def _tile(draft: Draft, layer: Layer) -> None:
    repeats = [1] * len(layer.shape)
    repeats[_axis(layer)] = layer.parameters().integer("tiles", 1, 1)
    draft.add("Tile", layer.bottoms, layer.tops, repeats=repeats)


def _reorg(draft: Draft, layer: Layer) -> None:
    draft.add("SpaceToDepth", layer.bottoms, layer.tops, blocksize=layer.parameters().integer("stride", 2, 1))


def _upsample(draft: Draft, layer: Layer) -> None:
    parameters = layer.parameters()
    scale = (parameters.numbers("scale") or parameters.numbers("stride") or [2])[-1]
    draft.add("Resize", layer.bottoms[:1], layer.tops, scales=[1, 1, scale, scale], mode="nearest", **_SAMPLING)


def _interp(draft: Draft, layer: Layer) -> None:
    parameters = layer.parameters()
    zoom = parameters.integer("zoom_factor", 1, 1)
    shrink = parameters.integer("shrink_factor", 1, 1)
    sizes = list(layer.shape[:2])
    for name, side in zip(("height", "width"), layer.shape[2:], strict=True):
        sizes.append(parameters.integer(name, (side - 1) // shrink * zoom + 1, 1))
    draft.add("Resize", layer.bottoms[:1], layer.tops, sizes=sizes, mode="linear", **_SAMPLING)


TRANSLATORS: dict[str, Translator] = {
    "split": _split,
    "concat": _concat,
    "crop": _crop,
    "slice": _slice,
    "permute": _permute,
    "flatten": _flatten,
    "reshape": _reshape,
    "tile": _tile,
    "reorg": _reorg,
    "upsample": _upsample,
    "interp": _interp,
}
