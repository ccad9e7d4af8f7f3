"""The catalogue of findings."""

from c7xsim.findings.finding import Kind, catalogue
from tables.markdown import table


def kinds() -> str:
    rows = [(f"`{kind.id}`", _grade(kind), kind.meaning, kind.source or "computed") for kind in catalogue()]
    return table("Id|Severity|Meaning|Source", rows)


def _grade(kind: Kind) -> str:
    grade = "risk" if kind.risk else kind.severity
    return f"{grade} or error" if kind.may_be_error else grade
