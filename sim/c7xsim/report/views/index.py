"""This table gives each type of result its report. Importing it loads them all."""

from collections.abc import Iterator
from typing import Any, Protocol

from c7xsim.report.content import View
from c7xsim.report.figure import Plot
from c7xsim.report.views import (
    advise,
    calibrate,
    choose,
    compare,
    diff,
    fix,
    listing,
    precision,
    probe,
    run,
    sweep,
    system,
    system_study,
    validate,
    whatif,
)
from c7xsim.results.advice import Advice
from c7xsim.results.answer import Answer
from c7xsim.results.calibration import Calibration
from c7xsim.results.choice import Choice
from c7xsim.results.comparison import Comparison
from c7xsim.results.diff import Diff
from c7xsim.results.fix import Fix
from c7xsim.results.listing import Listing
from c7xsim.results.precision import Precision
from c7xsim.results.probe import Kit
from c7xsim.results.simulation import Result
from c7xsim.results.studies import Study, Sweep
from c7xsim.results.system import SystemResult
from c7xsim.results.system_study import SystemStudy
from c7xsim.results.validation import Validation


class Report(Protocol):
    """A report is a module with these functions."""

    def view(self, answer: Any, /) -> View: ...

    def plots(self, answer: Any, /) -> Iterator[Plot]: ...


REPORTS: dict[type[Answer], Report] = {
    Result: run,
    Sweep: sweep,
    Study: whatif,
    Advice: advise,
    Fix: fix,
    Precision: precision,
    Diff: diff,
    SystemResult: system,
    SystemStudy: system_study,
    Choice: choose,
    Comparison: compare,
    Validation: validate,
    Calibration: calibrate,
    Kit: probe,
    Listing: listing,
}
