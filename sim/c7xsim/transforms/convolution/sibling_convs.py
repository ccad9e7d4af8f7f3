"""Convolutions of the same input can share one pass over it, and one panel of the MMA."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Array, Graph, Node, Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.activations import Activation, activation_after
from c7xsim.transforms.convolutions import Convolution, is_convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    first = Convolution.of(graph, patch.node)
    siblings = [node for node in graph.consumers[patch.source] if _is_like(graph, node, patch.node)]
    if first.groups > 1 or len(siblings) < 2 or siblings[0] is not patch.node:
        return None
    patch.cover(*siblings[1:])
    parts = [Convolution.of(graph, node) for node in siblings]
    merged = replace(first, weights=_stacked([part.weights for part in parts]))
    if any(part.bias for part in parts):
        merged = replace(merged, bias=_stacked([part.bias_or_zeros for part in parts]))

    activations = [_activation_of(graph, node) for node in siblings]
    for activation in activations[1:]:
        patch.cover(*activation.nodes)
    result = activations[0].add_to(patch, merged.add_to(patch, patch.source))
    pieces = patch.split(result, [part.out_channels for part in parts], axis=1)
    return patch.site_of({activation.result: piece for activation, piece in zip(activations, pieces, strict=True)})


def _activation_of(graph: Graph, node: Node) -> Activation:
    return activation_after(graph, node.outputs[0])


def _is_like(graph: Graph, node: Node, first: Node) -> bool:
    """The same window and the same activation."""
    if not is_convolution(graph, node) or Convolution.of(graph, node).window != Convolution.of(graph, first).window:
        return False
    return _activation_of(graph, node).signature(graph) == _activation_of(graph, first).signature(graph)


def _stacked(parts: list[Tensor]) -> Tensor:
    channels = sum(part.shape[0] for part in parts)
    return derived((channels, *parts[0].shape[1:]), "float32", _concatenated, *parts)


def _concatenated(*parts: Array) -> Array:
    return np.concatenate(parts)


REWRITE = Rewrite(
    id="sibling-convs",
    description="Merge convolutions that read the same tensor into one",
    matches="Convolutions without groups that have the same input, window and activation.",
    ensures="One convolution and one activation, then a Split. The pieces then share one 8-bit scale.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
)
