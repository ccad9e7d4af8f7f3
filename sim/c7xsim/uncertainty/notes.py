"""The findings that say where a time rests on what no board has measured."""

from collections.abc import Iterator

from c7xsim.cost.detection import LARGEST_TOP_K, LOWEST_THRESHOLD, candidate_cycles
from c7xsim.findings import timing
from c7xsim.findings.finding import Finding
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import Doubts, LayerResult
from c7xsim.targets.figure import MEASURED
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import ARM_RATE_KEYS
from c7xsim.uncertainty.gaps import LARGER_TENSOR

_NOTABLE_SHARE = 0.15  # of the time
_NOTABLE_SHARE_OF_CANDIDATES = 0.05  # less, since another image can multiply it
_NOTABLE_WIDTH_OF_SIZE = 0.02


def range_notes(
    invoke_ms: float, plan: Plan, layers: tuple[LayerResult, ...], doubts: Doubts, device: Device
) -> Iterator[Finding]:
    """Yield a finding for each thing that widens the range much. It goes once that thing has been measured."""
    for unknown in doubts.unmeasured:
        if unknown.id != LARGER_TENSOR or unknown.width > _NOTABLE_WIDTH_OF_SIZE:
            yield timing.UNMEASURED.raised(what=unknown.what)

    assumed_share = arm_share = 0.0
    assumed_nodes: list[str] = []
    arm_nodes: list[str] = []
    for result, step in zip(layers, plan.steps, strict=True):
        kernel = step.layer.kernel
        if step.layer.on_arm:
            arm_share += result.time_ms / invoke_ms
            arm_nodes += result.nodes
        elif kernel.rate_is_assumed and not _is_known(kernel.rate_key, device):
            assumed_share += result.time_ms / invoke_ms
            assumed_nodes += result.nodes
    if assumed_share > _NOTABLE_SHARE:
        yield timing.ASSUMED_KERNELS.raised(dict.fromkeys(assumed_nodes), share=assumed_share)
    main_arm_rate = max(ARM_RATE_KEYS, key=lambda key: abs(doubts.shares.get(key, 0)))
    if arm_share > _NOTABLE_SHARE and not _is_known(main_arm_rate, device):
        yield timing.ARM_ESTIMATE.raised(dict.fromkeys(arm_nodes), share=arm_share)
    yield from _image_dependence(invoke_ms, plan, device)


def _is_known(key: str, device: Device) -> bool:
    return device.figures[key].status in (MEASURED, "given")


def _image_dependence(invoke_ms: float, plan: Plan, device: Device) -> Iterator[Finding]:
    for step in plan.steps:
        scoring = step.layer.scoring
        if scoring is None or step.layer.on_arm:
            continue
        time_ms = device.to_ms(candidate_cycles(scoring, device))
        beyond = scoring.threshold < LOWEST_THRESHOLD or not 0 < scoring.top_k <= LARGEST_TOP_K
        if time_ms > _NOTABLE_SHARE_OF_CANDIDATES * invoke_ms or scoring.threshold < LOWEST_THRESHOLD:
            limits = (
                f" No threshold below {LOWEST_THRESHOLD} or top_k above {LARGEST_TOP_K} was measured, "
                "so expect a longer time."
            )
            yield timing.TIME_DEPENDS_ON_IMAGE.raised(
                step.layer.nodes,
                scorer=scoring.head,
                threshold=scoring.threshold,
                top_k=scoring.top_k,
                time_ms=time_ms,
                beyond=limits if beyond else "",
            )
