"""Any Transpose can be made of ones that swap the middle two of four axes."""

from c7xsim.graph.ir import Graph, Node, real_rank
from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.transforms.axes import reshaped_transpose, transposed_in_steps
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Transpose")
def _sites(patch: Patch) -> Site | None:
    order = permutation(patch.operation)
    if len(order) < 4 or (len(order) == 4 and order[0] == 0):
        return None
    result = patch.node.outputs[0]
    after = patch.graph.only_consumer(result)
    if after and after.op == "Reshape":  # so that no tensor of many axes is left
        patch.cover(after)
        result = after.outputs[0]
    return patch.site_of({result: transposed_in_steps(patch, patch.source, patch.in_shape, order, patch.shape(result))})


def _has_many_axes_between_reshapes(graph: Graph, node: Node) -> bool:
    after = graph.only_consumer(node.outputs[0])
    return real_rank(graph.in_shape(node)) > 4 and after is not None and reshaped_transpose(graph, after) is not None


def _moves_width_to_the_front(graph: Graph, node: Node) -> bool:
    order = permutation(Operation.of(graph, node))
    return len(order) - 1 in order[:-4]


REWRITE = Rewrite(
    id="transpose-in-steps",
    description="Replace each Transpose of many axes with Transposes of four",
    matches="A Transpose of more than four axes, or of four that moves the batch, with the Reshapes around it.",
    ensures="Transposes of four axes that leave the first in place.",
    keeps_result=True,
    cures=("transpose-axes", "tensor-rank"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(
        TiRule("optimize_reshp_tr_reshp", on_by_default=True, takes=_has_many_axes_between_reshapes),
        TiRule(
            "break_transpose_of_width_to_dim1_dim2_of_input_more_than_4d",
            on_by_default=True,
            takes=_moves_width_to_the_front,
        ),
    ),
)
