"""Results as JSON and tables hold them."""

from collections.abc import Mapping
from typing import Any


def as_plain(value: Any) -> Any:
    """Dictionaries, lists and scalars, as JSON would give them back."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | list):
        return [as_plain(item) for item in value]
    fields = value if isinstance(value, Mapping) else vars(value)
    return {key: as_plain(item) for key, item in fields.items()}


def overrides_text(overrides: Mapping[str, float]) -> str:
    """As they are typed after --set."""
    return ", ".join(f"{key}={value:.10g}" for key, value in overrides.items())


def overrides_cell(overrides: Mapping[str, float]) -> dict[str, str]:
    """A column for a table's rows, if the device was altered."""
    return {"overrides": overrides_text(overrides)} if overrides else {}
