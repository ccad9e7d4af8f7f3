"""Findings about what follows a detector's heads."""

from c7xsim.findings.kind import Kind

BOX_DECODING_QUANTISED = Kind(
    id="box-decoding-quantised",
    severity="warning",
    evidence="inferred",
    meaning="The C7x computes an output that holds both box coordinates and scores, with one scale for both.",
    message=(
        "The C7x computes {output}, which holds box coordinates (up to {pixels}) and scores (up to 1) with one scale. "
        "At {bits} bits a step is then about {step:.2g}, so scores are lost or coarse."
    ),
    fix="Decode on the Arm, as `c7xsim fix` arranges, or in TIDL's detection layer, with `c7xsim fix --detect`.",
    source="users whose stock YOLO exports ran on boards decoded them on the Arm",
)
