"""Keep a YOLO's box decoding on the Arm, as one tail. There is a choice of where the tail begins."""

from collections.abc import Iterable
from dataclasses import replace

from c7xsim.fixing.search.budget import DECODING_ON_ARM, Scope
from c7xsim.fixing.search.candidate import Candidate, troubles_of
from c7xsim.fixing.search.steps import KeepOnArm, Rewriting, Setting
from c7xsim.graph.ir import Node
from c7xsim.graph.tails import Tail, adds_grid, arithmetic_of, box_decoding, coordinates_of
from c7xsim.graph.topology import descendants
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import rewrite_named
from c7xsim.transforms.rewrite import Rewrite

WHY = "8 bits cannot hold box coordinates and scores in one tensor"
_OFFSETS_AT_16_BITS = "offsets-at-16-bits"  # the id of that change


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


def with_shortest_tail(candidate: Candidate, scope: Scope) -> Candidate:
    """Only positions in the picture are in floating point. The C7x works on offsets from a cell, which are small."""
    rewritten = candidate
    for rewrite in (rewrite_named("boxes-from-offsets"), rewrite_named("scale-before-offset")):
        if rewrite.id in scope.allowed:
            rewritten = _with_grid_added_later(rewritten, scope, rewrite)
    rewritten = _with_new_offsets_at_16_bits(rewritten, candidate)
    return _denying(rewritten, _coordinates(rewritten))


def _coordinates(candidate: Candidate) -> list[Node]:
    graph = candidate.context.graph
    decoding = box_decoding(graph)
    return coordinates_of(graph, decoding) if decoding else []


def _with_grid_added_later(candidate: Candidate, scope: Scope, rewrite: Rewrite) -> Candidate:
    graph = candidate.context.graph
    grids = set(source_names(node for node in _coordinates(candidate) if adds_grid(graph, node)))
    sites = [site for site in scope.sites(candidate, rewrite) if not grids.isdisjoint(site.nodes)]
    return candidate.then_each([Rewriting(rewrite, scope.grouped(candidate, sites))])


def _with_new_offsets_at_16_bits(rewritten: Candidate, original: Candidate) -> Candidate:
    """Offsets of all strides share one scale, at which 8 bits would be too coarse for the small boxes."""
    coordinates = _coordinates(rewritten)
    offsets = []
    for node in rewritten.context.graph.nodes:
        if node.outputs[0] not in original.context.graph.tensors and node not in coordinates:
            offsets.append(node.outputs[0])
    if not offsets or original.request.target.bits > 8:
        return rewritten
    wide = Options(features_16bit=(*(original.request.options.features_16bit or ()), *offsets))
    return rewritten.then_each([Setting(_OFFSETS_AT_16_BITS, "Hold the offsets from each cell at 16 bits", wide)])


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
    return replace(moved, parent=None, step=None)
