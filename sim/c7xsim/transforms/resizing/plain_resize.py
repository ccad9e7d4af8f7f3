"""Many spellings of Resize take the same pixels as the one that TIDL lists."""

import numpy as np

from c7xsim.base.units import ceil_div
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import Operation
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.resizing.sampling import (
    OPSET_WITH_SAMPLING_MODES,
    Sampling,
    is_by_sizes,
    listed_resize,
    samplings_of,
)
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule

_OPTIONS = ("antialias", "exclude_outside", "axes")
_SAME_POSITION = 1e-6  # of a pixel


@at_each("Resize")
def _sites(patch: Patch) -> Site | None:
    samplings = samplings_of(patch.graph, patch.node)
    least = max(ceil_div(sampling.after, sampling.before) for sampling in samplings)
    scale = 1 << (least - 1).bit_length()
    if scale == 1:
        return None
    for mode, coordinates in (("nearest", "asymmetric"), ("linear", "half_pixel")):
        if not all(_starts_like(sampling, scale, mode, coordinates) for sampling in samplings):
            continue
        if _is_spelt(patch.operation, samplings, scale, coordinates):
            return None
        result = listed_resize(patch, patch.source, [scale, scale], mode)
        for axis in (2, 3):
            result = patch.slice(result, axis, 0, patch.out_shape[axis])
        return patch.site(result, OPSET_WITH_SAMPLING_MODES if mode == "linear" else 0)
    return None


def _starts_like(sampling: Sampling, scale: int, mode: str, coordinates: str) -> bool:
    """Its output is the first part of that listed Resize's."""
    listed = Sampling(sampling.before, sampling.after, scale, mode, coordinates)
    return bool(np.abs(listed.positions() - sampling.positions()).max() < _SAME_POSITION)


def _is_spelt(operation: Operation, samplings: list[Sampling], scale: int, coordinates: str) -> bool:
    """It is written as the listed one already."""
    if is_by_sizes(operation) or any(operation.attr(option) for option in _OPTIONS):
        return False
    rows, columns = samplings
    is_floored = rows.mode == "linear" or rows.rounding == "floor"
    return rows.scale == columns.scale == scale and rows.coordinates == coordinates and is_floored


def _ti_takes(graph: Graph, node: Node) -> bool:
    rows, columns = samplings_of(graph, node)
    return is_by_sizes(Operation.of(graph, node)) and rows.after % rows.before == columns.after % columns.before == 0


REWRITE = Rewrite(
    id="plain-resize",
    description="Write each Resize by a power-of-2 scale, in the sampling mode that TIDL lists",
    matches="A Resize that takes the same pixels as one by a power of 2: by sizes, in another sampling mode, or "
    "to a size a little short of that.",
    ensures="A Resize by scales: asymmetric with floor if nearest, else half_pixel. Slices crop what is too much.",
    keeps_result=True,
    cures=("resize-scale", "resize-sampling", "resize-mode"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_resize_params_size_to_scale", on_by_default=False, takes=_ti_takes),),
)
