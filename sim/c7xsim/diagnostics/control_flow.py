"""Say where the work inside an If, Loop or Scan could not be counted."""

from collections.abc import Iterator

from c7xsim.findings.control_flow import SUBGRAPH_TIME_UNKNOWN
from c7xsim.findings.finding import Finding
from c7xsim.graph.control_flow import CONTROL_FLOW
from c7xsim.graph.ir import Graph, Node, body_of


def control_flow_findings(graph: Graph) -> Iterator[Finding]:
    """One note for each such node of the main graph."""
    for node in graph.nodes:
        if cause := _uncounted(node):
            yield SUBGRAPH_TIME_UNKNOWN.raised(node.sources, node=node.name, op=node.op, cause=cause)


def _uncounted(node: Node) -> str | None:
    if node.op not in CONTROL_FLOW:
        return None
    body = body_of(node)
    if body is None:
        return "runs nodes whose shapes are unknown, which are given no time"
    if not body.passes_known:
        return "runs until its data ends it, and is timed for one pass"
    for inner in body.graph.nodes:
        if cause := _uncounted(inner):
            return f"holds a node that {cause}"
    return None
