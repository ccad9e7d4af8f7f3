"""Changes to a network that `advise` tries. Each returns the changed model, or None if it does not apply."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import prod
from typing import NamedTuple

from c7xsim.graph.ir import Graph, Model, Node, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import window_of
from c7xsim.graph.topology import needed_nodes
from c7xsim.results.build import Build

Constants = dict[str, Tensor]
NodeRewrite = Callable[[Graph, Node, Constants], list[Node] | None]
_KEEPS_CHANNELS = (
    "Relu Clip LeakyRelu PRelu Sigmoid Tanh HardSigmoid HardSwish BatchNormalization Add Mul "
    "Concat MaxPool AveragePool "
    "GlobalAveragePool Resize Identity Conv"
)


class Rewrite(NamedTuple):
    change: str
    keeps_result: bool
    apply: Callable[[Build], Model | None]


def _node_by_node(rewrite: NodeRewrite) -> Callable[[Build], Model | None]:
    def apply(build: Build) -> Model | None:
        model, graph = build.request.network.model, build.graph
        constants = dict(model.constants)
        shaped = {node.name: node for node in graph.nodes}
        replacements = {name: new for name, node in shaped.items() if (new := rewrite(graph, node, constants))}
        nodes = [new for node in model.nodes for new in replacements.get(node.name, [node])]
        return replace(model, nodes=needed_nodes(nodes, model.outputs), constants=constants) if replacements else None

    return apply


def _in_line(node: Node, steps: list[tuple[str, tuple[str, ...], dict[str, object]]]) -> list[Node]:
    """Nodes of (operator, weights, attributes) from the node's input to its output."""
    names = [f"{node.name}/{index}" for index in range(1, len(steps))]
    tensors = [node.inputs[0], *names, node.outputs[0]]
    return [
        Node(name, op, (tensors[index], *weights), (tensors[index + 1],), attrs, node.sources)
        for index, (name, (op, weights, attrs)) in enumerate(zip([*names, node.name], steps, strict=True))
    ]


def _weights(node: Node, constants: Constants, *shape: int) -> str:
    name = f"{node.name}/new_weights"
    constants[name] = Tensor(shape, constant=True)
    return name


