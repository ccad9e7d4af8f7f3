"""Keep a YOLO's box decoding on the Arm, as one tail. There is a choice of where the tail begins."""

from collections.abc import Iterable

from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.tails import Tail, arithmetic_of, coordinates_of
from c7xsim.graph.topology import descendants
from c7xsim.studies.fixing.candidate import Candidate, troubles_of
from c7xsim.studies.fixing.scope import DECODING_ON_ARM
from c7xsim.studies.fixing.steps import KeepOnArm

WHY = "8 bits cannot hold box coordinates and scores in one tensor"


def with_whole_tail(candidate: Candidate, decoding: Tail) -> Candidate:
    """All the arithmetic is in floating point. Gathering logits stays on the C7x, if TIDL takes it and it pays."""
    arithmetic = arithmetic_of(decoding)
    late = _denying(candidate, arithmetic)
    troubled = {name for finding in troubles_of(late.result) for name in finding.nodes}
    stuck = [node.outputs[0] for node in decoding.nodes if not troubled.isdisjoint(node.sources)]
    if stuck:
        after = descendants(decoding.nodes, stuck)
        late = _denying(candidate, [x for x in decoding.nodes if x in arithmetic or not after.isdisjoint(x.outputs)])
    early = _denying(candidate, decoding.nodes)
    return early if early.beats(late) else late


def with_shortest_tail(candidate: Candidate, graph: Graph, decoding: Tail) -> Candidate:
    """Only positions in the picture are in floating point. Offsets from a cell are small enough for 8 bits."""
    return _denying(candidate, coordinates_of(graph, decoding))


def source_names(nodes: Iterable[Node]) -> tuple[str, ...]:
    """What the file calls these nodes."""
    names: list[str] = []
    for node in nodes:
        names += node.sources + node.absorbed
    return tuple(names)


def _denying(candidate: Candidate, nodes: Iterable[Node]) -> Candidate:
    """With no parent, so that pruning cannot undo it."""
    description = f"Keep the box decoding on the Arm, as one tail: {WHY}"
    moved = candidate.then_each([KeepOnArm(DECODING_ON_ARM, description, source_names(nodes))])
    return Candidate(moved.request, moved.changes)
