"""Padding that mirrors or repeats the edge is made of the tensor's own rows and columns."""

import numpy as np

from c7xsim.graph.shapes.layout import padding
from c7xsim.transforms.layout.copying import picked
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("Pad")
def _sites(patch: Patch) -> Site | None:
    mode = patch.operation.attr("mode", "constant")
    if mode == "constant":
        return None
    result = patch.source
    for axis, added in enumerate(padding(patch.operation)):
        places = np.pad(np.arange(patch.in_shape[axis]), added, mode)  # NumPy's modes have ONNX's names
        result = picked(patch, result, axis, places.tolist())
    return patch.site(result)


REWRITE = Rewrite(
    id="pad-by-concat",
    description="Replace each reflecting or edge Pad with Slices and Concats",
    matches="A Pad in reflect, edge or wrap mode, by up to 7 pixels a side.",
    ensures="For each padded axis, Slices of the edge and a Concat.",
    keeps_result=True,
    cures=("pad-mode",),
    may_be_faster=False,
    sites=_sites,
)
