"""Translate each type of Caffe layer to ONNX's operators."""

from collections.abc import Callable
from itertools import pairwise
from math import prod
from typing import Any

from msgspec import Struct

from c7xsim.graph.ir import Shape
from c7xsim.graph.shapes import ShapeError
from c7xsim.readers.draft import Draft
from c7xsim.readers.heads import priors_per_cell
from c7xsim.readers.prototxt import Message

_PLAIN = {
    "sigmoid": "Sigmoid", "tanh": "Tanh", "elu": "Elu", "absval": "Abs", "exp": "Exp", "log": "Log", "bnll": "Softplus",
    "swish": "Swish", "mish": "Mish", "lrn": "LRN", "mvn": "MeanVarianceNormalization", "normalize": "LpNormalization",
    "dropout": "Identity", "threshold": "Sign", "relu6": "Clip", "clip": "Clip", "prelu": "PRelu",
    "batchnorm": "BatchNormalization", "bn": "BatchNormalization", "shufflechannel": "Shuffle",
}  # fmt: skip
_ELTWISE = {"PROD": "Mul", "SUM": "Add", "MAX": "Max", "0": "Mul", "1": "Add", "2": "Max"}
_CONVOLUTIONS = ("convolution", "convolutiondepthwise", "depthwiseconvolution", "deconvolution")
_DETECTION_RECORD = 7  # image, label, score and four corners
_SAMPLING = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
_KEEP = 0  # as a side of a Reshape's target


def kind_of(message: Message) -> str:
    """Return the layer's type in one spelling, so that INNER_PRODUCT and "InnerProduct" are equal."""
    return message.text("type").replace("_", "").lower()


class CaffeLayer(Struct, frozen=True):
    """One layer of the prototxt, with the names that its blobs have in the model."""

    message: Message
    bottoms: list[str]  # Caffe's word for inputs
    tops: list[str]
    shapes: list[Shape]  # of the bottoms

    @property
    def kind(self) -> str:
        return kind_of(self.message)

    @property
    def shape(self) -> Shape:
        """The shape of the layer's first input."""
        return self.shapes[0]

    def parameters(self, name: str = "") -> Message:
        """Return the layer's block `NAME_param`. The name defaults to the layer's type."""
        return self.message.child(f"{name or self.kind}_param")


Translator = Callable[[Draft, CaffeLayer], None]  # adds the nodes that stand for a layer


def _plain(draft: Draft, layer: CaffeLayer) -> None:
    draft.add(_PLAIN[layer.kind], layer.bottoms[:1], layer.tops)


def _pair(parameters: Message, name: str, default: int, low: int = 1) -> list[int]:
    """Read a height and a width from one value, from two, or from fields such as `kernel_h`."""
    both = parameters.integers(name, low) or [default]
    stem = name.removesuffix("_size")
    return [parameters.integer(f"{stem}_h", both[0], low), parameters.integer(f"{stem}_w", both[-1], low)]


def _window(parameters: Message) -> dict[str, Any]:
    return {"strides": _pair(parameters, "stride", 1), "pads": _pair(parameters, "pad", 0, low=0) * 2}


