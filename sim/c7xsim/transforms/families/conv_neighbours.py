"""These rewrites merge a convolution with its neighbours, split it, or swap it with them."""

from math import prod

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Tensor
from c7xsim.graph.shapes import Operation
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import Activation, activation_after
from c7xsim.transforms.convolutions import Convolution, is_convolution
from c7xsim.transforms.families.pools import floored_window
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site
from c7xsim.transforms.sampling import resized_like
from c7xsim.transforms.selections import channels_taken


@at_each("Conv")
def _output_through_conv(patch: Patch) -> Site | None:
    """An identity convolution cured a reported hang, on a tensor that left a subgraph and also fed a convolution."""
    graph = patch.graph
    activation = activation_after(graph, patch.node.outputs[0])
    readers = graph.consumers.get(activation.result, [])
    convolutions = [reader for reader in readers if is_convolution(graph, reader)]
    may_leave = activation.result in graph.outputs or len(readers) > len(convolutions)
    if not convolutions or not may_leave:
        return None

    inner = activation.add_to(patch, patch.repeat(patch.node))
    identity = Convolution.depthwise_identity(patch.out_shape[1]).squared()
    results = {activation.result: identity.add_to(patch, inner)}
    for reader in convolutions:
        patch.absorb(reader)
        results[reader.outputs[0]] = patch.repeat(reader, inner)
    return patch.site_of(results)


@at_each("Conv")
def _split_into_convs(patch: Patch) -> Site | None:
    """TIDL copies each piece of a Split, where a convolution for each piece would write it in its place."""
    graph = patch.graph
    convolution = Convolution.of(graph, patch.node)
    activation = activation_after(graph, patch.node.outputs[0])
    cuts = graph.consumers.get(activation.result, [])
    if convolution.groups > 1 or activation.result in graph.outputs or not cuts:
        return None
    if not all(_cuts_channels(graph, cut) for cut in cuts):
        return None

    results = {}
    for cut in cuts:
        patch.absorb(cut)
        for piece in cut.outputs:
            channels = channels_taken(graph, cut, piece)
            if channels:
                part = convolution.with_output_channels(channels).add_to(patch, patch.source)
                results[piece] = activation.add_to(patch, part)
    return patch.site_of(results)


def _cuts_channels(graph: Graph, node: Node) -> bool:
    if node.op not in ("Split", "Slice"):
        return False
    return channels_taken(graph, node, node.outputs[0]) is not None


@at_each("Conv")
def _sibling_convs(patch: Patch) -> Site | None:
    """Convolutions of the same input can share one pass over it, and one panel of the MMA."""
    graph = patch.graph
    first = Convolution.of(graph, patch.node)
    siblings = [node for node in graph.consumers[patch.source] if _is_sibling(graph, node, patch.node)]
    if first.groups > 1 or len(siblings) < 2 or siblings[0] is not patch.node:
        return None
    patch.absorb(*siblings[1:])
    parts = [Convolution.of(graph, node) for node in siblings]
    merged = replace(first, weights=_stacked([part.weights for part in parts]))
    if any(part.bias for part in parts):
        merged = replace(merged, bias=_stacked([part.bias_or_zeros for part in parts]))

    activations = [_activation_of(graph, node) for node in siblings]
    for activation in activations[1:]:
        patch.absorb(*activation.nodes)
    result = activations[0].add_to(patch, merged.add_to(patch, patch.source))
    pieces = patch.split(result, [part.out_channels for part in parts], axis=1)
    return patch.site_of({activation.result: piece for activation, piece in zip(activations, pieces, strict=True)})


def _activation_of(graph: Graph, node: Node) -> Activation:
    return activation_after(graph, node.outputs[0])


def _is_sibling(graph: Graph, node: Node, first: Node) -> bool:
    """Tell whether a node is a convolution with the same window and activation as `first`."""
    if not is_convolution(graph, node) or Convolution.of(graph, node).window != Convolution.of(graph, first).window:
        return False
    return _activation_of(graph, node).signature(graph) == _activation_of(graph, first).signature(graph)


def _stacked(parts: list[Tensor]) -> Tensor:
    channels = sum(part.shape[0] for part in parts)
    return derived((channels, *parts[0].shape[1:]), "float32", _concatenated, *parts)


def _concatenated(*parts: Array) -> Array:
    return np.concatenate(parts)


@at_each("Add")
def _parallel_convs(patch: Patch) -> Site | None:
    """The sum of convolutions of one tensor is one convolution, as when a RepVGG block is made ready for inference."""
    for one, other in (patch.node.inputs, patch.node.inputs[::-1]):
        source, first = _branch(patch, one)
        if first is None:
            continue
        if other == source:
            return _summed_site(patch, source, first, Convolution.depthwise_identity(first.in_channels))
        other_source, second = _branch(patch, other)
        if second and other_source == source:
            return _summed_site(patch, source, first, second)
    return None


def _branch(patch: Patch, name: str) -> tuple[str, Convolution | None]:
    """Return the input of the convolution that produces this operand alone, and that convolution, if there is one."""
    producer = patch.graph.producers.get(name)
    if producer is None or not is_convolution(patch.graph, producer) or not patch.graph.only_consumer(name):
        return name, None
    return producer.inputs[0], Convolution.of(patch.graph, producer)


