"""Exporters leave nodes that hand on their input as it is. TIDL may refuse one, or spend a layer on it."""

from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.layout import padding, permutation, slices
from c7xsim.graph.shapes.windows import Window, window_of
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import samplings_of
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule, is_a

_IDLE_IF_SAME_SHAPE = ("Reshape", "Flatten", "Squeeze", "Expand", "Tile", "Concat", "Split")
_NEUTRAL = {"Add": 0, "Sub": 0, "Mul": 1, "Div": 1, "Pow": 1}


@at_each(*_IDLE_IF_SAME_SHAPE, *_NEUTRAL, "Slice", "Pad", "Transpose", "Resize", "MaxPool", "AveragePool")
def _sites(patch: Patch) -> Site | None:
    if patch.out_shape != patch.in_shape or patch.tensor(patch.source).constant or not _is_idle(patch):
        return None
    return patch.site(patch.source)


def _is_idle(patch: Patch) -> bool:
    """Of a node that keeps its input's shape."""
    operation = patch.operation
    op = patch.node.op
    if op in _NEUTRAL:
        return _is_all(operation.tensor(1), _NEUTRAL[op])
    if op == "Slice":
        return all(part.step > 0 for part in slices(operation).values())
    if op == "Pad":
        return all(added == (0, 0) for added in padding(operation))
    if op == "Transpose":
        return permutation(operation) == list(range(len(patch.in_shape)))
    if op == "Resize":
        return all(sampling.is_idle() for sampling in samplings_of(patch.graph, patch.node))
    if op.endswith("Pool"):
        return window_of(operation) == Window()
    return True


def _is_all(operand: Tensor, number: float) -> bool:
    return operand.value is not None and bool((operand.value == number).all())


REWRITE = Rewrite(
    id="no-ops",
    description="Remove nodes that do nothing",
    matches="A Resize by 1, a Slice of everything, a Pad of nothing, a product with 1, and the like.",
    ensures="Their readers read their input.",
    keeps_result=True,
    cures=("operator-too-new", "pool-shape", "reshape-pattern", "resize-sampling", "pad-mode", "slice-bounds"),
    may_be_faster=True,
    sites=_sites,
    ti_rules=(
        TiRule("eliminate_noop_slice", on_by_default=True, takes=is_a("Slice")),
        TiRule("remove_unity_resize", on_by_default=False, takes=is_a("Resize")),
    ),
)
