"""Findings about which nodes are offloaded to the C7x, and in how many subgraphs."""

from c7xsim.findings.finding import Kind

DENIED = Kind(
    id="denied",
    severity="note",
    evidence="computed",
    meaning="The deny or allow list keeps nodes on the Arm.",
    message="The deny or allow list keeps these nodes on the Arm.",
    fix="Edit the list to offload them.",
)
SUBGRAPH_LIMIT = Kind(
    id="subgraph-limit",
    severity="warning",
    evidence="documented",
    meaning="The network splits into more subgraphs than TIDL offloads.",
    message="The network splits into {count} subgraphs, and {limit} at most are offloaded. TI does not publish which "
    "are kept. c7xsim assumes that the first ones are, and runs the rest on the Arm.",
    fix="Replace any refused nodes that split the network. If you lowered max_num_subgraphs or "
    "max_num_subgraph_nodes, raise it.",
    source="edgeai-tidl-tools, compilation options",
)
SUBGRAPH_EDGES = Kind(
    id="subgraph-edges",
    severity="warning",
    evidence="inferred",
    meaning="A subgraph has more inputs or outputs than TIDL takes.",
    message="Subgraph {number} has {count} {edges}. The highest limit that TI gives for any release is {limit}, and "
    "TI does not publish what TIDL does beyond it.",
    fix="Join tensors of the same height and width with Concat, so that fewer enter or leave the subgraph.",
    source="TIDL 11.2 release notes; edgeai-tidl-tools, io_tensors.md",
    risk=True,
)
NO_KERNEL = Kind(
    id="no-kernel",
    severity="warning",
    evidence="computed",
    meaning="TIDL accepts the operator, but c7xsim cannot time it on the C7x.",
    message="TIDL accepts {operator}, but c7xsim has no cycle model of it. It is timed as if it ran on the Arm.",
    fix="Time it on a board; `c7xsim compare` reads the trace.",
)
SUBGRAPH_CUT = Kind(
    id="subgraph-cut",
    severity="note",
    evidence="computed",
    meaning="Part of the network runs on the Arm. The note gives its time, and that of the hand-overs.",
    message="The Arm runs {refused} {where}. That takes {arm_ms:.2f} ms, and {hand_over_ms:.2f} ms more to convert "
    "the tensors and hand them over.",
    fix="Replace these nodes with ones that TIDL accepts, so that this part runs on the C7x.",
)
