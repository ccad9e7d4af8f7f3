"""Pass: deal the nodes into stages that take turns on the C7x and the Arm."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from math import inf

from msgspec import Struct

from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.findings.subgraphs import SUBGRAPH_EDGES, SUBGRAPH_LIMIT
from c7xsim.graph.ir import Graph, Node
from c7xsim.targets import behaviour
from c7xsim.targets.options import MAX_SUBGRAPHS

# The notes of 11.2 raise both to 32; a later page gives 32 and 128. The earlier, lower limits are not published.
_MOST_INPUTS = 32
_MOST_OUTPUTS = 128


class Partition(Struct, frozen=True):
    stage_of: dict[Node, int]
    subgraph_stages: frozenset[int]
    findings: tuple[Finding, ...]

    def is_offloaded(self, node: Node) -> bool:
        """Return whether the node runs on the C7x."""
        return self.stage_of[node] in self.subgraph_stages


def partition(graph: Graph, refused: frozenset[Node], target: Target) -> Partition:
    """Return the subgraphs that the refused nodes and the runtime's limits leave."""
    stage_of = _earliest_stages(graph, refused, _most_nodes(graph, target))
    stages = sorted(filter(_is_on_c7x, set(stage_of.values())))
    limit = MAX_SUBGRAPHS if target.options.max_subgraphs is None else target.options.max_subgraphs
    findings = []
    if len(stages) > limit and target.flow == "osrt":
        dropped = set(stages[limit:])
        names: list[str] = []
        for node in graph.nodes:
            if stage_of[node] in dropped:
                names += node.sources
        findings.append(SUBGRAPH_LIMIT.raised(names, count=len(stages), limit=limit))
        stages = stages[:limit]
    findings += _edge_findings(graph, stage_of, stages)
    return Partition(stage_of, frozenset(stages), tuple(findings))


def _is_on_c7x(stage: int) -> bool:
    return stage % 2 == 1


def _earliest_stages(graph: Graph, refused: frozenset[Node], most_nodes: float) -> dict[Node, int]:
    """Put each node in the earliest stage that its inputs allow, which gives the fewest subgraphs."""
    stage_of: dict[Node, int] = {}
    file_nodes_in: Counter[int] = Counter()
    for node in graph.nodes:
        producers = [graph.producers[name] for name in node.inputs if name in graph.producers]
        stage = max((stage_of[producer] for producer in producers), default=0)
        belongs_on_c7x = node not in refused
        if _is_on_c7x(stage) != belongs_on_c7x:
            stage += 1
        while belongs_on_c7x and file_nodes_in[stage] >= most_nodes:
            stage += 2
        stage_of[node] = stage
        file_nodes_in[stage] += len(node.sources + node.absorbed)
    return stage_of


def _most_nodes(graph: Graph, target: Target) -> float:
    """Return how many nodes a subgraph holds before the runtime splits it. Older releases publish no limit."""
    if target.flow == "tidlrt":
        return inf
    is_quantised = any(tensor.constant and tensor.dtype in ("int8", "uint8") for tensor in graph.tensors.values())
    trait = behaviour.QDQ_SUBGRAPH_NODES if is_quantised else behaviour.SUBGRAPH_NODES
    return target.options.max_subgraph_nodes or trait.on(target.rules) or inf


def _edge_findings(graph: Graph, stage_of: dict[Node, int], stages: list[int]) -> Iterator[Finding]:
    # For each stage, the tensors that cross its edge, each with a node inside that reads or writes it.
    entering: dict[int, dict[str, Node]] = defaultdict(dict)
    leaving: dict[int, dict[str, Node]] = defaultdict(dict)
    for node in graph.nodes:
        leaving[stage_of[node]].update((name, node) for name in node.outputs if name in graph.outputs)
        for name in graph.variable_inputs(node):
            producer = graph.producers.get(name)
            if producer is None or stage_of[producer] != stage_of[node]:
                entering[stage_of[node]].setdefault(name, node)
            if producer is not None and stage_of[producer] != stage_of[node]:
                leaving[stage_of[producer]][name] = producer
    for number, stage in enumerate(stages, 1):
        for edges, crossing, limit in (("inputs", entering, _MOST_INPUTS), ("outputs", leaving, _MOST_OUTPUTS)):
            if len(crossing[stage]) > limit:
                nodes = [name for node in crossing[stage].values() for name in node.sources]
                yield SUBGRAPH_EDGES.raised(nodes, number=number, count=len(crossing[stage]), edges=edges, limit=limit)
