"""Put a YOLO26 head into YOLOX's form, since TIDL's detection layer has no decoding for plain distances.

A cell predicts how far its box's left, top, right and bottom edges are from its middle. The box's centre is linear in
those, and its size is the exponential of the logarithm of their sums, which is just what YOLOX's decoding computes.
"""

import numpy as np
from msgspec.structs import replace

from c7xsim.fixing.heads.detectors import Detector, Level
from c7xsim.graph.ir import Model, Node, Tensor, constant_of

_CENTRE = [[-0.5, 0, 0.5, 0], [0, -0.5, 0, 0.5]]
_SIZE = [[1, 0, 1, 0], [0, 1, 0, 1]]
_MIDDLE_OF_A_CELL = 0.5
_CERTAIN = 10  # the logit of an objectness of 0.99995; a larger one would coarsen the scale that the head shares
_LEAST_SIZE_CELLS = 0.01  # a logarithm needs a positive size


def in_yolox_form(model: Model, detector: Detector) -> tuple[Model, Detector]:
    """Return the model with a joined head added for each feature map, and the detector that reads those."""
    nodes, constants = list(model.nodes), dict(model.constants)
    levels = []
    for level in detector.levels:
        added, weights, joined = _joined_head(level)
        nodes += added
        constants |= weights
        levels.append(joined)
    new_tensors = tuple(node.name for node in nodes[len(model.nodes) :])
    detector = replace(detector, levels=tuple(levels), added=new_tensors)
    return replace(model, nodes=tuple(nodes), constants=constants), detector


def _joined_head(level: Level) -> tuple[list[Node], dict[str, Tensor], Level]:
    distances, scores = level.tensors
    nodes: list[Node] = []
    constants: dict[str, Tensor] = {}

    def add(role: str, op: str, *inputs: str, **attrs: object) -> str:
        name = f"{distances}/{role}"
        nodes.append(Node(name, op, inputs, (name,), attrs, sources=(name,)))
        return name

    def weighted_sums(role: str, rows: object, bias: float) -> str:
        weights = np.array(rows, np.float32).reshape(-1, 4, 1, 1)
        names = f"{distances}/{role}_weights", f"{distances}/{role}_bias"
        constants[names[0]] = constant_of(weights)
        constants[names[1]] = constant_of(np.full(len(weights), bias, np.float32))
        return add(role, "Conv", distances, *names, kernel_shape=[1, 1])

    centre = weighted_sums("centre", _CENTRE, _MIDDLE_OF_A_CELL)
    # The greater of the size and the least size, in a form that every opset spells alike.
    excess = add("excess", "Relu", weighted_sums("size", _SIZE, -_LEAST_SIZE_CELLS))
    constants[f"{distances}/least_size"] = constant_of(np.array(_LEAST_SIZE_CELLS, np.float32))
    log_size = add("log_size", "Log", add("positive_size", "Add", excess, f"{distances}/least_size"))
    objectness = weighted_sums("objectness", [[0, 0, 0, 0]], _CERTAIN)
    parts = (centre, log_size, objectness, scores)
    joined = add("joined", "Concat", *parts, axis=1)
    return nodes, constants, replace(level, tensors=parts, anchors=((level.stride, level.stride),), joined=joined)
