"""Recognise the heads that TIDL's detection layer can take: those of YOLOv5, YOLOX, YOLOv8 and YOLO26.

They differ in what each feature map ends in:

- YOLOv5 has one convolution, and the export's own decoding, whose constants hold the anchors.
- YOLOX has convolutions of 4, 1 and the classes, joined by a Concat.
- YOLOv8, YOLOv10 and YOLO11 have convolutions of 64 channels and of the classes.
- YOLO26 has convolutions of 4 distances and of the classes, and the export's own decoding.
"""

from math import prod
from typing import Literal

import numpy as np
from msgspec import Struct

from c7xsim.base.units import counted, listed
from c7xsim.base.values import Size
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.tails import adds_grid, last_learned_layers
from c7xsim.graph.topology import descendants

Family = Literal["YOLOv5", "YOLOX", "YOLOv8", "YOLO26"]
BINS = 16  # YOLOv8 predicts each of its four distances as this many probabilities
BOX_AND_OBJECTNESS = 5  # channels before the classes, in YOLOv5 and YOLOX
_REARRANGING = ("Reshape", "Flatten", "Transpose", "Concat", "Split", "Slice")


class UnknownHeadError(Exception):
    """TIDL's detection layer cannot decode this network's head. The message says why."""


class Level(Struct, frozen=True):
    """The predictions on one feature map."""

    plane: Size
    stride: float
    tensors: tuple[str, ...]  # convolutions' outputs. YOLOv8, YOLO26: box, class. YOLOX: box, objectness, class
    anchors: tuple[tuple[float, float], ...] = ()  # each a width and a height, in pixels
    joined: str = ""  # YOLOX: the output of the Concat that joins the three


class Detector(Struct, frozen=True):
    """All that the detection layer must know of a head."""

    family: Family
    size: Size
    classes: int
    levels: tuple[Level, ...]  # finest first
    picked_boxes: int | None = None  # a network that needs no suppression ends by picking this many of its best
    added: tuple[str, ...] = ()  # tensors that were added to put the head into the layer's form

    @property
    def new_tensors(self) -> tuple[str, ...]:
        """Return the tensors that the original lacks, or holds with other values."""
        return (*self.added, *(level.joined for level in self.levels if level.joined))


def find_detector(graph: Graph, size: Size) -> Detector:
    """Read the head off the graph. Raise UnknownHeadError if TIDL's layer would not give what the network gives."""
    by_plane: dict[Size, list[Node]] = {}
    for node in last_learned_layers(graph):
        shape = graph.out_shape(node)
        if node.op != "Conv" or len(shape) != 4:
            raise UnknownHeadError(f"it ends in {node.name}, which is no convolution over a feature map")
        by_plane.setdefault((shape[2], shape[3]), []).append(node)
    if not by_plane:
        raise UnknownHeadError("it has no convolution")
    planes = sorted(by_plane, reverse=True)
    if len(planes) > 1 and _holds_masks(graph, by_plane[planes[0]], by_plane[planes[1]]):
        raise UnknownHeadError("it also predicts segmentation masks, which would be lost")

    detectors = [_one_level(graph, by_plane[plane], plane, size) for plane in planes]
    first = detectors[0]
    if any(other.family != first.family or other.classes != first.classes for other in detectors):
        raise UnknownHeadError("its feature maps do not all predict the same things")
    levels = tuple(detector.levels[0] for detector in detectors)
    return Detector(first.family, size, first.classes, levels, _picked_boxes(graph, by_plane[planes[0]]))


def _picked_boxes(graph: Graph, convolutions: list[Node]) -> int | None:
    """Return how many boxes the network picks by their scores alone, as YOLOv10 and YOLO26 do."""
    reached = descendants(graph.nodes, [node.outputs[0] for node in convolutions])
    tail = [node for node in graph.nodes if node.outputs[0] in reached]
    pickers = [node for node in tail if node.op == "TopK"]
    if not pickers or any(node.op == "NonMaxSuppression" for node in tail):
        return None
    count: int = graph.out_shape(pickers[-1])[pickers[-1].attrs.get("axis", -1)]
    return count


def _holds_masks(graph: Graph, finest: list[Node], coarser: list[Node]) -> bool:
    """Tell whether the finest feature map holds mask prototypes, which are not decoded as boxes are."""
    if len(finest) != 1 or any(adds_grid(graph, node) for node in _after(graph, finest[0])):
        return False
    return [_channels(graph, node) for node in coarser] != [_channels(graph, finest[0])]


