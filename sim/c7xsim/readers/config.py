"""What any kind of config comes down to."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct, field

from c7xsim.base.errors import did_you_mean
from c7xsim.base.values import Size
from c7xsim.findings.configs import UNKNOWN_KEY
from c7xsim.findings.finding import Finding
from c7xsim.readers.key_values import Setting
from c7xsim.targets.options import Options

MOST_NOTES = 50  # of one file; each costs a search for the key that was meant


class Config(Struct, frozen=True):
    """Options, and the files that the config names, as they are written."""

    options: Options
    model: Setting | None = None
    heads: Setting | None = None
    device: Setting | None = None
    own_options: Options = field(default_factory=Options)  # these act as flags do, over all of TI's keys
    notes: tuple[Finding, ...] = ()
    fed_size: Size | None = None  # what pre-processing hands the model
    model_folder: Path | None = None  # where a compiled package keeps its model and detection file


def unknown_key(key: str, place: str, known: Iterable[str]) -> Finding:
    """A note that the key is ignored."""
    fix = did_you_mean(key, known).strip() or "If it changes the compiled network, the result does not show that."
    return UNKNOWN_KEY.raised(place=place, fix=fix)
