"""The sum of convolutions of one tensor is one convolution, as when a RepVGG block is made ready for inference."""

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.convolutions import Convolution, filled, is_convolution
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Add")
def _sites(patch: Patch) -> Site | None:
    for one, other in (patch.node.inputs, patch.node.inputs[::-1]):
        source, first = _branch(patch, one)
        if first is None:
            continue
        if other == source:
            return _merged(patch, source, first, _identity(first))
        other_source, second = _branch(patch, other)
        if second and other_source == source:
            return _merged(patch, source, first, second)
    return None


def _branch(patch: Patch, name: str) -> tuple[str, Convolution | None]:
    """The convolution that gives this operand and nothing else, and its input."""
    producer = patch.graph.producers.get(name)
    if producer is None or not is_convolution(patch.graph, producer) or not patch.graph.only_consumer(name):
        return name, None
    return producer.inputs[0], Convolution.of(patch.graph, producer)


def _identity(like: Convolution) -> Convolution:
    channels = like.in_channels
    if channels != like.out_channels:
        raise NoMatchError
    return Convolution(filled((channels, 1, 1, 1), 1), groups=channels)


def _merged(patch: Patch, source: str, first: Convolution, second: Convolution) -> Site | None:
    kernel = tuple(max(sides) for sides in zip(first.kernel, second.kernel, strict=True))
    groups = int(np.gcd(first.groups, second.groups))
    first = first.grown_to(kernel).regrouped(groups)
    second = second.grown_to(kernel).regrouped(groups)
    if first.window != second.window or first.weights.shape != second.weights.shape:
        return None
    for name in patch.node.inputs:
        if name != source:
            patch.cover(patch.graph.producers[name])
    weights = _sum(first.weights, second.weights)
    total = replace(first, weights=weights, bias=_sum(first.bias_or_zeros, second.bias_or_zeros))
    return patch.site(total.add_to(patch, source))


def _sum(first: Tensor, second: Tensor) -> Tensor:
    return derived(first.shape, "float32", np.add, first, second)


REWRITE = Rewrite(
    id="parallel-convs",
    description="Merge convolutions whose results are added into one",
    matches="An Add of two convolutions of one tensor whose windows line up, or of a convolution and its own input.",
    ensures="One convolution, and no Add.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
)
