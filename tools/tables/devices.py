"""The keys of a device file."""

from c7xsim.targets.schema import SPECS
from tables.markdown import table


def device_keys() -> str:
    keys = ((key, spec) for key, spec in SPECS.items() if not key.startswith("timing."))
    return table("Key|Unit|Meaning", [(f"`{key}`", spec.unit, spec.meaning) for key, spec in keys])
