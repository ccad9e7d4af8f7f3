"""What each cut between the C7x and the Arm costs."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct, field

from c7xsim.base.units import counted
from c7xsim.engine.call import Timeline
from c7xsim.findings.compiling import SUBGRAPH_CUT
from c7xsim.findings.finding import Finding
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.targets.schema import Device

_MOST_CUTS = 16


class _Cut(Struct):
    """The Arm's work between two subgraphs, before the first or after the last."""

    refused: list[str] = field(default_factory=list)
    arm_cycles: int = 0
    hand_over_cycles: int = 0
    has_layers: bool = False


def cut_findings(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Finding]:
    """One note for each stretch on the Arm."""
    cuts = [(number, cut) for number, cut in sorted(_cuts(plan, timeline).items()) if cut.has_layers]
    for subgraphs_before, cut in cuts[:_MOST_CUTS]:
        yield SUBGRAPH_CUT.raised(
            cut.refused,
            refused=counted(len(cut.refused), "refused node"),
            where=_where(subgraphs_before, plan),
            arm_ms=device.to_ms(cut.arm_cycles),
            hand_over_ms=device.to_ms(cut.hand_over_cycles),
        )


def _cuts(plan: Plan, timeline: Timeline) -> dict[int, _Cut]:
    """By how many subgraphs come before each."""
    offloaded = [subgraph.stage for subgraph in plan.program.subgraphs]
    cuts: defaultdict[int, _Cut] = defaultdict(_Cut)
    begun: set[int] = set()
    for entry in timeline.entries:
        task = entry.task
        before = bisect_left(offloaded, task.stage)
        layer = None if task.step is None else plan.steps[task.step].layer
        if layer and task.stage not in offloaded:
            cuts[before].has_layers = True
            cuts[before].arm_cycles += round(entry.cycles)
            if layer.refused:
                cuts[before].refused += layer.nodes
        elif layer and layer.kind is not kinds.CONVERT:
            begun.add(task.stage)
        elif task.timer != "python":
            # A subgraph's edge belongs to the cut on that side of it.
            converts_an_input = layer is not None and plan.program.values[layer.inputs[0]].shared
            is_leaving = task.stage in begun and not converts_an_input
            cuts[before + 1 if is_leaving else before].hand_over_cycles += round(entry.cycles)
    return cuts


def _where(subgraphs_before: int, plan: Plan) -> str:
    if not plan.program.subgraphs:
        return "in place of the C7x"
    if subgraphs_before:
        return f"after subgraph {subgraphs_before}"
    return "before subgraph 1"
