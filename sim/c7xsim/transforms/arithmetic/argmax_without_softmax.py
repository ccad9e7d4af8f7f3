"""Softmax keeps the order of a row's values, so it does not change which is the largest."""

from c7xsim.graph.shapes import Operation
from c7xsim.transforms.arithmetic.softmaxes import softmax_axes
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("ArgMax")
def _sites(patch: Patch) -> Site | None:
    before = patch.graph.producers.get(patch.source)
    if before is None or before.op not in ("Softmax", "LogSoftmax"):
        return None
    if patch.operation.axis(0) not in softmax_axes(Operation.of(patch.graph, before)):
        return None
    patch.cover(before)
    return patch.site(patch.repeat(patch.node, before.inputs[0]))


REWRITE = Rewrite(
    id="argmax-without-softmax",
    description="Drop the Softmax before each ArgMax",
    matches="An ArgMax of a Softmax or LogSoftmax along the same axis.",
    ensures="The ArgMax reads the scores themselves.",
    keeps_result=True,
    cures=("softmax-axis", "softmax-slow", "field-softmax-create", "lookup-refused", "operator-unsupported"),
    may_be_faster=True,
    sites=_sites,
)
