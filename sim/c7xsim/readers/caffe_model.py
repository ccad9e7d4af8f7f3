"""Read Caffe deploy prototxts, in the `layer` and the older `layers` syntax. No weights are needed."""

import re
from collections import Counter

from c7xsim.base.errors import InputError
from c7xsim.graph.ir import Input, Model, Tensor, one_where_open
from c7xsim.graph.operators import outputs_of
from c7xsim.graph.shapes import Operation, ShapeError
from c7xsim.graph.topology import check_node_count, checked
from c7xsim.readers.caffe_layers import TRANSLATORS, CaffeLayer, kind_of
from c7xsim.readers.draft import Draft
from c7xsim.readers.prototxt import Message, parse_prototxt

_TRAINING_ONLY = ("accuracy", "silence", "softmaxwithloss", "softmaxloss", "euclideanloss", "detectionevaluate")
_USE_DEPLOY = "Use the deploy prototxt, not the training one."


def read_caffe(text: str, origin: str) -> Model:
    """Read a network from a prototxt's text. `origin` names it in messages."""
    check_node_count(len(re.findall(r"\blayers?\s{0,20}:?\s{0,20}[{<]", text)), origin)
    net = parse_prototxt(text, origin)
    deployed = [layer for layer in net.children("layer") + net.children("layers") if _is_deployed(layer)]
    inputs = _inputs(net, [layer for layer in deployed if kind_of(layer) == "input"])
    layers = [layer for layer in deployed if kind_of(layer) != "input"]
    draft = _CaffeDraft(inputs, layers)
    for layer in layers:
        draft.translate(layer)

    unread: dict[str, None] = {}
    for node in draft.nodes:
        for name in node.inputs:
            unread.pop(name, None)
        unread.update(dict.fromkeys(node.outputs))
    return checked(Model(origin, "caffe", tuple(draft.nodes), inputs, tuple(unread), draft.constants))


def _is_deployed(layer: Message) -> bool:
    phases = [rule.text("phase") for rule in layer.children("include")]
    excluded = any(rule.text("phase") == "TEST" for rule in layer.children("exclude"))
    return kind_of(layer) not in _TRAINING_ONLY and phases != ["TRAIN"] and not excluded


def _inputs(net: Message, input_layers: list[Message]) -> tuple[Input, ...]:
    """Read the network's inputs from `input_shape`, `input_dim` or Input layers."""
    names = net.texts("input")
    shapes = [block.integers("dim", 1) for block in net.children("input_shape")]
    flat = net.integers("input_dim", 1)
    for start in range(0, len(flat), 4):
        shapes.append(flat[start : start + 4])
    for layer in input_layers:
        given = [block.integers("dim", 1) for block in layer.child("input_param").children("shape")]
        if len(given) == 1:  # one shape serves every top
            given *= len(layer.texts("top"))
        names += layer.texts("top")
        shapes += given
    if not names or len(names) != len(shapes) or not all(shapes):
        raise InputError(f"{net.origin}: each input needs a name and a shape. {_USE_DEPLOY}")
    return tuple(Input(name, tuple(shape)) for name, shape in zip(names, shapes, strict=True))


class _CaffeDraft(Draft):
    """A draft that tracks each blob's shape, since the weights' shapes must be worked out from those."""

    def __init__(self, inputs: tuple[Input, ...], layers: list[Message]) -> None:
        super().__init__()
        self._tensors = {entry.name: Tensor(one_where_open(entry.shape)) for entry in inputs}
        self._current = {entry.name: entry.name for entry in inputs}
        # In-place layers write a blob again and again; the last version keeps the blob's name.
        self._writes_left: Counter[str] = Counter()
        for layer in layers:
            self._writes_left.update(layer.texts("top"))

    def translate(self, message: Message) -> None:
        name = message.text("name") or message.text("top")
        where = f"{message.place}: layer {name}"
        if not message.texts("bottom") or not message.texts("top"):
            raise InputError(f"{where} needs a bottom and a top. {_USE_DEPLOY}")
        for blob in message.texts("bottom"):
            if blob not in self._current:
                raise InputError(f"{where} reads {blob}, which no earlier layer produces.")
        bottoms = [self._current[blob] for blob in message.texts("bottom")]
        tops = [self._next_version(top) for top in message.texts("top")]
        self.translating(name, message.text("type"))
        try:
            self._add(CaffeLayer(message, bottoms, tops, [self._tensors[blob].shape for blob in bottoms]))
        except InputError:
            raise
        except ShapeError as error:
            raise InputError(f"{where}: {error}.") from None
        except (ValueError, LookupError, ArithmeticError, TypeError):
            raise InputError(f"{where}: its parameters do not suit its inputs.") from None

    def _add(self, layer: CaffeLayer) -> None:
        if layer.kind not in TRANSLATORS:
            kind = layer.message.text("type")
            raise ShapeError(f"c7xsim does not know the type {kind!r}, so its output's shape is unknown")
        first = len(self.nodes)
        TRANSLATORS[layer.kind](self, layer)
        for node in self.nodes[first:]:
            operands = [self.constants.get(name) or self._tensors.get(name) for name in node.inputs]
            self._tensors.update(zip(node.outputs, outputs_of(Operation(node, operands)), strict=False))

    def _next_version(self, blob: str) -> str:
        self._writes_left[blob] -= 1
        is_last = not self._writes_left[blob] and blob not in self._tensors
        self._current[blob] = blob if is_last else f"{blob}:{self._writes_left[blob]}"
        return self._current[blob]