def _small_pools(graph: Graph, node: Node, _: Constants) -> list[Node] | None:
    if node.op != "MaxPool":
        return None
    window = window_of(Operation.of(graph, node))
    side = window.kernel[0]
    if side <= 3 or window[:4] != ((side, side), (1, 1), (1, 1), (side // 2,) * 4) or side % 2 == 0:
        return None
    return _in_line(node, [("MaxPool", (), {"kernel_shape": [3, 3], "pads": [1] * 4})] * (side // 2))


def _staged_global_pool(graph: Graph, node: Node, _: Constants) -> list[Node] | None:
    plane, halvings = graph.in_shape(node)[2:] if node.op == "GlobalAveragePool" else (), 0
    while prod(plane) > 1024 and not any(side % 2 for side in plane):
        plane, halvings = tuple(side // 2 for side in plane), halvings + 1
    halve: dict[str, object] = {"kernel_shape": [2, 2], "strides": [2, 2]}
    return (
        _in_line(node, [*[("AveragePool", (), halve)] * halvings, (node.op, (), {})])
        if halvings and len(plane) == 2
        else None
    )


def _odd_kernel(graph: Graph, node: Node, constants: Constants) -> list[Node] | None:
    if node.op != "Conv" or len(graph.in_shape(node)) != 4:
        return None
    window = window_of(Operation.of(graph, node))
    extra = [1 - side % 2 for side in window.kernel]
    if not any(extra) or max(window.kernel) > 6 or max(window.strides) > 2 or max(window.dilations) > 1:
        return None
    weights = _weights(node, constants, *graph.in_shape(node, 1)[:2], *(side | 1 for side in window.kernel))
    pads = [*window.pads[:2], window.pads[2] + extra[0], window.pads[3] + extra[1]]
    return _in_line(node, [("Conv", (weights,), {**node.attrs, "pads": pads, "auto_pad": ""})])


def _plain_relu(graph: Graph, node: Node, _: Constants) -> list[Node] | None:
    if node.op in ("HardSwish", "Mish", "Swish", "LeakyRelu", "Elu"):
        return _in_line(node, [("Relu", (), {})])
    for name in node.inputs if node.op == "Mul" else ():
        gate = graph.producers.get(name)
        if gate and gate.op in ("Sigmoid", "HardSigmoid") and gate.inputs[0] in node.inputs:
            return _in_line(replace(node, inputs=gate.inputs), [("Relu", (), {})])
    return None


def _resize_and_conv(graph: Graph, node: Node, constants: Constants) -> list[Node] | None:
    if node.op != "ConvTranspose" or len(source := graph.in_shape(node)) != 4:
        return None
    result, window = graph.out_shape(node), window_of(Operation.of(graph, node))
    if result[2:] != tuple(side * stride for side, stride in zip(source[2:], window.strides, strict=True)):
        return None
    side = 1 if window.kernel == window.strides and window.groups == 1 else 3
    weights = _weights(node, constants, result[1], source[1] // window.groups, side, side)
    nearest = {
        "scales": [1, 1, *window.strides],
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "floor",
    }
    return _in_line(
        node, [("Resize", (), {**nearest}), ("Conv", (weights,), {"pads": [side // 2] * 4, "group": window.groups})]
    )


def _without_decoding(build: Build) -> Model | None:
    """End at the detection layer's heads, or else at the last convolutions, if what follows them falls to the Arm."""
    model, compiled = build.request.network.model, build.compiled
    graph = compiled.graph
    if detection := next((node for node in graph.nodes if node.op == "Detection"), None):
        ends = [*detection.inputs, *(name for name in model.outputs if name not in detection.outputs)]
    else:
        trunk = needed_nodes(
            graph.nodes,
            [node.outputs[0] for node in graph.nodes if node.op in ("Conv", "ConvTranspose", "Gemm", "Dense")],
        )
        tail = set(graph.nodes) - set(trunk)
        if all(map(compiled.partition.is_offloaded, tail)):
            return None
        ends = [
            name
            for node in trunk
            for name in node.outputs
            if name in graph.outputs or tail.intersection(graph.consumers.get(name, ()))
        ]
    outputs = tuple(dict.fromkeys(ends))
    return replace(model, nodes=needed_nodes(model.nodes, outputs), outputs=outputs) if outputs else None


def _panel_channels(build: Build) -> Model | None:
    """Trim each width that is a little over a multiple of the panel, unless something depends on its exact value."""
    graph, panel = build.graph, build.target.device.mma.panel_at(min(build.target.bits, 16))
    channels = {
        name: tensor.shape[1]
        for name, tensor in graph.tensors.items()
        if len(tensor.shape) == 4 and not tensor.constant
    }
    fixed = set(_fixed_widths(graph, channels))
    constants, trimmed = dict(build.request.network.model.constants), dict(channels)
    replacements = {}
    for node in graph.nodes:
        inputs, result = graph.variable_inputs(node), node.outputs[0]
        if node.op not in _KEEPS_CHANNELS.split() or not all(name in channels for name in (*inputs, result)):
            continue
        trimmed[result] = (
            sum(trimmed[x] for x in inputs)
            if node.op == "Concat" and node.attrs.get("axis") == 1
            else max(trimmed[x] for x in inputs)
        )
        if node.op == "Conv":
            width, groups = channels[result], node.attrs.get("group", 1)
            depthwise = groups == width == channels[inputs[0]] > 1
            if not depthwise:
                trimmed[result] = (
                    width - width % panel
                    if width not in fixed and width > panel and width % panel <= panel // 2
                    else width
                )
            groups = trimmed[result] if depthwise else groups
            weights = _weights(
                node, constants, trimmed[result], trimmed[inputs[0]] // groups, *graph.in_shape(node, 1)[2:]
            )
            replacements[node.name] = replace(node, inputs=(inputs[0], weights), attrs={**node.attrs, "group": groups})
    nodes = tuple(replacements.get(node.name, node) for node in build.request.network.model.nodes)
    return replace(build.request.network.model, nodes=nodes, constants=constants) if trimmed != channels else None


def _fixed_widths(graph: Graph, channels: dict[str, int]) -> Iterator[int]:
    pinned = set(graph.outputs)
    for node in reversed(graph.nodes):
        groups = node.attrs.get("group", 1)
        if node.op == "Conv" and groups == 1:
            continue
        grouped = node.op == "Conv" and groups != channels.get(node.inputs[0])
        pinned.update(node.outputs if grouped else ())
        if node.op not in _KEEPS_CHANNELS.split() or not pinned.isdisjoint(node.outputs):
            pinned.update(node.inputs)
    return (channels[name] for name in pinned if name in channels)


REWRITES = (
    Rewrite("Replace each large MaxPool with chained 3x3 pools", True, _node_by_node(_small_pools)),
    Rewrite("Pad even convolution kernels with zeros to the next odd size", True, _node_by_node(_odd_kernel)),
    Rewrite("Put 2x2 average pools before each large global pool", True, _node_by_node(_staged_global_pool)),
    Rewrite("Replace SiLU and other gated or leaky activations with ReLU", False, _node_by_node(_plain_relu)),
    Rewrite("Replace each deconvolution with Resize and a convolution", False, _node_by_node(_resize_and_conv)),
    Rewrite("Round channel counts down to multiples of the MMA's panel", False, _panel_channels),
    Rewrite(
        "Cut the network at its heads, and decode in the application (whose time is not counted)",
        True,
        _without_decoding,
    ),
)
