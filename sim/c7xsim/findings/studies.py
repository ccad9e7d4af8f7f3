"""Findings about one point of a study."""

from c7xsim.findings.kind import Kind

INVALID_POINT = Kind(
    id="invalid-point",
    severity="error",
    evidence="computed",
    meaning="The settings of one point of a study cannot be used together.",
    message="{error}",
    fix="",
    source="",
)
