"""What each cut between the C7x and the Arm costs."""

from collections import Counter
from collections.abc import Iterator

from c7xsim.base.units import counted
from c7xsim.engine.call import Timeline
from c7xsim.findings.finding import Finding
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Plan
from c7xsim.targets.schema import Device

_MOST_CUTS = 16


def cut_findings(plan: Plan, timeline: Timeline, device: Device) -> Iterator[Finding]:
    offloaded = [subgraph.stage for subgraph in plan.program.subgraphs]
    causes: dict[int, list[str]] = {}
    for step in plan.steps:
        if step.layer.stage not in offloaded:
            causes.setdefault(_cut_at(step.layer.stage, offloaded), []).extend(
                step.layer.nodes if step.layer.refused else ()
            )
    on_arm: Counter[int] = Counter()
    crossing: Counter[int] = Counter()
    begun: set[int] = set()
    for task, _, cycles, _ in timeline.entries:
        layer = None if task.step is None else plan.steps[task.step].layer
        if layer and task.stage not in offloaded:
            on_arm[_cut_at(task.stage, offloaded)] += round(cycles)
        elif layer and layer.kind is not kinds.CONVERT:
            begun.add(task.stage)
        elif task.timer != "python":  # a subgraph's edge belongs to the cut on that side of it
            leaving = task.stage in begun and not (layer and plan.program.values[layer.inputs[0]].shared)
            crossing[offloaded.index(task.stage) + leaving] += round(cycles)
    for cut, nodes in list(causes.items())[:_MOST_CUTS]:
        where = "in place of the C7x" if not offloaded else f"after subgraph {cut}" if cut else "before subgraph 1"
        message = (
            f"The Arm runs {counted(len(nodes), 'refused node')} {where}. "
            f"That takes {device.to_ms(on_arm[cut]):.2f} ms, "
            f"and {device.to_ms(crossing[cut]):.2f} ms more to convert and hand over."
        )
        yield Finding(
            "subgraph-cut", "note", "computed", message, "Mend these nodes to remove the cut.", "", tuple(nodes)
        )


def _cut_at(stage: int, offloaded: list[int]) -> int:
    """Cuts are numbered by how many subgraphs come before them."""
    return sum(other < stage for other in offloaded)
