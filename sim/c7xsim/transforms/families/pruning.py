"""This rewrite removes channels, so the network must be trained again."""

from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Model, Node, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.windows import is_by_sizes
from c7xsim.transforms.activations import GATES
from c7xsim.transforms.convolutions import Convolution, is_convolution, taken
from c7xsim.transforms.rewrite import Context, Rewrite, Site, sources_of

_KEEPS_CHANNELS = (
    *("Relu", "Clip", "LeakyRelu", "PRelu", "Tanh", "HardSwish", *GATES, "BatchNormalization", "Identity"),
    *("Add", "Mul", "Concat", "MaxPool", "AveragePool", "GlobalAveragePool", "Resize", "Conv"),
)
Channels = list[int]  # the channels of a tensor that are kept


def _panel_channels(context: Context) -> list[Site]:
    """A few channels over a multiple of the panel cost the MMA a whole pass."""
    graph = context.graph
    fixed_widths = _fixed_widths(graph)
    kept: dict[str, Channels] = {}
    nodes = []
    constants: dict[str, Tensor] = {}
    for node in graph.nodes:
        if not _takes_any_width(graph, node):
            continue
        given = [kept.get(name, _all_channels(graph, name)) for name in graph.variable_inputs(node)]
        channels: Channels | None
        if _is_dense(graph, node):
            channels = _trimmed(graph.out_shape(node)[1], fixed_widths, context.panel_channels)
        else:
            channels = _kept_output_channels(graph, node, given)
        if channels is None:
            return []
        if len(channels) < graph.out_shape(node)[1]:
            kept[node.outputs[0]] = channels
        if not kept.keys().isdisjoint(node.inputs + node.outputs):
            nodes.append(_narrowed(graph, node, given[0], channels, constants))
    if not kept or not kept.keys().isdisjoint(_fixed_width_tensors(graph)):
        return []
    sources = sources_of(node for node in nodes if node.op == "Conv")
    replaced = frozenset(node.name for node in nodes)
    return [Site("", sources, replaced, tuple(nodes), constants, file_change=_without_stated_shapes)]


def _all_channels(graph: Graph, name: str) -> Channels:
    return list(range(graph.tensors[name].shape[1]))


def _is_dense(graph: Graph, node: Node) -> bool:
    return is_convolution(graph, node) and node.attrs.get("group", 1) == 1


def _takes_any_width(graph: Graph, node: Node) -> bool:
    """Tell whether a node still works when its tensors have fewer channels."""
    if node.op not in _KEEPS_CHANNELS or len(graph.out_shape(node)) != 4:
        return False
    if node.op == "Conv":
        width = graph.out_shape(node)[1]
        is_depthwise = is_convolution(graph, node) and node.attrs.get("group") == width == graph.in_shape(node)[1]
        return is_depthwise or _is_dense(graph, node)
    if node.op == "Concat" and len(graph.variable_inputs(node)) < len(node.inputs):
        return False
    return all(len(graph.tensors[name].shape) == 4 for name in graph.variable_inputs(node))


def _fixed_width_tensors(graph: Graph) -> set[str]:
    """Return the tensors whose exact number of channels an output or a node depends on."""
    fixed = set(graph.outputs)
    for node in reversed(graph.nodes):
        if not _takes_any_width(graph, node):
            fixed.update(node.inputs + node.outputs)
        elif not _is_dense(graph, node) and not fixed.isdisjoint(node.outputs):
            fixed.update(node.inputs)
    return fixed - {""}


def _fixed_widths(graph: Graph) -> set[int]:
    """Return the channel counts that must stay. A count is trimmed everywhere or nowhere, so that Adds still match."""
    tensors = [graph.tensors[name] for name in _fixed_width_tensors(graph).union(graph.inputs) if name in graph.tensors]
    return {tensor.shape[1] for tensor in tensors if len(tensor.shape) == 4 and not tensor.constant}


def _trimmed(width: int, fixed_widths: set[int], panel: int) -> Channels:
    excess = width % panel
    if width in fixed_widths or width < panel or excess > panel // 2:
        excess = 0
    return list(range(width - excess))


def _kept_output_channels(graph: Graph, node: Node, given: list[Channels]) -> Channels | None:
    """Return the output channels that a node keeps, or None if its operands would no longer match."""
    if node.op == "Concat" and node.attrs.get("axis", 1) % 4 == 1:
        channels = []
        offset = 0
        for name, part in zip(node.inputs, given, strict=True):
            channels += [offset + channel for channel in part]
            offset += graph.tensors[name].shape[1]
        return channels
    widest = max(given, key=len)
    return widest if all(len(part) in (1, len(widest)) for part in given) else None


def _narrowed(graph: Graph, node: Node, given: Channels, channels: Channels, constants: dict[str, Tensor]) -> Node:
    """Return the node with the parameters of the kept channels only, and add those parameters to `constants`."""
    attrs = dict(node.attrs)
    parameters: dict[int, Tensor | None] = {}
    if node.op == "Conv":
        convolution = Convolution.of(graph, node).with_output_channels(channels)
        if _is_dense(graph, node):
            convolution = convolution.with_input_channels(given)
        else:
            attrs["group"] = len(channels)
        parameters = {1: convolution.weights, 2: convolution.bias}
    elif node.op == "Resize":
        if is_by_sizes(Operation.of(graph, node)):
            batch, _, height, width = graph.out_shape(node)
            attrs.pop("axes", None)
            attrs["sizes"] = [batch, len(channels), height, width]
            return replace(node, inputs=node.inputs[:1], attrs=attrs)
    else:
        for index, operand in enumerate(graph.operands(node)):
            parameters[index] = _per_channel(node, operand, channels)

    inputs = list(node.inputs)
    for index, parameter in parameters.items():
        if parameter:
            inputs[index] = f"{node.name}/trimmed_{len(channels)}_{index}"
            constants[inputs[index]] = parameter
    return replace(node, inputs=tuple(inputs), attrs=attrs)


def _per_channel(node: Node, operand: Tensor | None, channels: Channels) -> Tensor | None:
    """Return the kept part of a constant that has a value for each channel, or None for any other operand."""
    if operand is None or not operand.constant:
        return None
    axis = 0 if node.op == "BatchNormalization" else len(operand.shape) - 3
    return taken(operand, channels, axis) if axis >= 0 and operand.shape[axis] > 1 else None


def _without_stated_shapes(model: Model) -> Model:
    """Drop the shapes that the file states for tensors that may have been trimmed."""
    stated = dict(model.stated)
    for node in model.nodes:
        if node.op in _KEEPS_CHANNELS and node.outputs[0] not in model.outputs:
            stated.pop(node.outputs[0], None)
    return replace(model, stated=stated)


REWRITES = (
    Rewrite(
        id="panel-channels",
        description="Round channel counts down to multiples of the MMA's panel",
        matches="Each channel count at most half a panel over a multiple of the panel, unless an output or a node "
        "depends on it.",
        ensures="The MMA makes no pass over a nearly empty panel. The remaining channels keep their weights.",
        keeps_result=False,
        may_be_faster=True,
        sites=_panel_channels,
    ),
)