def _summed_site(patch: Patch, source: str, first: Convolution, second: Convolution) -> Site | None:
    kernel = tuple(max(sides) for sides in zip(first.kernel, second.kernel, strict=True))
    groups = int(np.gcd(first.groups, second.groups))
    first = first.zero_padded_to(kernel).regrouped(groups)
    second = second.zero_padded_to(kernel).regrouped(groups)
    if first.window != second.window or first.weights.shape != second.weights.shape:
        return None
    for name in patch.node.inputs:
        if name != source:
            patch.absorb(patch.graph.producers[name])
    weights = _sum(first.weights, second.weights)
    total = replace(first, weights=weights, bias=_sum(first.bias_or_zeros, second.bias_or_zeros))
    return patch.site(total.add_to(patch, source))


def _sum(first: Tensor, second: Tensor) -> Tensor:
    return derived(first.shape, "float32", np.add, first, second)


@at_each("Conv")
def _conv_before_resize(patch: Patch) -> Site | None:
    """A 1x1 convolution mixes channels and a Resize mixes pixels, so the convolution can run on the smaller plane."""
    graph = patch.graph
    convolution = Convolution.of(graph, patch.node)
    before = graph.producers.get(patch.source)
    if not convolution.is_pointwise or before is None or not graph.only_consumer(patch.source):
        return None
    if before.op == "Concat" and Operation.of(graph, before).axis(1) == 1:
        return _through_concat(patch, convolution, before)
    if not _enlarges(graph, before):
        return None
    patch.absorb(before)
    activation = Activation(patch.node.outputs[0])
    if before.attrs.get("mode", "nearest") == "nearest":  # it only copies pixels, so it can follow the activation too
        activation = activation_after(graph, patch.node.outputs[0])
    small = activation.add_to(patch, convolution.add_to(patch, before.inputs[0]))
    return patch.site_of({activation.result: resized_like(patch, before, small)})


def _through_concat(patch: Patch, convolution: Convolution, concat: Node) -> Site | None:
    """Split the convolution of a Concat, as in a feature pyramid, into a sum of one convolution for each input."""
    graph = patch.graph
    if len(graph.variable_inputs(concat)) != 2 or len(concat.inputs) != 2:
        return None
    first_width = graph.in_shape(concat)[1]
    spans = (range(first_width), range(first_width, convolution.in_channels))
    for enlarged, other in ((0, 1), (1, 0)):
        resize = graph.producers.get(concat.inputs[enlarged])
        if resize is None or not _enlarges(graph, resize) or not graph.only_consumer(resize.outputs[0]):
            continue
        patch.absorb(resize, concat)
        small = replace(convolution.with_input_channels(spans[enlarged]), bias=None).add_to(patch, resize.inputs[0])
        large = convolution.with_input_channels(spans[other]).add_to(patch, concat.inputs[other])
        return patch.site(patch.add("Add", resized_like(patch, resize, small), large))
    return None


def _enlarges(graph: Graph, node: Node) -> bool:
    if node.op != "Resize" or node.attrs.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        return False
    before, after = graph.in_shape(node), graph.out_shape(node)
    return before[:2] == after[:2] and prod(after) > prod(before)


@at_each("AveragePool", "GlobalAveragePool")
def _pool_before_conv(patch: Patch) -> Site | None:
    """A 1x1 convolution mixes channels and an average pool mixes pixels, so the pool can shrink the plane first."""
    before = patch.absorb_producer(patch.source, "Conv")
    if not patch.graph.only_consumer(patch.source) or patch.out_shape == patch.in_shape:
        return None
    convolution = Convolution.of(patch.graph, before)
    counts_padding = patch.operation.attr("count_include_pad") and any(floored_window(patch).pads)
    if not convolution.is_pointwise or counts_padding:  # padding that counts would dilute the bias
        return None
    return patch.site(convolution.add_to(patch, patch.repeat(patch.node, before.inputs[0])))


REWRITES = (
    Rewrite(
        id="output-through-conv",
        description="Pass each output that also feeds a convolution through an identity convolution",
        matches="A convolution whose result feeds another, and is also an output or is read by another kind of node.",
        ensures="Only convolutions read the result. All other readers get a copy made by a 3x3 depthwise convolution.",
        cures=("field-shared-output-hang",),
        sites=_output_through_conv,
    ),
    Rewrite(
        id="split-into-convs",
        description="Fold each Split or Slice of channels into the convolution before it",
        matches="A convolution without groups, and its activation, whose result is only cut along the channels.",
        ensures="A convolution and an activation for each piece, and no cut.",
        cures=("slice-bounds", "slice-step"),
        may_be_faster=True,
        sites=_split_into_convs,
    ),
    Rewrite(
        id="sibling-convs",
        description="Merge convolutions that read the same tensor into one",
        matches="Convolutions without groups that have the same input, window and activation.",
        ensures="One convolution and one activation, then a Split. The pieces then share one 8-bit scale.",
        may_be_faster=True,
        sites=_sibling_convs,
    ),
    Rewrite(
        id="parallel-convs",
        description="Merge convolutions whose results are added into one",
        matches="An Add of two convolutions of one tensor whose windows line up, or of a convolution and its own "
        "input.",
        ensures="One convolution, and no Add.",
        may_be_faster=True,
        sites=_parallel_convs,
    ),
    Rewrite(
        id="conv-before-resize",
        description="Move each 1x1 convolution ahead of the Resize that feeds it",
        matches="A 1x1 convolution of an enlarged tensor, alone or joined to one other by a Concat.",
        ensures="The convolution runs on the small plane. An Add takes the place of the Concat.",
        may_be_faster=True,
        sites=_conv_before_resize,
    ),
    Rewrite(
        id="pool-before-conv",
        description="Move each average pool ahead of the 1x1 convolution that feeds it",
        matches="A 1x1 convolution followed at once by an average pool that shrinks the plane, as in DenseNet.",
        ensures="The convolution runs on the small plane.",
        may_be_faster=True,
        sites=_pool_before_conv,
    ),
)
