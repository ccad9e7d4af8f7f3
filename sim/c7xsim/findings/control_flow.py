"""Findings about If, Loop and Scan."""

from c7xsim.findings.kind import Kind

SUBGRAPH_TIME_UNKNOWN = Kind(
    id="control-flow-time-unknown",
    severity="note",
    evidence="computed",
    meaning="The file does not show how much work an If, Loop or Scan does, so the latency may be too low.",
    message="{node} ({op}) {cause}, so the latency may be too low.",
    fix="Time that part on the board, or cut the network before it.",
    source="",
)
