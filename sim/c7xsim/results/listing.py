"""The result of `devices` and `zoo`."""

from dataclasses import dataclass
from typing import Any, ClassVar

from c7xsim.results.answer import SCHEMA, Answer, Row


@dataclass(frozen=True, repr=False)
class Listing(Answer):
    """This lists the built-in devices, the figures of one device, or the built-in networks."""

    table_name: ClassVar[str] = "listing"

    kind: str  # devices, figures or networks
    entries: tuple[Row, ...]
    title: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {"schema": SCHEMA, self.kind: self.rows()}

    def rows(self) -> list[Row]:
        return [dict(entry) for entry in self.entries]
