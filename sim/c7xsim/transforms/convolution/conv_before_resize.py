"""A 1x1 convolution mixes channels and a Resize mixes pixels, so the convolution can run on the smaller plane."""

from math import prod

from msgspec.structs import replace

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.activations import Activation, activation_after
from c7xsim.transforms.convolutions import Convolution
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import resized_like
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Conv")
def _sites(patch: Patch) -> Site | None:
    graph = patch.graph
    convolution = Convolution.of(graph, patch.node)
    before = graph.producers.get(patch.source)
    if not convolution.is_pointwise or before is None or not graph.only_consumer(patch.source):
        return None
    if before.op == "Concat" and Operation.of(graph, before).axis(1) == 1:
        return _through_concat(patch, convolution, before)
    if not _enlarges(graph, before):
        return None
    patch.cover(before)
    activation = Activation(patch.node.outputs[0])
    if before.attrs.get("mode", "nearest") == "nearest":  # it only copies pixels, so it can follow the activation too
        activation = activation_after(graph, patch.node.outputs[0])
    small = activation.add_to(patch, convolution.add_to(patch, before.inputs[0]))
    return patch.site_of({activation.result: resized_like(patch, before, small)})


def _through_concat(patch: Patch, convolution: Convolution, concat: Node) -> Site | None:
    """As in a feature pyramid: the convolution of the joined tensors is the sum of one convolution for each."""
    graph = patch.graph
    if len(graph.variable_inputs(concat)) != 2 or len(concat.inputs) != 2:
        return None
    first_width = graph.in_shape(concat)[1]
    spans = (range(first_width), range(first_width, convolution.in_channels))
    for enlarged, other in ((0, 1), (1, 0)):
        resize = graph.producers.get(concat.inputs[enlarged])
        if resize is None or not _enlarges(graph, resize) or not graph.only_consumer(resize.outputs[0]):
            continue
        patch.cover(resize, concat)
        small = replace(convolution.taking(spans[enlarged]), bias=None).add_to(patch, resize.inputs[0])
        large = convolution.taking(spans[other]).add_to(patch, concat.inputs[other])
        return patch.site(patch.add("Add", resized_like(patch, resize, small), large))
    return None


def _enlarges(graph: Graph, node: Node) -> bool:
    if node.op != "Resize" or node.attrs.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        return False
    before, after = graph.in_shape(node), graph.out_shape(node)
    return before[:2] == after[:2] and prod(after) > prod(before)


REWRITE = Rewrite(
    id="conv-before-resize",
    description="Move each 1x1 convolution ahead of the Resize that feeds it",
    matches="A 1x1 convolution of an enlarged tensor, alone or joined to one other by a Concat.",
    ensures="The convolution runs on the small plane. An Add takes the place of the Concat.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
)
