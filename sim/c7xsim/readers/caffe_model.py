"""Caffe deploy prototxts, in both syntaxes. No weights are needed."""

import re
from collections import Counter
from math import prod

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Input, Model, Shape, Tensor
from c7xsim.graph.operators import outputs_of
from c7xsim.graph.shapes import Operation, ShapeError
from c7xsim.graph.topology import check_node_count, checked
from c7xsim.readers.draft import Draft
from c7xsim.readers.heads import priors_per_cell
from c7xsim.readers.prototxt import Message, parse_prototxt

_PLAIN = {
    "sigmoid": "Sigmoid", "tanh": "Tanh", "elu": "Elu", "absval": "Abs", "exp": "Exp", "log": "Log", "bnll": "Softplus",
    "swish": "Swish", "mish": "Mish", "lrn": "LRN", "mvn": "MeanVarianceNormalization", "normalize": "LpNormalization",
    "dropout": "Identity", "threshold": "Sign", "relu6": "Clip", "clip": "Clip", "prelu": "PRelu",
    "batchnorm": "BatchNormalization", "bn": "BatchNormalization", "shufflechannel": "Shuffle",
}  # fmt: skip
_ELTWISE = {"PROD": "Mul", "SUM": "Add", "MAX": "Max", "0": "Mul", "1": "Add", "2": "Max"}
_TRAINING_ONLY = ("accuracy", "silence", "softmaxwithloss", "softmaxloss", "euclideanloss", "detectionevaluate")


def read_caffe(text: str, origin: str) -> Model:
    check_node_count(len(re.findall(r"\blayers?\s{0,20}:?\s{0,20}[{<]", text)), origin)
    net = parse_prototxt(text, origin)
    layers = [layer for layer in net.children("layer") + net.children("layers") if _is_deployed(layer)]
    inputs = _inputs(net, layers)
    translator = _Translator(inputs, layers)
    for layer in layers:
        if _kind(layer) != "input":
            translator.translate(layer)
    read = {name for node in translator.nodes for name in node.inputs}
    outputs = tuple(name for node in translator.nodes for name in node.outputs if name not in read)
    return checked(Model(origin, "caffe", tuple(translator.nodes), inputs, outputs, translator.constants))


def _kind(layer: Message) -> str:
    """INNER_PRODUCT and "InnerProduct" are one kind."""
    return layer.text("type").replace("_", "").lower()


def _is_deployed(layer: Message) -> bool:
    phases = [rule.text("phase") for rule in layer.children("include")]
    excluded = any(rule.text("phase") == "TEST" for rule in layer.children("exclude"))
    return _kind(layer) not in _TRAINING_ONLY and phases != ["TRAIN"] and not excluded


def _inputs(net: Message, layers: list[Message]) -> tuple[Input, ...]:
    names, flat = net.texts("input"), net.integers("input_dim", 1)
    shapes = [block.integers("dim", 1) for block in net.children("input_shape")]
    shapes += [flat[start : start + 4] for start in range(0, len(flat), 4)]
    for layer in layers:
        if _kind(layer) == "input":
            given = [block.integers("dim", 1) for block in layer.child("input_param").children("shape")]
            names += layer.texts("top")
            shapes += given * len(layer.texts("top")) if len(given) == 1 else given
    if not names or len(names) != len(shapes) or not all(shapes):
        raise InputError(
            f"{net.origin}: each input needs a name and a shape. Use the deploy prototxt, not the training one."
        )
    return tuple(Input(name, tuple(shape)) for name, shape in zip(names, shapes, strict=True))


def _pair(parameters: Message, name: str, stem: str, default: int, low: int = 1) -> list[int]:
    both = parameters.integers(name, low) or [default]
    return [parameters.integer(f"{stem}_h", both[0], low), parameters.integer(f"{stem}_w", both[-1], low)]


