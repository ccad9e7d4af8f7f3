"""The larger or the smaller of two tensors, from operators that every release has."""

from c7xsim.transforms.patch import Patch


def extreme_of(patch: Patch, op: str, first: str, second: str) -> str:
    """`op` is "Max" or "Min". Only the second tensor may be a constant."""
    excess = patch.add("Relu", patch.add("Add", patch.add("Mul", first, -1), second))  # of the second over the first
    if op == "Max":
        return patch.add("Add", first, excess)
    return patch.add("Add", patch.add("Mul", excess, -1), second)
