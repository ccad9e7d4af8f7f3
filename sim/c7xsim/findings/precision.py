"""Findings about what 8 bits may cost in accuracy."""

from c7xsim.findings.finding import Kind

ACCURACY_AT_8_BITS = Kind(
    id="accuracy-at-8-bits",
    severity="note",
    evidence="inferred",
    meaning="The network is of a kind that loses accuracy at 8 bits in TI's own figures.",
    message="This time assumes that 8 bits are enough, which they may not be. It has {structure}. {evidence}",
    fix="Measure the loss, and the time of its cure, with `c7xsim precision` on the trained model and a few frames.",
    source="edgeai-modelzoo, accuracy reports of 2023 and 2025",
)
