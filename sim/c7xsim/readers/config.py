"""What any kind of config comes down to."""

from dataclasses import dataclass

from c7xsim.base.errors import did_you_mean
from c7xsim.base.values import Size
from c7xsim.findings.finding import Finding
from c7xsim.readers.key_values import Setting
from c7xsim.targets.options import Options


@dataclass(frozen=True)
class Config:
    options: Options
    model: Setting | None = None  # files, as they are written
    heads: Setting | None = None
    device: Setting | None = None
    notes: tuple[Finding, ...] = ()
    crop: Size | None = None  # what pre-processing feeds the model


def unknown_key(key: str, place: str, known: list[str]) -> Finding:
    fix = did_you_mean(key, known).strip() or "If it changes the compiled network, the result does not show that."
    return Finding("unknown-key", "note", "computed", f"{place}: c7xsim does not know this key, and ignores it.", fix)
