"""TDA4VM multiplies two variables only if both are signed. A ReLU's output is not, but its negative is."""

from c7xsim.transforms.patch import Patch, at_each
from c7xsim.transforms.rewrite import Rewrite, Site


@at_each("MatMul")
def _sites(patch: Patch) -> Site | None:
    operands = patch.graph.variable_inputs(patch.node)
    if len(operands) < 2:
        return None
    sign = 1
    for index, name in enumerate(patch.node.inputs):
        producer = patch.graph.producers.get(name)
        if producer and producer.op in ("Relu", "Clip"):
            operands[index] = patch.add("Mul", name, -1)
            sign = -sign
    if operands == list(patch.node.inputs):
        return None
    product = patch.add("MatMul", *operands)
    return patch.site(product if sign == 1 else patch.add("Mul", product, sign))


REWRITE = Rewrite(
    id="signed-matmul",
    description="Negate each ReLU's output before a MatMul, and the product after it",
    matches="A MatMul of two variables, one or both from a Relu or a Clip, as in linear attention.",
    ensures="Both operands are signed.",
    keeps_result=True,
    cures=("matmul-sign",),
    may_be_faster=False,
    sites=_sites,
)
