"""Findings about what is offloaded, and in how many pieces."""

from c7xsim.findings.kind import Kind

DENIED = Kind(
    id="denied",
    severity="note",
    evidence="computed",
    meaning="The deny or allow list keeps nodes on the Arm.",
    message="The deny or allow list keeps these nodes on the Arm.",
    fix="Edit the list to offload them.",
    source="",
)
SUBGRAPH_LIMIT = Kind(
    id="subgraph-limit",
    severity="warning",
    evidence="documented",
    meaning="The network falls into more subgraphs than are offloaded.",
    message="The network falls into {count} subgraphs, and {limit} at most are offloaded. "
    "Which are kept is not published; the first are assumed, and the rest run on the Arm.",
    fix="Mend any refused nodes that cause the cuts. If you lowered max_num_subgraphs or max_num_subgraph_nodes, "
    "raise it.",
    source="edgeai-tidl-tools, compilation options",
)
SUBGRAPH_EDGES = Kind(
    id="subgraph-edges",
    severity="warning",
    evidence="inferred",
    meaning="A subgraph has more inputs or outputs than TIDL takes.",
    message="Subgraph {number} has {count} {edges}. The most that TI gives for any release is {limit}; "
    "what TIDL does past that is not published.",
    fix="Join tensors of one plane size with Concat, so that fewer cross its edge.",
    source="TIDL 11.2 release notes; edgeai-tidl-tools, io_tensors.md",
    risk=True,
)
