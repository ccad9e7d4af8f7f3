"""Once a Reshape has made the step an axis of its own, a plain Slice of that axis does what the step did."""

from c7xsim.transforms.axes import HEIGHT, on_height
from c7xsim.transforms.layout.copying import picked
from c7xsim.transforms.layout.slices import cuts_of, has_a_step
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Slice")
def _sites(patch: Patch) -> Site | None:
    if not has_a_step(patch.graph, patch.node):
        return None
    result = patch.source
    shape = list(patch.in_shape)
    for axis, cut in cuts_of(patch).items():
        shape[axis] = len(cut)
        result = patch.reshape(_stepped(patch, on_height(patch, result, axis), cut), shape)
    return patch.site(result)


def _stepped(patch: Patch, rows: str, cut: range) -> str:
    """The rows that the cut names, in some shape."""
    if cut.step < 2 or len(cut) == 1:
        return picked(patch, rows, HEIGHT, cut)
    _, channels, height, width = patch.shape(rows)
    length = len(cut) * cut.step
    start = max(0, min(cut.start, height - length))
    if length > height:  # the last step is not whole, so some rows are added that are then left out
        whole_steps = patch.add("Pad", rows, pads=[0, 0, 0, 0, 0, 0, length - height, 0])
    else:
        whole_steps = patch.slice(rows, HEIGHT, start, start + length)
    by_step = patch.reshape(whole_steps, (1, channels * len(cut), cut.step, width))
    return patch.slice(by_step, HEIGHT, cut.start - start, cut.start - start + 1)


REWRITE = Rewrite(
    id="strided-slice-by-reshape",
    description="Replace each Slice that has a step with Reshapes and plain Slices",
    matches="A Slice with a step along any axes, or one that reverses 16 places at most.",
    ensures="Slices at step 1, each of the height of four axes.",
    keeps_result=True,
    cures=("slice-step",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_nonsingular_strided_slice_to_gather", on_by_default=True),),
)
