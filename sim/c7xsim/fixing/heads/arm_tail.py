"""Keep a YOLO's box decoding on the Arm, as one tail. There is a choice of where the tail begins."""

from collections.abc import Iterable
from dataclasses import replace

from c7xsim.fixing.search.budget import SearchBudget
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.steps import KeepOnArm, Setting
from c7xsim.fixing.search.violations import violating_nodes
from c7xsim.graph.ir import Node
from c7xsim.graph.tails import Tail, adds_grid, arithmetic_of, box_decoding, coordinates_of
from c7xsim.graph.topology import descendants
from c7xsim.results.fix import ChangeKind
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import rewrite_named
from c7xsim.transforms.rewrite import Rewrite

WHY_OFF_THE_C7X = "8 bits cannot hold box coordinates and scores in one tensor"
_GRID_ADDED_LATER = (rewrite_named("boxes-from-offsets"), rewrite_named("scale-before-offset"))
PARTING = rewrite_named("split-of-concat")


def with_scores_apart(candidate: SearchCandidate, budget: SearchBudget, decoding: Tail) -> SearchCandidate:
    """Keep boxes and scores apart, where the decoding joins them only to split them again."""
    if PARTING not in budget.rewrites:
        return candidate
    tail = set(source_names(decoding.nodes))
    sites = [site for site in budget.sites(candidate, PARTING) if tail.issuperset(site.nodes)]
    return candidate.then_each([budget.rewriting(candidate, PARTING, sites)])


def with_whole_tail(candidate: SearchCandidate, decoding: Tail) -> SearchCandidate:
    """Put all the arithmetic on the Arm. Gathering the logits stays on the C7x, if TIDL takes it and it pays."""
    moved_scores = _moved_scores(decoding)
    arithmetic = [node for node in arithmetic_of(decoding) if node not in moved_scores]
    late = _denying(candidate, arithmetic)
    refused = violating_nodes(late.result)
    stuck = [node.outputs[0] for node in decoding.nodes if not refused.isdisjoint(node.sources)]
    if stuck:
        after = descendants(decoding.nodes, stuck)
        late = _denying(candidate, [x for x in decoding.nodes if x in arithmetic or not after.isdisjoint(x.outputs)])
    early = _denying(candidate, decoding.nodes)
    return early if early.beats(late) else late


def _moved_scores(decoding: Tail) -> list[Node]:
    """Return the nodes that only rearrange a Sigmoid's scores or take the best of them, which rounds nothing."""
    scores = {node.outputs[0] for node in decoding.nodes if node.op == "Sigmoid"}
    nodes = []
    for node in decoding.nodes:
        if node.op in ("Transpose", "ReduceMax") and node.inputs[0] in scores:
            scores.add(node.outputs[0])
            nodes.append(node)
    return nodes


def with_shortest_tail(candidate: SearchCandidate, budget: SearchBudget) -> SearchCandidate:
    """Put only positions in pixels on the Arm. The C7x works on the offsets from each cell, which are small."""
    rewritten = candidate
    for rewrite in _GRID_ADDED_LATER:
        if rewrite in budget.rewrites:
            rewritten = _with_grid_added_later(rewritten, budget, rewrite)
    rewritten = _with_new_offsets_at_16_bits(rewritten, candidate)
    return _denying(rewritten, dict.fromkeys([*_coordinates(rewritten), *_picking(rewritten)]))


def _picking(candidate: SearchCandidate) -> list[Node]:
    """Return the nodes that pick the best boxes. They count cells and classes, which 8 bits cannot."""
    decoding = box_decoding(candidate.context.graph)
    nodes = decoding.nodes if decoding else ()
    picked = descendants(nodes, [name for node in nodes if node.op == "TopK" for name in node.outputs])
    return [node for node in nodes if node.outputs[0] in picked]


def _coordinates(candidate: SearchCandidate) -> list[Node]:
    graph = candidate.context.graph
    decoding = box_decoding(graph)
    return coordinates_of(graph, decoding) if decoding else []


def _with_grid_added_later(candidate: SearchCandidate, budget: SearchBudget, rewrite: Rewrite) -> SearchCandidate:
    graph = candidate.context.graph
    grids = set(source_names(node for node in _coordinates(candidate) if adds_grid(graph, node)))
    sites = [site for site in budget.sites(candidate, rewrite) if not grids.isdisjoint(site.nodes)]
    return candidate.then_each([budget.rewriting(candidate, rewrite, sites)])


def _with_new_offsets_at_16_bits(rewritten: SearchCandidate, original: SearchCandidate) -> SearchCandidate:
    """Widen the offsets: all strides share one scale, at which 8 bits are too coarse for the small boxes."""
    coordinates = _coordinates(rewritten)
    offsets = []
    for node in rewritten.context.graph.nodes:
        if node.outputs[0] not in original.context.graph.tensors and node not in coordinates:
            offsets.append(node.outputs[0])
    if not offsets or original.request.target.bits > 8:
        return rewritten
    wide = Options(features_16bit=(*(original.request.options.features_16bit or ()), *offsets))
    description = "Hold the offsets from each cell at 16 bits"
    return rewritten.then_each([Setting(ChangeKind.OFFSETS_AT_16_BITS, description, wide)])


def source_names(nodes: Iterable[Node]) -> tuple[str, ...]:
    """Return the names that these nodes have in the file."""
    names: list[str] = []
    for node in nodes:
        names += node.sources + node.absorbed
    return tuple(names)


def _denying(candidate: SearchCandidate, nodes: Iterable[Node]) -> SearchCandidate:
    """Keep the nodes on the Arm. The candidate has no step, so that pruning stops there."""
    description = f"Keep the box decoding on the Arm, as one tail: {WHY_OFF_THE_C7X}"
    moved = candidate.then_each([KeepOnArm(ChangeKind.DECODING_ON_ARM, description, source_names(nodes))])
    return replace(moved, step=None)
