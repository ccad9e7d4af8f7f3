"""This table gives each type of result its report. Only the report that is asked for is imported."""

from collections.abc import Iterator
from importlib import import_module
from typing import Any, Protocol, cast

from c7xsim.report.content import View
from c7xsim.report.figure import Plot
from c7xsim.results.answer import Answer

_MODULES = {  # by the name of the result's class
    "Result": "run",
    "Sweep": "sweep",
    "Study": "whatif",
    "Advice": "advise",
    "Fix": "fix",
    "Precision": "precision",
    "Diff": "diff",
    "SystemResult": "system",
    "SystemStudy": "system_study",
    "Choice": "choose",
    "Comparison": "compare",
    "Validation": "validate",
    "Calibration": "calibrate",
    "Kit": "probe",
    "Listing": "listing",
}


class Report(Protocol):
    """A report is a module with these functions, and perhaps two more.

    `saved_step(answer, folder)` gives the next step once the result's files are saved. `page(answer)` gives the text
    of a page that has a template of its own.
    """

    def view(self, answer: Any, /) -> View: ...

    def plots(self, answer: Any, /) -> Iterator[Plot]: ...


def report_of(answer: Answer) -> Report:
    """Return the report of this result."""
    name = next(kind.__name__ for kind in type(answer).__mro__ if kind.__name__ in _MODULES)
    return cast(Report, import_module(f"{__package__}.{_MODULES[name]}"))