def _one_level(graph: Graph, convolutions: list[Node], plane: Size, size: Size) -> Detector:
    stride = size[0] / plane[0]
    if stride != size[1] / plane[1] or not stride.is_integer():
        raise UnknownHeadError(f"a feature map of {plane[0]}x{plane[1]} does not divide the input evenly")
    channels = [_channels(graph, node) for node in convolutions]
    if len(convolutions) == 1:
        anchors = _anchors(graph, convolutions[0])
        level = Level(plane, stride, convolutions[0].outputs, anchors)
        return Detector("YOLOv5", size, channels[0] // len(anchors) - BOX_AND_OBJECTNESS, (level,))
    if len(convolutions) == 2 and 4 * BINS in channels:
        box, scores = _box_then_class(graph, convolutions)
        level = Level(plane, stride, (box.outputs[0], scores.outputs[0]))
        return Detector("YOLOv8", size, _channels(graph, scores), (level,))
    distances = [node for node in convolutions if _channels(graph, node) == 4 and _are_distances(graph, node)]
    if len(convolutions) == 2 and len(distances) == 1:
        (scores,) = (node for node in convolutions if node is not distances[0])
        level = Level(plane, stride, (distances[0].outputs[0], scores.outputs[0]))
        return Detector("YOLO26", size, _channels(graph, scores), (level,))
    concat = _yolox_concat(graph, convolutions)
    if concat:
        tensors = tuple(_before_sigmoid(graph, name) for name in concat.inputs)
        level = Level(plane, stride, tensors, ((stride, stride),), concat.outputs[0])
        return Detector("YOLOX", size, graph.tensors[tensors[2]].shape[1], (level,))
    found = (
        f"each feature map ends in {counted(len(channels), 'convolution')}, of {listed(list(map(str, channels)), 6)}"
    )
    if len(convolutions) > 2 and (4 * BINS in channels or 4 in channels):
        raise UnknownHeadError(f"{found} channels. Its keypoints or angles would be lost")
    raise UnknownHeadError(f"{found} channels, which fits none of those heads")


def _channels(graph: Graph, node: Node) -> int:
    return graph.out_shape(node)[1]


def _after(graph: Graph, node: Node) -> list[Node]:
    reached = descendants(graph.nodes, node.outputs)
    return [other for other in graph.nodes if other is not node and other.outputs[0] in reached]


def _box_then_class(graph: Graph, convolutions: list[Node]) -> list[Node]:
    """Put the box first. With 64 classes both are as wide, and the box is joined first or reaches a Softmax."""
    first, second = convolutions
    if _channels(graph, first) != _channels(graph, second):
        return sorted(convolutions, key=lambda node: _channels(graph, node) != 4 * BINS)
    concat = graph.only_consumer(first.outputs[0])
    if concat and second.outputs[0] in concat.inputs:
        return sorted(convolutions, key=lambda node: concat.inputs.index(node.outputs[0]))
    return sorted(convolutions, key=lambda node: all(other.op != "Softmax" for other in _after(graph, node)))


def _are_distances(graph: Graph, convolution: Node) -> bool:
    """Tell whether the first arithmetic on this output takes it from, and adds it to, the middle of each cell."""
    rearranged = set(convolution.outputs)
    first_arithmetic = []
    for node in _after(graph, convolution):
        if rearranged.isdisjoint(node.inputs):
            continue
        if node.op in _REARRANGING:
            rearranged.update(node.outputs)
        else:
            first_arithmetic.append(node)
    if sorted(node.op for node in first_arithmetic) != ["Add", "Sub"]:
        return False
    for node in first_arithmetic:
        grids = [graph.tensors[name] for name in node.inputs if graph.tensors[name].constant]
        if not adds_grid(graph, node) or (grids[0].has_values and grids[0].load().min() != 1 / 2):
            return False
    return True


def _yolox_concat(graph: Graph, convolutions: list[Node]) -> Node | None:
    """Return the Concat of 4 box channels, 1 of objectness and the classes, if these convolutions feed one."""
    wanted = {node.outputs[0] for node in convolutions}
    for node in _after(graph, convolutions[0]):
        if node.op == "Concat" and {_before_sigmoid(graph, name) for name in node.inputs} == wanted:
            widths = [graph.tensors[name].shape[1] for name in node.inputs]
            return node if len(widths) == 3 and widths[:2] == [4, 1] else None
    return None


def _before_sigmoid(graph: Graph, name: str) -> str:
    producer = graph.producers.get(name)
    return producer.inputs[0] if producer and producer.op == "Sigmoid" else name


def _anchors(graph: Graph, convolution: Node) -> tuple[tuple[float, float], ...]:
    """Read the anchors from YOLOv5's box size, (2 * sigmoid)^2 * anchor. An export may have folded the 2 in."""
    decoding = _after(graph, convolution)
    squares = [node for node in decoding if node.op == "Pow" or (node.op == "Mul" and len(set(node.inputs)) == 1)]
    if not squares:
        raise UnknownHeadError(
            f"no YOLOv5 decoding follows {convolution.name}, so the graph holds no anchors. If it is a YOLOv5, "
            "export it with its decoding, or give a config that names your own prototxt"
        )
    if sum(adds_grid(graph, node) for node in decoding) > 1:
        raise UnknownHeadError("it decodes more points than a box's centre, and those keypoints would be lost")

    doubling = graph.producers[squares[0].inputs[0]]
    factor = _constant_factor(graph, doubling)
    gain = (float(graph.tensors[factor].load().flat[0]) / 2) ** 2 if factor else 1 / 4
    scaling = graph.only_consumer(squares[0].outputs[0])
    grid = _constant_factor(graph, scaling) if scaling else None
    if scaling is None or grid is None or not graph.tensors[grid].has_values:
        raise UnknownHeadError(f"the file does not hold the anchors that {squares[0].name} is multiplied by")
    values = graph.tensors[grid].load()
    if values.shape[-1:] != (2,):
        raise UnknownHeadError(f"the constant {grid} is not laid out as YOLOv5's anchors are")

    pairs = values.reshape(-1, 2) * gain  # an export may repeat each anchor for every cell
    count = graph.tensors[scaling.outputs[0]].elements // (2 * prod(graph.out_shape(convolution)[2:]))
    count //= graph.out_shape(convolution)[0]
    if not count or len(pairs) % count or _channels(graph, convolution) % count:
        raise UnknownHeadError(f"the constant {grid} does not hold one width and height for each anchor")
    anchors_first = len(np.unique(pairs[: len(pairs) // count], axis=0)) == 1
    firsts = pairs[:: len(pairs) // count].tolist() if anchors_first else pairs[:count].tolist()
    return tuple((round(width, 4), round(height, 4)) for width, height in firsts)


def _constant_factor(graph: Graph, node: Node) -> str | None:
    if node.op != "Mul":
        return None
    return next((name for name in node.inputs if graph.tensors[name].constant), None)