def _convolution(draft: Draft, layer: CaffeLayer) -> None:
    parameters = layer.parameters("convolution")
    channels = layer.shape[1]
    outputs = parameters.integer("num_output", 0, 1)
    kernel = _pair(parameters, "kernel_size", 0)
    if not outputs or not all(kernel):
        raise ShapeError("it needs num_output and kernel_size")
    groups = channels if "depthwise" in layer.kind else parameters.integer("group", 1, 1)
    if layer.kind == "deconvolution":
        op = "ConvTranspose"
        weights = draft.weights(channels, outputs // groups, *kernel)
    else:
        op = "Conv"
        weights = draft.weights(outputs, channels // groups, *kernel)
    dilations = _pair(parameters, "dilation", 1)
    draft.add(op, [layer.bottoms[0], weights], layer.tops, group=groups, dilations=dilations, **_window(parameters))


def _pooling(draft: Draft, layer: CaffeLayer) -> None:
    parameters = layer.parameters()
    op = "AveragePool" if parameters.text("pool").upper() in ("AVE", "1") else "MaxPool"
    if parameters.flag("global_pooling", False):
        draft.add(f"Global{op}", layer.bottoms, layer.tops)
        return
    kernel = _pair(parameters, "kernel_size", 0)
    rounds_up = parameters.flag("ceil_mode", True) and parameters.text("round_mode").upper() != "FLOOR"
    draft.add(op, layer.bottoms, layer.tops, kernel_shape=kernel, ceil_mode=rounds_up, **_window(parameters))


def _inner_product(draft: Draft, layer: CaffeLayer) -> None:
    parameters = layer.parameters("inner_product")
    axis = parameters.integer("axis", 1)
    flat = layer.bottoms[0]
    if len(layer.shape) != 2:
        flat = draft.add("Flatten", layer.bottoms, axis=axis)
    weights = draft.weights(parameters.integer("num_output", 0, 1), prod(layer.shape[axis:]))
    draft.add("Gemm", [flat, weights], layer.tops, transB=1)


def _relu(draft: Draft, layer: CaffeLayer) -> None:
    is_leaky = any(layer.parameters().numbers("negative_slope"))
    draft.add("LeakyRelu" if is_leaky else "Relu", layer.bottoms, layer.tops)


def _scale_or_bias(draft: Draft, layer: CaffeLayer) -> None:
    """Translate Scale or Bias, by learnt constants or by a second input that matches the first's leading axes."""
    if len(layer.bottoms) == 1:
        draft.add("BatchNormalization", layer.bottoms, layer.tops)
        return
    other = layer.bottoms[1]
    lacking = list(range(len(layer.shapes[1]), len(layer.shape)))
    if lacking:
        other = draft.add("Unsqueeze", layer.bottoms[1:], axes=lacking)
    draft.add("Mul" if layer.kind == "scale" else "Add", [layer.bottoms[0], other], layer.tops)


def _axpy(draft: Draft, layer: CaffeLayer) -> None:
    factor, x, y = layer.bottoms
    draft.add("Add", [draft.add("Mul", [x, factor]), y], layer.tops)


def _power(draft: Draft, layer: CaffeLayer) -> None:
    is_linear = layer.parameters().number("power") in (None, 1)
    draft.add("BatchNormalization" if is_linear else "Pow", layer.bottoms, layer.tops)


def _eltwise(draft: Draft, layer: CaffeLayer) -> None:
    draft.add(_ELTWISE[layer.parameters().text("operation", "SUM").upper()], layer.bottoms, layer.tops)


def _softmax(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("Softmax", layer.bottoms, layer.tops, axis=layer.parameters().integer("axis", 1))


def _argmax(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("ArgMax", layer.bottoms, layer.tops, axis=layer.parameters().integer("axis", 1), to="float32")


def _reduction(draft: Draft, layer: CaffeLayer) -> None:
    axes = list(range(layer.parameters().integer("axis", 0), len(layer.shape)))
    draft.add("ReduceSum", layer.bottoms, layer.tops, axes=axes, keepdims=0)


def _prior_box(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("PriorBox", layer.bottoms[:1], layer.tops, priors=priors_per_cell(layer.parameters("prior_box")))


def _detection_output(draft: Draft, layer: CaffeLayer) -> None:
    """Translate DetectionOutput, whose inputs are boxes, scores and priors. A limit of -1 means no limit."""
    parameters = layer.parameters("detection_output")
    kept = parameters.integer("keep_top_k", -1)
    if kept <= 0:
        kept = layer.shape[1] // 4
    threshold = parameters.number("confidence_threshold")
    top_k = parameters.child("nms_param").integer("top_k", -1)
    attrs = draft.detection_attrs(layer.bottoms[1], kept, threshold, top_k)
    attrs["results"] = [((1, kept, _DETECTION_RECORD), "float32")]
    draft.add("Detection", layer.bottoms, layer.tops, **attrs)


def _axis(layer: CaffeLayer, default: int = 1) -> int:
    """Return the layer's `axis`, which old prototxts call `concat_dim` or `slice_dim`."""
    parameters = layer.parameters()
    return parameters.integer("axis", parameters.integer(f"{layer.kind}_dim", default))


def _split(draft: Draft, layer: CaffeLayer) -> None:
    for top in layer.tops:
        draft.add("Identity", layer.bottoms, [top])


def _concat(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("Concat", layer.bottoms, layer.tops, axis=_axis(layer))


def _crop(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("Crop", layer.bottoms, layer.tops, axis=_axis(layer, default=2))


def _slice(draft: Draft, layer: CaffeLayer) -> None:
    axis = _axis(layer)
    lengths = None
    if points := layer.parameters().integers("slice_point", 1):
        lengths = [end - start for start, end in pairwise([0, *points, layer.shape[axis]])]
    draft.add("Split", layer.bottoms, layer.tops, axis=axis, split=lengths)


def _permute(draft: Draft, layer: CaffeLayer) -> None:
    order = layer.parameters().integers("order")
    others = [axis for axis in range(len(layer.shape)) if axis not in order]
    draft.add("Transpose", layer.bottoms, layer.tops, perm=order + others)


def _flatten(draft: Draft, layer: CaffeLayer) -> None:
    rank = len(layer.shape)
    first = _axis(layer) % rank
    last = layer.parameters().integer("end_axis", -1) % rank
    draft.add("Reshape", layer.bottoms, layer.tops, shape=[_KEEP] * first + [-1, *layer.shape[last + 1 :]])


def _reshape(draft: Draft, layer: CaffeLayer) -> None:
    """Translate Reshape, which replaces `num_axes` axes from `axis` on, or all of them if that is -1."""
    parameters = layer.parameters()
    first = parameters.integer("axis", 0)
    if first < 0:
        first += len(layer.shape) + 1
    count = parameters.integer("num_axes", -1)
    rest = layer.shape[first + count :] if count >= 0 else ()
    target = [_KEEP] * first + [*parameters.child("shape").integers("dim"), *rest]
    draft.add("Reshape", layer.bottoms, layer.tops, shape=target)


def _tile(draft: Draft, layer: CaffeLayer) -> None:
    repeats = [1] * len(layer.shape)
    repeats[_axis(layer)] = layer.parameters().integer("tiles", 1, 1)
    draft.add("Tile", layer.bottoms, layer.tops, repeats=repeats)


def _reorg(draft: Draft, layer: CaffeLayer) -> None:
    draft.add("SpaceToDepth", layer.bottoms, layer.tops, blocksize=layer.parameters().integer("stride", 2, 1))


def _upsample(draft: Draft, layer: CaffeLayer) -> None:
    parameters = layer.parameters()
    scale = (parameters.numbers("scale") or parameters.numbers("stride") or [2])[-1]
    draft.add("Resize", layer.bottoms[:1], layer.tops, scales=[1, 1, scale, scale], mode="nearest", **_SAMPLING)


def _interp(draft: Draft, layer: CaffeLayer) -> None:
    parameters = layer.parameters()
    zoom = parameters.integer("zoom_factor", 1, 1)
    shrink = parameters.integer("shrink_factor", 1, 1)
    sizes = list(layer.shape[:2])
    for name, side in zip(("height", "width"), layer.shape[2:], strict=True):
        sizes.append(parameters.integer(name, (side - 1) // shrink * zoom + 1, 1))
    draft.add("Resize", layer.bottoms[:1], layer.tops, sizes=sizes, mode="linear", **_SAMPLING)


TRANSLATORS: dict[str, Translator] = {
    **dict.fromkeys(_PLAIN, _plain),
    **dict.fromkeys(_CONVOLUTIONS, _convolution),
    "pooling": _pooling,
    "innerproduct": _inner_product,
    "relu": _relu,
    "scale": _scale_or_bias,
    "bias": _scale_or_bias,
    "axpy": _axpy,
    "power": _power,
    "eltwise": _eltwise,
    "softmax": _softmax,
    "argmax": _argmax,
    "reduction": _reduction,
    "priorbox": _prior_box,
    "detectionoutput": _detection_output,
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
