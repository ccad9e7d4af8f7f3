"""The files that a fit writes. Each stands alone, so it can be moved or shared."""

from collections.abc import Mapping, Sequence
from math import ceil, floor
from typing import Any

import numpy as np

from c7xsim.calibration.evidence import Case, Constants
from c7xsim.results.answer import SCHEMA
from c7xsim.results.validation import ScoredPoint
from c7xsim.targets.figure import Figure
from c7xsim.targets.files import Description, built_in, built_in_names
from c7xsim.targets.timing import PRIORS

Document = dict[str, Any]
_OUTSIDE_EACH_END = 0.1


def device_document(case: Case, constants: Constants, source: str) -> Document:
    """Return a file for the case's device with these constants. A user's device is copied in, not named by path."""
    device, description = case.device, case.description
    document: Document = {"schema": SCHEMA, "name": f"{device.name.removesuffix('-fitted')}-fitted"}
    figures: dict[str, Figure] = {}
    if device.name in built_in_names() and description == built_in(device.name):
        document["extends"] = device.name
    else:
        document |= _whole(description)
        figures |= description.figures
    for key, _ in case.target.options.overrides or ():
        figures[key] = device.figures[key]
    for key, value in constants.items():
        figures[key] = Figure(value, "fitted", source)
    return document | _sections(figures)


def _whole(description: Description) -> Document:
    """Return all of a device file but its name and its figures."""
    document: Document = {key: text for key, text in description.text.items() if key != "name"}
    for key, entries in description.lists.items():
        document[key] = list(entries)
    for older in description.earlier_heaps:
        if older.figures:
            document.setdefault("earlier_heaps", {})[str(older.last_sdk)] = _sections(older.figures)["heaps"]
    return document


def constants_document(fitted: Mapping[str, Constants], points: Sequence[ScoredPoint], source: str) -> Document:
    """Return what ships as device_configs/fitted/constants.yaml. Its range comes from the left-out errors."""
    ratios = [1 / (1 + point.cross_error) for point in points if point.cross_error is not None]
    low = floor(100 * np.quantile(ratios, _OUTSIDE_EACH_END)) / 100
    high = ceil(100 * np.quantile(ratios, 1 - _OUTSIDE_EACH_END)) / 100
    generations: dict[str, Document] = {}
    for generation, constants in fitted.items():
        generations[generation] = {key.removeprefix("timing."): value for key, value in constants.items()}
    for prior in PRIORS:
        section, _, name = prior.key.partition(".")
        if section == "timing" and not prior.fitted:
            figure = prior.figure._asdict()  # one object, which YAML writes once
            for generation in prior.generations:
                generations[generation][name] = figure
    spread = {"low": min(1.0, low), "high": max(1.0, high)}
    return {"schema": SCHEMA, "source": source, "spread": spread, "generations": generations}


def _sections(figures: Mapping[str, Figure]) -> Document:
    sections: Document = {}
    for key, figure in figures.items():
        section, _, name = key.partition(".")
        # The source of a user's own figure is its file's path, which is no business of the fitted file's.
        written = figure.value if figure.status == "given" else figure._asdict()
        sections.setdefault(section, {})[name] = written
    return sections
