"""Find each layer's partner in the other model.

A name alone is weak evidence: exporters rename layers, and numbered names shift when a layer is inserted. So a name
comes first only where the structure agrees too, and otherwise structure and order decide.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from c7xsim.graph.ir import Shape
from c7xsim.results.simulation import LayerResult
from c7xsim.studies.matching import Partners, aligned, paired_by_key

# What a pair is worth in the alignment. All the likenesses of unequal layers together are worth less than equality.
_ALREADY_PAIRED = 16
_SAME_STRUCTURE = 8
_SAME_TYPE = 2
_SAME_NAME = 2
_SAME_SHAPES = 1  # for the inputs, and again for the output


class Structure(Struct, frozen=True):
    """A structure is what a layer computes, as far as a saved result tells."""

    type: str
    inputs: tuple[Shape, ...]
    output: Shape
    weights: int


class _NamedStructure(NamedTuple):
    name: str
    structure: Structure


def structure_of(layer: LayerResult, same_size: bool = True) -> Structure:
    """Return the layer's structure. Between two input sizes or batches, only the channels of its shapes count."""
    shapes = [*layer.input_shapes, layer.output_shape]
    if not same_size:
        shapes = [shape[1:-2] for shape in shapes]
    weights = layer.weight_bytes * 8 // max(layer.bits, 1)
    return Structure(layer.type, tuple(shapes[:-1]), shapes[-1], weights)


def pair_layers(before: Sequence[LayerResult], after: Sequence[LayerResult], same_size: bool) -> Partners:
    """Pair layers by name and structure; then in order; then those that moved, by structure or else by name."""
    old = [_NamedStructure(layer.name, structure_of(layer, same_size)) for layer in before]
    new = [_NamedStructure(layer.name, structure_of(layer, same_size)) for layer in after]

    def paired_by(key: Callable[[_NamedStructure], Hashable], known: Partners) -> Partners:
        return paired_by_key([key(layer) for layer in old], [[key(layer)] for layer in new], known)

    partners = paired_by(lambda layer: layer, {})
    partners |= _paired_in_order(old, new, partners)
    partners |= paired_by(lambda layer: layer.structure, partners)
    partners |= paired_by(lambda layer: (layer.name, layer.structure.type), partners)
    return partners


def _paired_in_order(old: list[_NamedStructure], new: list[_NamedStructure], known: Partners) -> Partners:
    """The known pairs hold the alignment in place, so a changed layer pairs only with one between its neighbours."""
    numbers: dict[Hashable, int] = {}

    def numbered(values: Sequence[Hashable]) -> NDArray[np.int64]:
        return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)

    names = numbered([layer.name for layer in new])
    structures = numbered([layer.structure for layer in new])
    types = numbered([layer.structure.type for layer in new])
    inputs = numbered([layer.structure.inputs for layer in new])
    outputs = numbered([layer.structure.output for layer in new])
    is_free = ~np.isin(np.arange(len(new)), list(known.values()))

    # A layer can only have changed if its model has more like it than the other has. Otherwise it has only moved.
    surplus = Counter(layer.structure for layer in old)
    surplus.subtract(layer.structure for layer in new)
    may_be_changed = np.array([surplus[layer.structure] < 0 for layer in new], bool)

    def scores(index: int, columns: slice) -> NDArray[np.int64]:
        name, structure = old[index]
        if index in known:
            return np.where(np.arange(columns.start, columns.stop) == known[index], _ALREADY_PAIRED, 0)
        row = np.where(structures[columns] == numbers.get(structure), _SAME_STRUCTURE, 0)
        if surplus[structure] > 0:
            alike = may_be_changed[columns] & (types[columns] == numbers.get(structure.type))
            row[alike] += _SAME_TYPE
            row[alike & (names[columns] == numbers.get(name))] += _SAME_NAME
            row[alike & (inputs[columns] == numbers.get(structure.inputs))] += _SAME_SHAPES
            row[alike & (outputs[columns] == numbers.get(structure.output))] += _SAME_SHAPES
        return np.where(is_free[columns], row, 0)

    return aligned(range(len(old)), range(len(new)), scores)
