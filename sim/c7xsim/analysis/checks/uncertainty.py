"""How far a result can be trusted. The range widens where it leans on what no board has measured."""

from collections.abc import Iterator, Sequence
from math import exp, hypot, log
from typing import NamedTuple

from c7xsim.analysis.result import LayerResult
from c7xsim.base.findings import Finding
from c7xsim.compiler.target import Target
from c7xsim.kernels.vector import RATES
from c7xsim.planner.plan import Plan

_NOTABLE_SHARE = 0.15  # of the time
_STRUCTURAL = ("mma.panel", "core.vector_bits", "l2.size_kib")


class Doubt(NamedTuple):
    reason: str
    log_width: float  # assumed; added in quadrature to each side of the range
    id: str = "unmeasured"


def latency_range(
    invoke_ms: float, plan: Plan, layers: Sequence[LayerResult], target: Target
) -> tuple[tuple[float, float], list[Finding]]:
    doubts = list(_doubts(invoke_ms, plan, layers, target))
    spread, extra = target.device.spread, [doubt.log_width for doubt in doubts]
    low, high = (
        invoke_ms * exp(sign * hypot(log(ratio), *extra)) for sign, ratio in ((-1, spread.low), (1, spread.high))
    )
    fix = "Time it on a board; `c7xsim calibrate` fits a device file to the timings."
    notes = [
        Finding(doubt.id, "note", "computed", f"{doubt.reason} The latency range is wider for it.", fix)
        for doubt in doubts
    ]
    return (round(low, 6), round(high, 6)), notes


def _doubts(invoke_ms: float, plan: Plan, layers: Sequence[LayerResult], target: Target) -> Iterator[Doubt]:
    def share(*kernels: str) -> float:
        return (
            sum(x.time_ms for x, step in zip(layers, plan.steps, strict=True) if step.layer.kernel in kernels)
            / invoke_ms
        )

    if any(layer.type in ("matmul", "layernorm") and layer.unit != "arm" for layer in layers):
        yield Doubt("No transformer has a board measurement here.", 0.5)
    if target.cores > 1:
        yield Doubt("Running on several cores has no board measurement.", 0.3 if target.splits_layers else 0.1)
    if target.batch > target.replicas:
        yield Doubt("Batches have no board measurement.", 0.2)
    if plan.chains:
        yield Doubt("High-resolution optimisation (super-tiling) has no board measurement.", 0.2)
    if changed := [key for key in _STRUCTURAL if target.device.figures[key].status == "given"]:
        yield Doubt(f"A device with a changed {' and '.join(changed)} has no board measurement.", 0.15)
    unfitted = share(*(kind for kind, rate in RATES.items() if rate.status == "assumed"))
    unfitted += sum(layer.time_ms for layer in layers if layer.type == "deconv" and layer.unit != "arm") / invoke_ms
    if unfitted > _NOTABLE_SHARE:
        yield Doubt(
            f"{unfitted:.0%} of the time is in kernels whose rates are assumed, with no measurement.",
            0.7 * unfitted,
            "assumed-kernels",
        )
    if share("arm") > _NOTABLE_SHARE:
        yield Doubt(
            f"{share('arm'):.0%} of the time is on the Arm, whose rates were measured on whole networks only.",
            0.6 * share("arm"),
            "arm-estimate",
        )
