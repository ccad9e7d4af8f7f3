"""What TIDL's detection layer does, in ONNX, so that the written model has the same output on a PC as on the board.

TI's compiler replaces all of these nodes. Only operators that are spelt alike from opset 10 on are used.
"""

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from c7xsim.fixing.heads.detectors import BINS, BOX_AND_OBJECTNESS, Detector
from c7xsim.fixing.heads.prototxt import CONFIDENCE_THRESHOLD, OUTPUT, most_boxes, nms_threshold
from c7xsim.graph.ir import Array

_NO_BOX = [0.0, 0.0, 0.0, 0.0, 0.0, -1.0]


class _Appender:
    """Each method adds to the graph and returns the name of the new tensor."""

    def __init__(self, graph: onnx.GraphProto) -> None:
        self._graph = graph

    def constant(self, values: ArrayLike) -> str:
        array = np.asarray(values)
        name = f"{OUTPUT}/constant_{len(self._graph.initializer)}"
        typed = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._graph.initializer.append(numpy_helper.from_array(typed, name))
        return name

    def op(self, op: str, *inputs: str, **attributes: object) -> str:
        name = f"{OUTPUT}/{op}_{len(self._graph.node)}"
        outputs = [f"{name}_values", name] if op == "TopK" else [name]
        self._graph.node.append(helper.make_node(op, inputs, outputs, name, **attributes))  # type: ignore[arg-type]
        return name

    def reshaped(self, x: str, *shape: int) -> str:
        return self.op("Reshape", x, self.constant(shape))

    def columns(self, rows: str, indices: ArrayLike) -> str:
        return self.op("Gather", rows, self.constant(indices), axis=1)

    def times(self, x: str, factor: ArrayLike) -> str:
        return self.op("Mul", x, self.constant(factor))

    def plus(self, x: str, offset: ArrayLike) -> str:
        return self.op("Add", x, self.constant(offset))


def append_detection(proto: onnx.ModelProto, detector: Detector) -> None:
    """Make a model that ends at its heads give one output, a row for each box: x1, y1, x2, y2, score, class."""
    net = _Appender(proto.graph)
    decode = _from_distances if detector.family == "YOLOv8" else _from_centres
    corners, scores = decode(net, detector)
    boxes = _suppressed(net, corners, scores, detector)
    proto.graph.node.append(helper.make_node("Identity", [boxes], [OUTPUT], f"{OUTPUT}/output"))
    proto.graph.value_info.extend(proto.graph.output)
    del proto.graph.output[:]
    proto.graph.output.append(
        helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, [1, most_boxes(detector), 6])
    )


def _rows(net: _Appender, tensors: list[str], anchors: int, channels: int) -> str:
    """Lay the heads out with one row for each anchor of each cell, level after level."""
    levels = []
    for name in tensors:
        by_cell = net.op("Transpose", net.reshaped(name, anchors, channels, -1), perm=[0, 2, 1])
        levels.append(net.reshaped(by_cell, -1, channels))
    return net.op("Concat", *levels, axis=0)


def _grid(detector: Detector) -> dict[str, Array]:
    """Return each row's cell (x and y), its stride, and its anchor's width and height."""
    cells, strides, anchors = [], [], []
    for level in detector.levels:
        y, x = np.indices(level.plane, np.float32).reshape(2, -1)
        for anchor in level.anchors or [(level.stride, level.stride)]:
            cells.append(np.stack([x, y], axis=1))
            strides.append(np.full((x.size, 1), level.stride))
            anchors.append(np.tile(anchor, (x.size, 1)))
    return {"cells": np.concatenate(cells), "strides": np.concatenate(strides), "anchors": np.concatenate(anchors)}


def _from_distances(net: _Appender, detector: Detector) -> tuple[str, str]:
    """Return corners and scores, where each cell predicts how far a box's four edges are."""
    grid = _grid(detector)
    bins = _rows(net, [level.tensors[0] for level in detector.levels], 1, 4 * BINS)
    probabilities = net.op("Softmax", net.reshaped(bins, -1, BINS), axis=1)
    means = net.op("MatMul", probabilities, net.constant(np.arange(float(BINS)).reshape(BINS, 1)))
    offsets = net.times(net.reshaped(means, -1, 4), [-1.0, -1.0, 1.0, 1.0])
    corners = net.times(net.plus(offsets, np.tile(grid["cells"] + 0.5, 2)), grid["strides"])
    logits = _rows(net, [level.tensors[1] for level in detector.levels], 1, detector.classes)
    return corners, net.op("Sigmoid", logits)


def _from_centres(net: _Appender, detector: Detector) -> tuple[str, str]:
    """Return corners and scores, where each anchor predicts a box's centre, its size and its objectness."""
    grid = _grid(detector)
    channels = BOX_AND_OBJECTNESS + detector.classes
    heads = [level.joined or level.tensors[0] for level in detector.levels]
    logits = _rows(net, heads, len(detector.levels[0].anchors), channels)
    probabilities = net.op("Sigmoid", logits)
    if detector.family in ("YOLOX", "YOLO26"):
        offsets = net.columns(logits, [0, 1])
        growth = net.op("Exp", net.columns(logits, [2, 3]))
    else:
        offsets = net.plus(net.times(net.columns(probabilities, [0, 1]), 2.0), -0.5)
        doubled = net.times(net.columns(probabilities, [2, 3]), 2.0)
        growth = net.op("Mul", doubled, doubled)
    centres = net.times(net.plus(offsets, grid["cells"]), grid["strides"])
    halves = net.times(growth, grid["anchors"] / 2)
    corners = net.op("Concat", net.op("Sub", centres, halves), net.op("Add", centres, halves), axis=1)
    classes = net.columns(probabilities, range(BOX_AND_OBJECTNESS, channels))
    return corners, net.op("Mul", net.columns(probabilities, [4]), classes)


def _suppressed(net: _Appender, corners: str, scores: str, detector: Detector) -> str:
    """Return the best boxes after suppression within each class, filled up with rows of class -1."""
    classes, rows = detector.classes, most_boxes(detector)
    by_class = net.reshaped(net.op("Transpose", scores, perm=[1, 0]), 1, classes, -1)
    limits = [net.constant([limit]) for limit in (rows, nms_threshold(detector), CONFIDENCE_THRESHOLD)]
    chosen = net.op("NonMaxSuppression", net.reshaped(corners, 1, -1, 4), by_class, *limits)
    label = net.columns(chosen, [1])
    row = net.columns(chosen, [2])
    score = net.op("Gather", net.reshaped(scores, -1), net.op("Add", net.times(row, classes), label))
    box = net.op("Gather", corners, net.columns(chosen, 2))
    found = net.op("Concat", box, score, net.op("Cast", label, to=onnx.TensorProto.FLOAT), axis=1)
    filled = net.op("Concat", found, net.constant([_NO_BOX] * rows), axis=0)
    best = net.op("TopK", net.columns(filled, 4), net.constant([rows]), axis=0)
    return net.reshaped(net.op("Gather", filled, best), 1, rows, 6)
