"""Work out the latency range, which widens where a result relies on what no board has measured."""

from collections.abc import Iterator, Sequence
from math import exp, hypot, log

from msgspec import Struct

from c7xsim.compiler.target import Target
from c7xsim.cost.detection import LARGEST_TOP_K, LOWEST_THRESHOLD, candidate_cycles
from c7xsim.findings import timing
from c7xsim.findings.finding import Finding
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import LayerResult

_NOTABLE_SHARE = 0.15  # of the time
_NOTABLE_SHARE_OF_CANDIDATES = 0.05  # less, since another image can multiply it
_STRUCTURAL = ("mma.panel", "core.vector_bits", "l2.size_kib")


class _Uncertainty(Struct, frozen=True):
    """A reason for a wider range."""

    finding: Finding
    log_width: float  # assumed; added in quadrature to each side of the range


def latency_range(
    invoke_ms: float, plan: Plan, layers: Sequence[LayerResult], target: Target
) -> tuple[tuple[float, float], list[Finding]]:
    """Return the range in which 80% of boards' times should fall, and a finding for each thing that widens it."""
    uncertainties = [
        *_unmeasured_modes(plan, target),
        *_unmeasured_kernels(invoke_ms, plan, layers),
        *_image_dependence(invoke_ms, plan, target),
    ]
    widths = [uncertainty.log_width for uncertainty in uncertainties]
    spread = target.device.spread
    low_ms = invoke_ms / exp(hypot(log(spread.low), *widths))
    high_ms = invoke_ms * exp(hypot(log(spread.high), *widths))
    return (round(low_ms, 6), round(high_ms, 6)), [uncertainty.finding for uncertainty in uncertainties]


def _unmeasured_modes(plan: Plan, target: Target) -> Iterator[_Uncertainty]:
    def unmeasured(what: str, log_width: float) -> _Uncertainty:
        return _Uncertainty(timing.UNMEASURED.raised(what=what), log_width)

    if _is_transformer(plan):
        yield unmeasured("A transformer", 0.5)
    if target.cores > 1:
        yield unmeasured("Running on several cores", 0.3 if target.splits_layers else 0.1)
    if target.batch > target.replicas:
        yield unmeasured("Running several frames on one core", 0.2)
    if plan.chains:
        yield unmeasured("High-resolution optimisation (super-tiling)", 0.2)
    changed = [key for key in _STRUCTURAL if target.device.figures[key].status == "given"]
    if changed:
        yield unmeasured(f"A device with a changed {' and '.join(changed)}", 0.15)


def _is_transformer(plan: Plan) -> bool:
    """Tell whether MatMul and layer norm layers number over a tenth of the MMA's layers.

    YOLO26 has fewer, and was measured on a board.
    """
    offloaded = [step.layer for step in plan.steps if not step.layer.on_arm]
    typical = sum(layer.kind in (kinds.MATMUL, kinds.LAYERNORM) for layer in offloaded)
    return typical > 0.1 * sum(layer.unit == "mma" for layer in offloaded)


def _unmeasured_kernels(invoke_ms: float, plan: Plan, layers: Sequence[LayerResult]) -> Iterator[_Uncertainty]:
    assumed_share = arm_share = 0.0
    for result, step in zip(layers, plan.steps, strict=True):
        if step.layer.on_arm:
            arm_share += result.time_ms / invoke_ms
        elif step.layer.rate_is_assumed:
            assumed_share += result.time_ms / invoke_ms
    if assumed_share > _NOTABLE_SHARE:
        yield _Uncertainty(timing.ASSUMED_KERNELS.raised(share=assumed_share), 0.7 * assumed_share)
    if arm_share > _NOTABLE_SHARE:
        yield _Uncertainty(timing.ARM_ESTIMATE.raised(share=arm_share), 0.6 * arm_share)


def _image_dependence(invoke_ms: float, plan: Plan, target: Target) -> Iterator[_Uncertainty]:
    for step in plan.steps:
        scoring = step.layer.scoring
        if scoring is None or step.layer.on_arm:
            continue
        time_ms = target.device.to_ms(candidate_cycles(scoring, target.device))
        beyond = scoring.threshold < LOWEST_THRESHOLD or not 0 < scoring.top_k <= LARGEST_TOP_K
        if time_ms > _NOTABLE_SHARE_OF_CANDIDATES * invoke_ms or scoring.threshold < LOWEST_THRESHOLD:
            limits = (
                f" No threshold below {LOWEST_THRESHOLD} or top_k above {LARGEST_TOP_K} was measured, "
                "so expect a longer time."
            )
            finding = timing.TIME_DEPENDS_ON_IMAGE.raised(
                step.layer.nodes,
                scorer="softmax" if scoring.softmax else "sigmoid",
                threshold=scoring.threshold,
                top_k=scoring.top_k,
                time_ms=time_ms,
                beyond=limits if beyond else "",
            )
            yield _Uncertainty(finding, time_ms / invoke_ms)
