"""Two Transposes in a row are one or none, and so are two Reshapes."""

from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.layout import permutation
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Transpose", "Reshape")
def _sites(patch: Patch) -> Site | None:
    before = patch.graph.producers.get(patch.source)
    if before is None or before.op != patch.node.op:
        return None
    patch.cover(before)
    if before.op == "Reshape":
        return patch.site(patch.reshape(before.inputs[0], patch.out_shape))
    first = permutation(Operation.of(patch.graph, before))
    return patch.site(patch.transpose(before.inputs[0], [first[axis] for axis in permutation(patch.operation)]))


REWRITE = Rewrite(
    id="merged-moves",
    description="Merge Transposes, or Reshapes, that follow each other",
    matches="A Transpose of a Transpose, or a Reshape of a Reshape.",
    ensures="One node, or none where they undo each other.",
    keeps_result=True,
    cures=("tensor-rank", "transpose-pattern", "reshape-pattern"),
    may_be_faster=True,
    sites=_sites,
)
