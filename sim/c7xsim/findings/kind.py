"""One entry of the catalogue."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.findings.finding import Evidence, Finding, Severity


class Kind(Struct, frozen=True):
    """`message` and `fix` are format strings, filled in by the check that raises the finding."""

    id: str
    severity: Severity
    evidence: Evidence
    meaning: str  # one line, for the docs
    message: str
    fix: str
    source: str  # empty where c7xsim's own computation is all that it rests on
    risk: bool = False  # a warning that makes the verdict `at_risk`
    may_be_error: bool = False  # the check may raise it as an error, with `as_error`

    def raised(self, nodes: Iterable[str] = (), /, **values: object) -> Finding:
        """The finding, about these nodes."""
        message = self.message.format(**values)
        fix = self.fix.format(**values)
        return Finding(self.id, self.severity, self.evidence, message, fix, self.source, tuple(nodes), self.risk)

    def matches(self, finding: Finding) -> bool:
        """Tell whether the finding is of this kind."""
        return finding.id == self.id

    def as_error(self, is_error: bool) -> "Kind":
        """The same kind, where this case of it certainly stops the network."""
        assert self.may_be_error
        return replace(self, severity="error", risk=False) if is_error else self
