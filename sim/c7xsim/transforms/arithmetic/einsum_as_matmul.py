"""An Einsum of two tensors is a MatMul, once its axes are sorted by which of the tensors have them."""

from math import prod

import numpy as np

from c7xsim.graph.ir import Graph, Node, Shape, Tensor
from c7xsim.graph.shapes.matrices import einsum_sides
from c7xsim.graph.weights import derived
from c7xsim.transforms.axes import transposed_in_steps
from c7xsim.transforms.patch import NoMatchError, Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Einsum")
def _sites(patch: Patch) -> Site | None:
    sides, output = einsum_sides(patch.operation)
    terms = _equation(patch.node).partition("->")[0].split(",")
    if len(terms) != 2:
        return None
    left, right = terms
    shared = [letter for letter in output if letter in left and letter in right]
    rows = [letter for letter in output if letter not in right]
    columns = [letter for letter in output if letter not in left]
    summed = [letter for letter in left if letter in right and letter not in output]

    first = _sorted_operand(patch, 0, left, [shared, rows, summed], sides)
    second = _sorted_operand(patch, 1, right, [shared, summed, columns], sides)
    letters = shared + rows + columns
    order = [letters.index(letter) for letter in output]
    product = patch.add("MatMul", first, second)
    return patch.site(transposed_in_steps(patch, product, _shape_of(letters, sides), order, patch.out_shape))


def _sorted_operand(
    patch: Patch, index: int, term: str, groups: list[list[str]], sides: dict[str, int]
) -> str | Tensor:
    """The operand with one axis for each group of letters. Not for a diagonal, a broadcast or a sum of its own."""
    operand = patch.operation.tensor(index)
    letters = groups[0] + groups[1] + groups[2]
    if sorted(letters) != sorted(term) or operand.shape != _shape_of(list(term), sides):
        raise NoMatchError
    order = [term.index(letter) for letter in letters]
    shape = (1, *(prod(_shape_of(group, sides)) for group in groups))
    if operand.constant:
        return derived(shape, "float32", np.transpose, operand, axes=order)
    return transposed_in_steps(patch, patch.node.inputs[index], operand.shape, order, shape)


def _shape_of(letters: list[str], sides: dict[str, int]) -> Shape:
    return tuple(sides[letter] for letter in letters)


def _equation(node: Node) -> str:
    return str(node.attrs["equation"]).replace(" ", "")


def _ti_takes(graph: Graph, node: Node) -> bool:
    return _equation(node) == "bnc,bchw->bnhw"


REWRITE = Rewrite(
    id="einsum-as-matmul",
    description="Replace each Einsum with a MatMul",
    matches="An Einsum of two tensors that sums only over axes that both have.",
    ensures="A MatMul, between Reshapes and Transposes of four axes.",
    keeps_result=True,
    cures=("operator-unsupported",),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("replace_einsum_with_matmul_and_basic_ops", on_by_default=True, takes=_ti_takes),),
)
