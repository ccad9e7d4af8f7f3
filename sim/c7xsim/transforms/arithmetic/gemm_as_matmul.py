"""Gemm is a matrix product with options, each of which is a plain operator or a change to its weights."""

from c7xsim.graph.ir import Array, Tensor
from c7xsim.graph.weights import derived
from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site, TiRule


@at_each("Gemm")
def _sites(patch: Patch) -> Site | None:
    operation = patch.operation
    left = _operand(patch, 0, operation.attr("transA"), 1)
    right = _operand(patch, 1, operation.attr("transB"), operation.attr("alpha", 1))
    result = patch.add("MatMul", left, right)
    if operation.has(2):
        result = patch.add("Add", result, _operand(patch, 2, False, operation.attr("beta", 1)))
    return patch.site(result)


def _operand(patch: Patch, index: int, is_transposed: bool, factor: float) -> str | Tensor:
    name = patch.node.inputs[index]
    tensor = patch.tensor(name)
    if tensor.constant and (is_transposed or factor != 1):
        shape = tensor.shape[::-1] if is_transposed else tensor.shape
        return derived(shape, "float32", _prepared, tensor, is_transposed=is_transposed, factor=factor)
    if is_transposed:
        name = patch.transpose(name, (1, 0))
    return name if factor == 1 else patch.add("Mul", name, factor)


def _prepared(values: Array, is_transposed: bool, factor: float) -> Array:
    return (values.T if is_transposed else values) * factor


REWRITE = Rewrite(
    id="gemm-as-matmul",
    description="Replace each Gemm that has options with MatMul and Add",
    matches="Any Gemm: with alpha, beta or transA, a bias that is not one row, or two variable inputs.",
    ensures="A MatMul and an Add. Factors and transposes of constants are folded into them.",
    keeps_result=True,
    cures=("gemm-options", "fc-input"),
    may_be_faster=False,
    sites=_sites,
    ti_rules=(TiRule("convert_gemm_to_matmul_and_add", on_by_default=False),),
)
