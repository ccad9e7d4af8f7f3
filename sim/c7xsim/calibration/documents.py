"""The device files that a fit and a kit write. Each stands alone, so it can be moved or shared."""

from collections.abc import Mapping
from typing import Any

from c7xsim.compiler.target import Target
from c7xsim.results.answer import SCHEMA
from c7xsim.targets.figure import Figure
from c7xsim.targets.files import Description, built_in
from c7xsim.targets.timing import Spread
from c7xsim.targets.uncertainty import Uncertainty

Document = dict[str, Any]


def device_document(
    target: Target, description: Description, fitted: Mapping[str, Figure], uncertainty: Uncertainty | None
) -> Document:
    """Return a file for the target's device with these figures. A user's device is copied in, not named by path."""
    device = target.device
    document: Document = {"schema": SCHEMA, "name": device.name}
    figures = dict(description.figures)
    if description.is_built_in:
        document["extends"] = device.name
        figures = dict(description.figures.items() - built_in(device.name).figures.items())
    else:
        document |= _whole(description)
    for key, _ in target.options.overrides or ():
        figures[key] = device.figures[key]
    document |= _sections({**figures, **fitted})
    if uncertainty:
        document["uncertainty"] = _record(uncertainty)
    return document


def _whole(description: Description) -> Document:
    """Return all of a device file but its name and its figures."""
    document: Document = {key: text for key, text in description.text.items() if key != "name"}
    for key, entries in description.lists.items():
        document[key] = list(entries)
    for older in description.earlier_heaps:
        if older.figures:
            document.setdefault("earlier_heaps", {})[str(older.last_sdk)] = _sections(older.figures)["heaps"]
    return document


def constants_document(
    fitted: Mapping[str, Mapping[str, float]], spread: Spread, records: Mapping[str, Uncertainty], source: str
) -> Document:
    """Return what ships as device_configs/fitted/constants.yaml. Both mappings are by core generation."""
    return {
        "schema": SCHEMA,
        "source": source,
        "spread": {"low": spread.low, "high": spread.high},
        "generations": dict(fitted),
        "uncertainty": {generation: _record(uncertainty) for generation, uncertainty in records.items()},
    }


def _record(uncertainty: Uncertainty) -> Document:
    releases = [str(release) for release in sorted(uncertainty.releases)]
    return {
        **({"releases": releases} if releases else {}),
        "largest_tensor_bytes": uncertainty.measured.largest_tensor_bytes,
        "modes": sorted(uncertainty.measured.modes),
        "misfit": dict(uncertainty.misfit),
        "errors": {key: " ".join(f"{weight:zg}" for weight in row) for key, row in uncertainty.errors.items()},
    }


def _sections(figures: Mapping[str, Figure]) -> Document:
    sections: Document = {}
    for key, figure in figures.items():
        section, _, name = key.partition(".")
        # The source of a user's own figure is its file's path, which is no business of the fitted file's.
        written = figure.value if figure.status == "given" else figure._asdict()
        sections.setdefault(section, {})[name] = written
    return sections
