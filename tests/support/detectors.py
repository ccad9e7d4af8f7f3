"""Small detectors with real weights, whose heads are wired as the usual exporters wire them. No name gives a hint."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

HEIGHT, WIDTH = 64, 96
STRIDES = (8, 16, 32)
ANCHORS = (((10, 13), (16, 30), (33, 23)), ((30, 61), (62, 45), (59, 119)), ((116, 90), (156, 198), (373.5, 326)))


class Net:
    """Each method adds a node, and returns its output's name."""

    def __init__(self, shape=(1, 3, HEIGHT, WIDTH)):
        self.nodes, self.constants, self.shape = [], [], shape
        self.random = np.random.default_rng(0)

    def constant(self, values):
        array = np.asarray(values)
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array.astype("f4" if array.dtype.kind == "f" else "i8"), name))
        return name

    def op(self, op, *inputs, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        number = len(self.nodes)
        self.nodes.append(helper.make_node(op, names, [f"t{number}"], f"n{number}", **attributes))
        return f"t{number}"

    def pair(self, op, *inputs, **attributes):
        first = self.op(op, *inputs, **attributes)
        self.nodes[-1].output.append(f"{first}b")
        return first, f"{first}b"

    def conv(self, x, inputs, outputs, kernel=1, stride=1, pad=None, shift=0.0):
        weights = self.random.standard_normal((outputs, inputs, kernel, kernel)) / (inputs**0.5 * kernel)
        pads = [kernel // 2 if pad is None else pad] * 4
        bias = shift + 0.1 * self.random.standard_normal(outputs)
        return self.op("Conv", x, weights, bias, strides=[stride] * 2, pads=pads)

    def part(self, x, start, end, axis):
        return self.op("Slice", x, [start], [end], [axis])

    def features(self):
        """Maps of 16 channels, by stride."""
        maps = {}
        x, channels = "x", 3
        for stride in (2, 4, *STRIDES):
            x = maps[stride] = self.op("Relu", self.conv(x, channels, 16, 3, 2))
            channels = 16
        return maps

    def model(self, *outputs):
        graph = helper.make_graph(
            self.nodes,
            "net",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, self.shape)],
            [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs],
            self.constants,
        )
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        return onnx.shape_inference.infer_shapes(model)


