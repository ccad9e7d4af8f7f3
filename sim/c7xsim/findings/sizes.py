"""Findings about the input's size."""

from c7xsim.findings.kind import Kind

SIZE_IMPOSSIBLE = Kind(
    id="size-impossible",
    severity="error",
    evidence="computed",
    meaning="A node cannot take the shapes that this input size gives it.",
    message="The network cannot take {size}, at {place}.",
    fix="If that node holds a constant made for one size, export the model again at this size.",
    source="",
)
