"""YOLO's C2f block splits a tensor and then joins both halves again, with more."""

from c7xsim.graph.shapes import Operation
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Split")
def _sites(patch: Patch) -> Site | None:
    pieces = patch.node.outputs
    axis = patch.operation.axis(0)
    results = {}
    for concat in patch.graph.consumers.get(pieces[0], ()):
        if concat.op != "Concat" or Operation.of(patch.graph, concat).axis(1) != axis:
            continue
        first = concat.inputs.index(pieces[0])
        end = first + len(pieces)
        if concat.inputs[first:end] == pieces:
            patch.cover(concat)
            parts = (*concat.inputs[:first], patch.source, *concat.inputs[end:])
            results[concat.outputs[0]] = patch.add("Concat", *parts, axis=axis) if len(parts) > 1 else patch.source
    if not results:
        return None

    start = 0
    for piece in pieces:  # as Slices, those that nothing else reads fall away
        end = start + patch.shape(piece)[axis]
        results[piece] = patch.slice(patch.source, axis, start, end)
        start = end
    return patch.site_of(results)


REWRITE = Rewrite(
    id="rejoined-split",
    description="Join the whole tensor where a Concat joins all the pieces of its Split",
    matches="A Concat that takes every piece of a Split, in order.",
    ensures="The Concat reads the whole tensor. Only the pieces that something else reads are still cut out.",
    keeps_result=True,
    cures=(),
    may_be_faster=True,
    sites=_sites,
)
