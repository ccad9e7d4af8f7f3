"""Findings about how a network was compiled."""

from c7xsim.findings.kind import Kind

NO_KERNEL = Kind(
    id="no-kernel",
    severity="warning",
    evidence="computed",
    meaning="TIDL accepts the operator, but c7xsim cannot time it on the C7x.",
    message="TIDL accepts {operator}, but c7xsim has no cycle model of it. It is costed as if on the Arm.",
    fix="Time it on a board; `c7xsim compare` reads the trace.",
    source="",
)
SUBGRAPH_CUT = Kind(
    id="subgraph-cut",
    severity="note",
    evidence="computed",
    meaning="What one stretch on the Arm costs, with its hand-overs.",
    message=(
        "The Arm runs {refused} {where}. "
        "That takes {arm_ms:.2f} ms, and {hand_over_ms:.2f} ms more to convert and hand over."
    ),
    fix="Mend these nodes to remove the cut.",
    source="",
)
