"""The sizes and modes that a planned call uses, to hold against those that were measured."""

from math import prod

from c7xsim.compiler.target import Target
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.targets.uncertainty import Coverage, Mode


def coverage_of(plan: Plan, target: Target) -> Coverage:
    """Return what a timing of this call would cover."""
    modes: set[Mode] = set()
    if _is_transformer(plan):
        modes.add("transformer")
    if target.cores > 1:
        modes.add("cores_by_layer" if target.splits_layers else "cores_by_frame")
    if target.batch > target.replicas:
        modes.add("batch")
    if plan.chains:
        modes.add("high_res")
    return Coverage(max(output_bytes(plan), default=0), frozenset(modes))


def output_bytes(plan: Plan) -> list[int]:
    """Return the size of each step's output. A layer on the Arm counts a byte an element, as if it had 8 bits."""
    sizes = []
    for step in plan.steps:
        output = plan.program.values[step.layer.outputs[0]]
        sizes.append(prod(output.shape) if step.layer.on_arm else output.bytes)
    return sizes


def _is_transformer(plan: Plan) -> bool:
    """Tell whether MatMul and layer norm layers number over a tenth of the MMA's layers.

    YOLO26 has fewer, and was measured on a board.
    """
    offloaded = [step.layer for step in plan.steps if not step.layer.on_arm]
    typical = sum(layer.kind in (kinds.MATMUL, kinds.LAYERNORM) for layer in offloaded)
    return typical > 0.1 * sum(layer.unit == "mma" for layer in offloaded)
