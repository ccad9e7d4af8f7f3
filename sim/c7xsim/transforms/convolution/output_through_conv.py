"""The cure that worked for the user whose board hung on a tensor that both left a subgraph and fed a convolution."""

from c7xsim.transforms.activations import activation_after
from c7xsim.transforms.convolutions import Convolution, filled, is_convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    activation = activation_after(graph, patch.node.outputs[0])
    readers = graph.consumers.get(activation.result, [])
    convolutions = [reader for reader in readers if is_convolution(graph, reader)]
    may_leave = activation.result in graph.outputs or len(readers) > len(convolutions)
    if not convolutions or not may_leave:
        return None

    inner = activation.add_to(patch, patch.repeat(patch.node))
    channels = patch.out_shape[1]
    identity = Convolution(filled((channels, 1, 1, 1), 1), groups=channels).squared()
    results = {activation.result: identity.add_to(patch, inner)}
    for reader in convolutions:
        patch.cover(reader)
        results[reader.outputs[0]] = patch.repeat(reader, inner)
    return patch.site_of(results)


REWRITE = Rewrite(
    id="output-through-conv",
    description="Pass each output that also feeds a convolution through an identity convolution",
    matches="A convolution whose result feeds another, and is also an output or is read by another kind of node.",
    ensures="Only convolutions read it. All else reads a copy made by a 3x3 depthwise convolution.",
    keeps_result=True,
    cures=("field-shared-output-hang",),
    may_be_faster=False,
    sites=_sites,
)
