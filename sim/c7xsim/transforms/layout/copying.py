"""Repeating and reordering a tensor's elements with Slice and Concat, which TIDL has where it lacks the rest."""

from collections.abc import Sequence

from c7xsim.graph.ir import Shape
from c7xsim.transforms.patch import NoMatchError, Patch

_MOST_RUNS = 16


def picked(patch: Patch, source: str, axis: int, indices: Sequence[int]) -> str:
    """These places along an axis, as a Slice for each run of neighbours and a Concat. Not for many runs."""
    runs: list[range] = []
    for index in indices:
        if runs and runs[-1].stop == index:
            runs[-1] = range(runs[-1].start, index + 1)
        else:
            runs.append(range(index, index + 1))
    if len(runs) > _MOST_RUNS:
        raise NoMatchError
    pieces = {run: patch.slice(source, axis, run.start, run.stop) for run in dict.fromkeys(runs)}
    if len(runs) == 1:
        return pieces[runs[0]]
    return patch.add("Concat", *(pieces[run] for run in runs), axis=axis)


def tiled(patch: Patch, source: str, shape: Shape) -> str:
    """The tensor repeated along each axis until it has this shape, by Concats of two inputs that double it."""
    sides = (1,) * (len(shape) - len(patch.shape(source))) + patch.shape(source)
    source = patch.reshape(source, sides)
    for axis, (side, wanted) in enumerate(zip(sides, shape, strict=True)):
        once = source
        for bit in f"{wanted // side:b}"[1:]:
            source = patch.add("Concat", source, source, axis=axis)
            if bit == "1":
                source = patch.add("Concat", source, once, axis=axis)
    return source
