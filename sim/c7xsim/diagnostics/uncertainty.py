"""How far a result can be trusted. The range widens where it leans on what no board has measured."""

from collections.abc import Iterator, Sequence
from math import exp, hypot, log
from typing import NamedTuple

from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import LayerResult
from c7xsim.targets.kernels import ARM, KERNELS, VIEW, Kernel

_NOTABLE_SHARE = 0.15  # of the time
_STRUCTURAL = ("mma.panel", "core.vector_bits", "l2.size_kib")


class Uncertainty(NamedTuple):
    reason: str
    log_width: float  # assumed; added in quadrature to each side of the range
    id: str = "unmeasured"


def latency_range(
    invoke_ms: float, plan: Plan, layers: Sequence[LayerResult], target: Target
) -> tuple[tuple[float, float], list[Finding]]:
    uncertainties = list(_uncertainties(invoke_ms, plan, layers, target))
    spread, extra = target.device.spread, [uncertainty.log_width for uncertainty in uncertainties]
    low, high = (
        invoke_ms * exp(sign * hypot(log(ratio), *extra)) for sign, ratio in ((-1, spread.low), (1, spread.high))
    )
    fix = "Time it on a board; `c7xsim calibrate` fits a device file to the timings."
    notes = [
        Finding(uncertainty.id, "note", "computed", f"{uncertainty.reason} The latency range is wider for it.", fix)
        for uncertainty in uncertainties
    ]
    return (round(low, 6), round(high, 6)), notes


def _uncertainties(
    invoke_ms: float, plan: Plan, layers: Sequence[LayerResult], target: Target
) -> Iterator[Uncertainty]:
    def share(*kernels: Kernel) -> float:
        return (
            sum(x.time_ms for x, step in zip(layers, plan.steps, strict=True) if step.layer.kernel in kernels)
            / invoke_ms
        )

    if any(layer.type in ("matmul", "layernorm") and layer.unit != "arm" for layer in layers):
        yield Uncertainty("No transformer has a board measurement here.", 0.5)
    if target.cores > 1:
        yield Uncertainty("Running on several cores has no board measurement.", 0.3 if target.splits_layers else 0.1)
    if target.batch > target.replicas:
        yield Uncertainty("Batches have no board measurement.", 0.2)
    if plan.chains:
        yield Uncertainty("High-resolution optimisation (super-tiling) has no board measurement.", 0.2)
    if changed := [key for key in _STRUCTURAL if target.device.figures[key].status == "given"]:
        yield Uncertainty(f"A device with a changed {' and '.join(changed)} has no board measurement.", 0.15)
    unfitted = share(
        *(
            kernel
            for kernel in KERNELS
            if kernel is not VIEW and kernel.rate and kernel.rate.cycles_per_vector.status == "assumed"
        )
    )
    unfitted += sum(layer.time_ms for layer in layers if layer.type == "deconv" and layer.unit != "arm") / invoke_ms
    if unfitted > _NOTABLE_SHARE:
        yield Uncertainty(
            f"{unfitted:.0%} of the time is in kernels whose rates are assumed, with no measurement.",
            0.7 * unfitted,
            "assumed-kernels",
        )
    if share(ARM) > _NOTABLE_SHARE:
        yield Uncertainty(
            f"{share(ARM):.0%} of the time is on the Arm, whose rates were measured on whole networks only.",
            0.6 * share(ARM),
            "arm-estimate",
        )
