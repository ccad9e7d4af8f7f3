"""The sizes and modes that a planned call uses, to hold against those that were measured."""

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
    values = plan.program.values
    tensor_bytes = [values[step.layer.outputs[0]].bytes for step in plan.steps if not step.layer.on_arm]
    return Coverage(max(tensor_bytes, default=0), frozenset(modes))


def _is_transformer(plan: Plan) -> bool:
    """Tell whether MatMul and layer norm layers number over a tenth of the MMA's layers.

    YOLO26 has fewer, and was measured on a board.
    """
    offloaded = [step.layer for step in plan.steps if not step.layer.on_arm]
    typical = sum(layer.kind in (kinds.MATMUL, kinds.LAYERNORM) for layer in offloaded)
    return typical > 0.1 * sum(layer.unit == "mma" for layer in offloaded)
