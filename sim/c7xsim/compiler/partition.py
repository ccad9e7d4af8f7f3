"""Pass: deal the nodes into stages that take turns on the C7x and the Arm."""

from collections import Counter
from dataclasses import dataclass
from math import inf

from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.graph.ir import Graph, Node
from c7xsim.targets import behaviour
from c7xsim.targets.options import MAX_SUBGRAPHS

_SOURCE = "edgeai-tidl-tools, compilation options"


@dataclass(frozen=True)
class Partition:
    stage_of: dict[Node, int]
    subgraph_stages: frozenset[int]
    findings: tuple[Finding, ...]

    def is_offloaded(self, node: Node) -> bool:
        return self.stage_of[node] in self.subgraph_stages


def partition(graph: Graph, refused: frozenset[Node], target: Target) -> Partition:
    """Each node joins the earliest stage of its kind that its inputs allow, which gives the fewest subgraphs."""
    most_nodes = _node_limit(graph, target)
    stage_of: dict[Node, int] = {}
    filled: Counter[int] = Counter()
    for node in graph.nodes:
        producers = (graph.producers[name] for name in node.inputs if name in graph.producers)
        stage = max((stage_of[producer] for producer in producers), default=0)
        stage += stage % 2 == (node in refused)  # odd stages are the C7x's
        while stage % 2 and filled[stage] >= most_nodes:
            stage += 2
        stage_of[node] = stage
        filled[stage] += len(node.sources + node.absorbed)
    stages = sorted({stage for stage in stage_of.values() if stage % 2})
    limit = MAX_SUBGRAPHS if target.options.max_subgraphs is None else target.options.max_subgraphs
    if len(stages) <= limit or target.flow == "tidlrt":
        return Partition(stage_of, frozenset(stages), ())
    dropped = set(stages[limit:])
    finding = Finding(
        "subgraph-limit",
        "warning",
        "documented",
        f"The network falls into {len(stages)} subgraphs, and {limit} at most are offloaded. "
        "Which are kept is not published; the first are assumed, and the rest run on the Arm.",
        "Mend the refused nodes that cause the cuts.",
        _SOURCE,
        tuple(name for node in graph.nodes if stage_of[node] in dropped for name in node.sources),
    )
    return Partition(stage_of, frozenset(stages[:limit]), (finding,))


def _node_limit(graph: Graph, target: Target) -> float:
    """Nodes in a subgraph before the runtime splits it. No limit is published before 11.0."""
    if target.flow == "tidlrt":
        return inf
    quantised = any(tensor.constant and tensor.dtype in ("int8", "uint8") for tensor in graph.tensors.values())
    limit = behaviour.QDQ_SUBGRAPH_NODES if quantised else behaviour.SUBGRAPH_NODES
    return limit.on(target.rules) or inf