class _Translator(Draft):
    """A prototxt gives no weight shapes, so the shapes at its own input size are followed here."""

    def __init__(self, inputs: tuple[Input, ...], layers: list[Message]) -> None:
        super().__init__()
        self._tensors = {entry.name: Tensor(tuple(side or 1 for side in entry.shape)) for entry in inputs}
        self._current = {entry.name: entry.name for entry in inputs}
        # In-place layers write a blob again and again; the last version keeps the blob's name.
        self._writes_left = Counter(top for layer in layers if _kind(layer) != "input" for top in layer.texts("top"))

    def translate(self, layer: Message) -> None:
        name = layer.text("name") or layer.text("top")
        where = f"{layer.place}: layer {name}"
        if not layer.texts("bottom") or not layer.texts("top"):
            raise InputError(f"{where} needs a bottom and a top. Use the deploy prototxt, not the training one.")
        for blob in layer.texts("bottom"):
            if blob not in self._current:
                raise InputError(f"{where} reads {blob}, which no earlier layer produces.")
        bottoms = [self._current[blob] for blob in layer.texts("bottom")]
        self.translating(name, layer.text("type"))
        first = len(self.nodes)
        try:
            self._add_layer(layer, bottoms, [self._next_version(top) for top in layer.texts("top")])
            for node in self.nodes[first:]:
                operation = Operation(node, [self.constants.get(x) or self._tensors.get(x) for x in node.inputs])
                self._tensors.update(zip(node.outputs, outputs_of(operation), strict=False))
        except InputError:
            raise
        except ShapeError as error:
            raise InputError(f"{where}: {error}.") from None
        except (ValueError, LookupError, ArithmeticError, TypeError):
            raise InputError(f"{where}: its parameters do not suit its inputs.") from None

    def _next_version(self, blob: str) -> str:
        self._writes_left[blob] -= 1
        last = not self._writes_left[blob] and blob not in self._tensors
        self._current[blob] = blob if last else f"{blob}:{self._writes_left[blob]}"
        return self._current[blob]

    def _add_layer(self, layer: Message, bottoms: list[str], tops: list[str]) -> None:
        kind, shape = _kind(layer), self._tensors[bottoms[0]].shape
        match kind:
            case "convolution" | "convolutiondepthwise" | "depthwiseconvolution" | "deconvolution":
                self._convolution(layer, bottoms, tops, shape[1])
            case "pooling":
                self._pooling(layer.child("pooling_param"), bottoms, tops)
            case "innerproduct":
                parameters = layer.child("inner_product_param")
                axis = parameters.integer("axis", 1)
                flat = self.add("Flatten", bottoms, axis=axis) if len(shape) != 2 else bottoms[0]
                weights = self.weights(parameters.integer("num_output", 0, 1), prod(shape[axis:]))
                self.add("Gemm", [flat, weights], tops, transB=1)
            case "relu":
                self.add(
                    "LeakyRelu" if any(layer.child("relu_param").numbers("negative_slope")) else "Relu", bottoms, tops
                )
            case "scale" | "bias" if len(bottoms) == 1:
                self.add("BatchNormalization", bottoms, tops)
            case "scale" | "bias":
                spare = range(len(self._tensors[bottoms[1]].shape), len(shape))
                other = self.add("Unsqueeze", bottoms[1:], axes=list(spare)) if spare else bottoms[1]
                self.add("Mul" if kind == "scale" else "Add", [bottoms[0], other], tops)
            case "axpy":
                self.add("Add", [self.add("Mul", bottoms[1::-1]), bottoms[2]], tops)
            case "power":
                linear = layer.child("power_param").numbers("power") in ([], [1])
                self.add("BatchNormalization" if linear else "Pow", bottoms, tops)
            case "eltwise":
                operation = layer.child("eltwise_param").text("operation", "SUM").upper()
                self.add(_ELTWISE[operation], bottoms, tops)
            case "softmax":
                self.add("Softmax", bottoms, tops, axis=layer.child("softmax_param").integer("axis", 1))
            case "argmax":
                self.add("ArgMax", bottoms, tops, axis=layer.child("argmax_param").integer("axis", 1), to="float32")
            case "split":
                for top in tops:
                    self.add("Identity", bottoms, [top])
            case "priorbox":
                self.add("PriorBox", bottoms[:1], tops, priors=priors_per_cell(layer.child("prior_box_param")))
            case "detectionoutput":
                parameters = layer.child("detection_output_param")
                kept = max(0, parameters.integer("keep_top_k", -1)) or shape[1] // 4
                self.add("Detection", bottoms, tops, results=[((1, kept, 7), "float32")], through_reshapes=True)
            case _ if kind in _PLAIN:
                self.add(_PLAIN[kind], bottoms[:1], tops)
            case _:
                self._rearrangement(layer, bottoms, tops, shape)

    def _convolution(self, layer: Message, bottoms: list[str], tops: list[str], channels: int) -> None:
        parameters, kind = layer.child("convolution_param"), _kind(layer)
        outputs, kernel = parameters.integer("num_output", 0, 1), _pair(parameters, "kernel_size", "kernel", 0)
        if not outputs or not all(kernel):
            raise ShapeError("it needs num_output and kernel_size")
        groups = channels if "depthwise" in kind else parameters.integer("group", 1, 1)
        transposed = kind == "deconvolution"
        leading = (channels, outputs // groups) if transposed else (outputs, channels // groups)
        self.add(
            "ConvTranspose" if transposed else "Conv",
            [bottoms[0], self.weights(*leading, *kernel)],
            tops,
            group=groups,
            strides=_pair(parameters, "stride", "stride", 1),
            pads=_pair(parameters, "pad", "pad", 0, low=0) * 2,
            dilations=_pair(parameters, "dilation", "dilation", 1),
        )

    def _pooling(self, parameters: Message, bottoms: list[str], tops: list[str]) -> None:
        op = "AveragePool" if parameters.text("pool").upper() in ("AVE", "1") else "MaxPool"
        if parameters.flag("global_pooling", False):
            self.add(f"Global{op}", bottoms, tops)
            return
        self.add(
            op,
            bottoms,
            tops,
            kernel_shape=_pair(parameters, "kernel_size", "kernel", 0),
            strides=_pair(parameters, "stride", "stride", 1),
            pads=_pair(parameters, "pad", "pad", 0, low=0) * 2,
            ceil_mode=parameters.flag("ceil_mode", True) and parameters.text("round_mode").upper() != "FLOOR",
        )

    def _rearrangement(self, layer: Message, bottoms: list[str], tops: list[str], shape: Shape) -> None:
        kind = _kind(layer)
        parameters = layer.child(f"{kind}_param")
        axis = parameters.integer("axis", parameters.integer(f"{kind}_dim", 2 if kind == "crop" else 1))
        match kind:
            case "concat" | "crop":
                self.add(kind.title(), bottoms, tops, axis=axis)
            case "slice":
                points = parameters.integers("slice_point", 1)
                lengths = [end - start for start, end in zip([0, *points], [*points, shape[axis]], strict=True)]
                self.add("Split", bottoms, tops, axis=axis, **({"split": lengths} if points else {}))
            case "permute":
                order = parameters.integers("order")
                self.add("Transpose", bottoms, tops, perm=order + [a for a in range(len(shape)) if a not in order])
            case "flatten":
                rest = shape[parameters.integer("end_axis", -1) % len(shape) + 1 :]
                self.add("Reshape", bottoms, tops, shape=[0] * (axis % len(shape)) + [-1, *rest])
            case "reshape":
                start, span = parameters.integer("axis", 0), parameters.integer("num_axes", -1)
                start += len(shape) + 1 if start < 0 else 0
                rest = shape[start + span :] if span >= 0 else ()
                self.add(
                    "Reshape", bottoms, tops, shape=[0] * start + [*parameters.child("shape").integers("dim"), *rest]
                )
            case "tile":
                repeats = [
                    parameters.integer("tiles", 1, 1) if a == axis % len(shape) else 1 for a in range(len(shape))
                ]
                self.add("Tile", bottoms, tops, repeats=repeats)
            case "reduction":
                self.add(
                    "ReduceSum", bottoms, tops, axes=list(range(parameters.integer("axis", 0), len(shape))), keepdims=0
                )
            case "reorg":
                self.add("SpaceToDepth", bottoms, tops, blocksize=parameters.integer("stride", 2, 1))
            case "upsample" | "interp":
                self._resize(parameters, bottoms[0], tops, shape, "nearest" if kind == "upsample" else "linear")
            case _:
                raise ShapeError(f"c7xsim does not know the type {layer.text('type')!r}, and so not its output's shape")

    def _resize(self, parameters: Message, bottom: str, tops: list[str], shape: Shape, mode: str) -> None:
        sampling = {"mode": mode, "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        if mode == "nearest":
            scale = (parameters.numbers("scale") or parameters.numbers("stride") or [2])[-1]
            self.add("Resize", [bottom], tops, scales=[1, 1, scale, scale], **sampling)
            return
        zoom, shrink = parameters.integer("zoom_factor", 1, 1), parameters.integer("shrink_factor", 1, 1)
        height, width = ((side - 1) // shrink * zoom + 1 for side in shape[2:])
        plane = [parameters.integer("height", height, 1), parameters.integer("width", width, 1)]
        self.add("Resize", [bottom], tops, sizes=[*shape[:2], *plane], **sampling)
