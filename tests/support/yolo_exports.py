"""Tiny detectors that decode boxes as the YOLO exports do, with the input size baked in as an exporter bakes it."""

import zlib

import numpy as np
import onnx
from onnx import helper, numpy_helper

STRIDES = (8, 16, 32)
CLASSES = 3
CHANNELS = 8
BINS = 4  # of the distribution that each side of a box is predicted as
KEYPOINTS = 5


class Export:
    """A backbone with one feature map at each stride. Unless `simplified`, nodes compute the grids."""

    def __init__(self, size, simplified=True):
        self.size = size
        self.simplified = simplified
        self.planes = [(size[0] // stride, size[1] // stride) for stride in STRIDES]
        self.cells = sum(height * width for height, width in self.planes)
        self.nodes = []
        self.constants = []
        self.convolutions = 0
        self.features = [self.conv("images", CHANNELS, inputs=3, stride=8)]
        for _ in STRIDES[1:]:
            self.features.append(self.conv(self.features[-1], CHANNELS, stride=2))

    def constant(self, values):
        array = np.asarray(values)
        name = f"c{len(self.constants)}"
        self.constants.append(
            numpy_helper.from_array(array.astype(np.float32) if array.dtype.kind == "f" else array, name)
        )
        return name

    def op(self, op, *inputs, count=1, **attrs):
        """Inputs that are not names become constants."""
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        outputs = [f"t{len(self.nodes)}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(op, names, outputs, f"n{len(self.nodes)}", **attrs))
        return outputs[0] if count == 1 else outputs

    def conv(self, x, channels, inputs=CHANNELS, stride=1):
        self.convolutions += 1
        random = np.random.default_rng(zlib.crc32(bytes([self.convolutions])))
        weights = random.standard_normal((channels, inputs, stride, stride)) / (inputs**0.5 * stride)
        return self.op("Conv", x, weights, strides=[stride] * 2)

    def slice(self, x, axis, start, end):
        return self.op("Slice", x, [start], [end], [axis])

    def by_cell(self, channels):
        """A head on each level, joined as 1 x channels x cells."""
        flat = [self.op("Reshape", self.conv(x, channels), [1, channels, -1]) for x in self.features]
        return self.op("Concat", *flat, axis=2)

    def grid(self, plane, offset):
        """Height x width x 2: each cell's column and row."""
        if self.simplified:
            return self.constant(np.indices(plane)[::-1].transpose(1, 2, 0) + float(offset))
        columns = self.op("Reshape", self.op("Range", 0.0, float(plane[1]), 1.0), [1, -1, 1])
        rows = self.op("Reshape", self.op("Range", 0.0, float(plane[0]), 1.0), [-1, 1, 1])
        spread = [self.op("Expand", part, [*plane, 1]) for part in (columns, rows)]
        return self.op("Add", self.op("Concat", *spread, axis=2), float(offset))

    def anchors(self, offset=0.5):
        """1 x cells x 2."""
        return self.op(
            "Concat", *(self.op("Reshape", self.grid(plane, offset), [1, -1, 2]) for plane in self.planes), axis=1
        )

    def strides(self):
        return np.repeat(np.array(STRIDES, float), [height * width for height, width in self.planes])

    def model(self, *outputs):
        image = helper.make_tensor_value_info("images", onnx.TensorProto.FLOAT, (1, 3, *self.size))
        ends = []
        for index, name in enumerate(outputs):
            self.nodes.append(helper.make_node("Identity", [name], [f"output{index}"]))
            ends.append(helper.make_empty_tensor_value_info(f"output{index}"))
        graph = helper.make_graph(self.nodes, "yolo", [image], ends, self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def _points(net, offset=0.5):
    return net.op("Transpose", net.anchors(offset), perm=[0, 2, 1])


def _distances(net):
    bins = net.op("Reshape", net.by_cell(4 * BINS), [1, 4, BINS, net.cells])
    chances = net.op("Softmax", net.op("Transpose", bins, perm=[0, 2, 1, 3]), axis=1)
    mean = net.op("Conv", chances, np.arange(BINS, dtype=float).reshape(1, BINS, 1, 1))
    distances = net.op("Reshape", mean, [1, 4, net.cells])
    return net.slice(distances, 1, 0, 2), net.slice(distances, 1, 2, 4)


def _boxes_and_scores(net):
    before, after = _distances(net)
    points = _points(net)
    corners = net.op("Concat", net.op("Sub", points, before), net.op("Add", points, after), axis=1)
    boxes = net.op("Mul", corners, net.strides()[None])
    return net.op("Concat", boxes, net.op("Sigmoid", net.by_cell(CLASSES)), axis=1)


def detection(net):
    return net.model(_boxes_and_scores(net))


def segmentation(net):
    prototypes = net.op("ConvTranspose", net.features[0], np.full((CHANNELS, 4, 2, 2), 0.1), strides=[2, 2])
    return net.model(net.op("Concat", _boxes_and_scores(net), net.by_cell(4), axis=1), prototypes)


def pose(net):
    raw = net.op("Reshape", net.by_cell(3 * KEYPOINTS), [1, KEYPOINTS, 3, -1])
    shifted = net.op("Add", net.op("Mul", net.slice(raw, 2, 0, 2), 2.0), net.op("Sub", _points(net), 0.5))
    places = net.op("Mul", shifted, net.strides()[None])
    keypoints = net.op("Concat", places, net.op("Sigmoid", net.slice(raw, 2, 2, 3)), axis=2)
    flat = net.op("Reshape", keypoints, [1, 3 * KEYPOINTS, net.cells])
    return net.model(net.op("Concat", _boxes_and_scores(net), flat, axis=1))


def oriented_boxes(net):
    before, after = _distances(net)
    angle = net.by_cell(1)
    turned = net.op("Mul", net.op("Sub", after, before), net.op("Cos", angle))
    boxes = net.op("Concat", net.op("Add", turned, _points(net)), net.op("Add", before, after), axis=1)
    return net.model(net.op("Concat", net.op("Mul", boxes, net.strides()[None]), angle, axis=1))


def best_cells_first(net):
    """The anchors are picked by the best scores, so that no shape shows a stale grid."""
    _, best = net.op("TopK", net.op("Reshape", net.by_cell(1), [1, net.cells, 1]), [10], axis=1, count=2)
    return net.model(net.op("GatherElements", net.anchors(), net.op("Tile", best, [1, 1, 2]), axis=1))


def without_suppression(net):
    """YOLOv10's and YOLO26's end: the best cells, then the best of their classes."""
    kept = min(300, net.cells)
    scores = net.op("Transpose", net.slice(_boxes_and_scores(net), 1, 4, 4 + CLASSES), perm=[0, 2, 1])
    _, cells = net.op("TopK", net.op("ReduceMax", scores, axes=[2]), [kept], axis=1, count=2)
    best = net.op("GatherElements", scores, net.op("Expand", cells, [1, kept, CLASSES]), axis=1)
    return net.model(*net.op("TopK", net.op("Reshape", best, [1, kept * CLASSES]), [kept], count=2))


def _attended(net, areas):
    height, width = net.planes[-1]
    tokens = net.op("Transpose", net.op("Reshape", net.features[-1], [1, CHANNELS, height * width]), perm=[0, 2, 1])
    dealt = net.op("Reshape", tokens, [areas, height * width // areas, CHANNELS])
    heads = net.op("Transpose", net.op("Reshape", dealt, [areas, height * width // areas, 2, -1]), perm=[0, 2, 3, 1])
    weights = net.op("Softmax", net.op("MatMul", net.op("Transpose", heads, perm=[0, 1, 3, 2]), heads), axis=-1)
    mixed = net.op("Transpose", net.op("MatMul", heads, weights), perm=[0, 3, 1, 2])
    folded = net.op("Reshape", mixed, [1, height, width, CHANNELS])
    net.features[-1] = net.op("Add", net.features[-1], net.op("Transpose", folded, perm=[0, 3, 1, 2]))
    return detection(net)


def attention(net):
    return _attended(net, areas=1)


def area_attention(net):
    return _attended(net, areas=2)


def _written_in_place(net, x, shape, start, update):
    """How `x[..., start : start + 2] = update` exports."""
    indices = np.moveaxis(np.indices((*shape, 2)), 0, -1)
    indices[..., -1] += start
    return net.op("ScatterND", x, indices, net.op("Reshape", net.op("Expand", update, [*shape, 2]), [*shape, 2]))


def yolov5(net, in_place=False):
    rows = []
    for x, plane, stride in zip(net.features, net.planes, STRIDES, strict=True):
        by_anchor = net.op("Reshape", net.conv(x, 3 * (5 + CLASSES)), [1, 3, 5 + CLASSES, *plane])
        y = net.op("Sigmoid", net.op("Transpose", by_anchor, perm=[0, 1, 3, 4, 2]))
        centre, extent, scores = net.op("Split", y, [2, 2, 1 + CLASSES], axis=4, count=3)
        grid = net.op("Expand", net.grid(plane, -0.5), [1, 3, *plane, 2])
        centre = net.op("Mul", net.op("Add", net.op("Mul", centre, 2.0), grid), float(stride))
        anchors = np.array([[1.25, 1.6], [2.0, 3.7], [4.1, 2.9]]).reshape(1, 3, 1, 1, 2) * stride
        extent = net.op("Mul", net.op("Pow", extent, 2.0), np.broadcast_to(anchors, (1, 3, *plane, 2)))
        if in_place:
            y = _written_in_place(net, _written_in_place(net, y, (1, 3, *plane), 0, centre), (1, 3, *plane), 2, extent)
        else:
            y = net.op("Concat", centre, extent, scores, axis=4)
        rows.append(net.op("Reshape", y, [1, 3 * plane[0] * plane[1], 5 + CLASSES]))
    return net.model(net.op("Concat", *rows, axis=1))


def yolov5_in_place(net):
    return yolov5(net, in_place=True)


def yolox(net):
    y = net.op("Transpose", net.by_cell(5 + CLASSES), perm=[0, 2, 1])
    strides = net.constant(net.strides().reshape(1, -1, 1))
    centre = net.op("Mul", net.op("Add", net.slice(y, 2, 0, 2), net.anchors(offset=0)), strides)
    extent = net.op("Mul", net.op("Exp", net.slice(y, 2, 2, 4)), strides)
    y = _written_in_place(net, y, (1, net.cells), 0, centre)
    return net.model(_written_in_place(net, y, (1, net.cells), 2, extent))


HEADS = (
    detection, segmentation, pose, oriented_boxes, best_cells_first, without_suppression, attention,
    area_attention, yolov5, yolov5_in_place, yolox,
)  # fmt: skip