def cells(stride):
    """x and y of each cell, row by row."""
    return np.indices((HEIGHT // stride, WIDTH // stride), float)[::-1].reshape(2, -1).T


def yolov5(classes=3, folded=False, decoded=True):
    """With `folded`, the doubling before the square has been moved into the anchors."""
    net = Net()
    maps = net.features()
    rows = []
    for stride, anchors in zip(STRIDES, ANCHORS, strict=True):
        plane = (HEIGHT // stride, WIDTH // stride)
        head = net.conv(maps[stride], 16, 3 * (5 + classes))
        if not decoded:
            rows.append(head)
            continue
        by_cell = net.op("Transpose", net.op("Reshape", head, [1, 3, 5 + classes, *plane]), perm=[0, 1, 3, 4, 2])
        y = net.op("Sigmoid", by_cell)
        grid = np.broadcast_to(cells(stride).reshape(*plane, 2) - 0.5, (1, 3, *plane, 2))
        centre = net.op("Mul", net.op("Add", net.op("Mul", net.part(y, 0, 2, 4), 2.0), grid), float(stride))
        sizes = np.broadcast_to(np.reshape(anchors, (1, 3, 1, 1, 2)).astype(float), grid.shape)
        growth = net.part(y, 2, 4, 4) if folded else net.op("Mul", net.part(y, 2, 4, 4), 2.0)
        size = net.op("Mul", net.op("Pow", growth, 2.0), 4 * sizes if folded else sizes)
        joined = net.op("Concat", centre, size, net.part(y, 4, 5 + classes, 4), axis=4)
        rows.append(net.op("Reshape", joined, [1, -1, 5 + classes]))
    return net.model(net.op("Concat", *rows, axis=1)) if decoded else net.model(*rows)


def yolox(classes=3):
    net = Net()
    maps = net.features()
    levels = []
    for stride in STRIDES:
        scores = net.op("Sigmoid", net.conv(maps[stride], 16, classes))
        box = net.conv(maps[stride], 16, 4)
        objectness = net.op("Sigmoid", net.conv(maps[stride], 16, 1))
        levels.append(net.op("Reshape", net.op("Concat", box, objectness, scores, axis=1), [1, 5 + classes, -1]))
    rows = net.op("Transpose", net.op("Concat", *levels, axis=2), perm=[0, 2, 1])
    grid, strides = _grid_and_strides()
    centre = net.op("Mul", net.op("Add", net.part(rows, 0, 2, 2), grid[None]), strides[None])
    size = net.op("Mul", net.op("Exp", net.part(rows, 2, 4, 2)), strides[None])
    return net.model(net.op("Concat", centre, size, net.part(rows, 4, 5 + classes, 2), axis=2))


def yolov8(classes=3, task="detect"):
    """`task` is "detect", "segment", "pose" or "obb"."""
    net = Net()
    maps = net.features()

    def gathered(channels):
        heads = [net.op("Reshape", net.conv(maps[stride], 16, channels), [1, channels, -1]) for stride in STRIDES]
        return net.op("Concat", *heads, axis=2)

    scores = net.op("Sigmoid", gathered(classes))
    bins = net.op("Transpose", net.op("Reshape", gathered(64), [1, 4, 16, -1]), perm=[0, 2, 1, 3])
    means = net.op("Conv", net.op("Softmax", bins, axis=1), np.arange(16.0).reshape(1, 16, 1, 1))
    distances = net.op("Reshape", means, [1, 4, -1])
    grid, strides = _grid_and_strides()
    near = net.op("Sub", grid.T[None] + 0.5, net.part(distances, 0, 2, 1))
    far = net.op("Add", grid.T[None] + 0.5, net.part(distances, 2, 4, 1))
    box = net.op("Concat", net.op("Div", net.op("Add", near, far), 2.0), net.op("Sub", far, near), axis=1)
    parts = [net.op("Mul", box, strides.T), scores]
    others = []
    if task == "segment":
        parts.append(gathered(32))
        masks = net.conv(maps[4], 16, 32)
        others.append(net.op("Mul", masks, net.op("Sigmoid", masks)))
    elif task == "pose":
        points = net.op("Add", net.op("Mul", net.op("Reshape", gathered(10), [1, 5, 2, -1]), 2.0), grid.T)
        parts.append(net.op("Reshape", net.op("Mul", points, strides.T), [1, 10, -1]))
    elif task == "obb":
        parts.append(net.op("Mul", net.op("Sub", net.op("Sigmoid", gathered(1)), 0.25), np.pi))
    return net.model(net.op("Concat", *parts, axis=1), *others)


def without_suppression(classes=3, bins=1, kept=20):
    """YOLO26 with one bin, and YOLOv10 with 16. Each of the best rows is x1, y1, x2, y2, score and class."""
    net = Net()
    maps = net.features()

    def gathered(channels, shift=0.0):
        heads = [net.conv(maps[stride], 16, channels, shift=shift) for stride in STRIDES]
        return net.op("Concat", *(net.op("Reshape", head, [1, channels, -1]) for head in heads), axis=2)

    scores = net.op("Sigmoid", gathered(classes))
    distances = gathered(4 * bins, shift=3.0)
    if bins > 1:
        by_bin = net.op("Transpose", net.op("Reshape", distances, [1, 4, bins, -1]), perm=[0, 2, 1, 3])
        means = net.op("Conv", net.op("Softmax", by_bin, axis=1), np.arange(float(bins)).reshape(1, bins, 1, 1))
        distances = net.op("Reshape", means, [1, 4, -1])
    grid, strides = _grid_and_strides()
    near = net.op("Sub", grid.T[None] + 0.5, net.part(distances, 0, 2, 1))
    far = net.op("Add", grid.T[None] + 0.5, net.part(distances, 2, 4, 1))
    corners = net.op("Mul", net.op("Concat", near, far, axis=1), strides.T)
    rows = net.op("Transpose", net.op("Concat", corners, scores, axis=1), perm=[0, 2, 1])
    boxes, scores = net.pair("Split", rows, [4, classes], axis=2)
    _, best_cells = net.pair("TopK", net.op("ReduceMax", scores, axes=[2], keepdims=0), [kept])

    def picked(table, indices, width):
        return net.op("GatherElements", table, net.op("Expand", column(indices), [1, kept, width]), axis=1)

    def column(values):
        return net.op("Reshape", values, [1, kept, 1])

    best_scores, best = net.pair("TopK", net.op("Flatten", picked(scores, best_cells, classes)), [kept])
    row = net.op("Cast", net.op("Div", best, classes), to=onnx.TensorProto.INT64)  # PyTorch writes this idle Cast
    cell = net.op("GatherElements", best_cells, row, axis=1)
    labels = net.op("Cast", column(net.op("Mod", best, classes)), to=onnx.TensorProto.FLOAT)
    return net.model(net.op("Concat", picked(boxes, cell, 4), column(best_scores), labels, axis=2))


def _grid_and_strides():
    grid = np.concatenate([cells(stride) for stride in STRIDES])
    strides = np.concatenate([np.full((len(cells(stride)), 1), float(stride)) for stride in STRIDES])
    return grid, strides
