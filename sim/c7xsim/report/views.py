"""Which view each kind of result has."""

from collections.abc import Callable
from typing import Any

from c7xsim.analysis.advice import Advice
from c7xsim.analysis.answer import Answer
from c7xsim.analysis.calibration.calibrate import Calibration
from c7xsim.analysis.calibration.validation import Validation
from c7xsim.analysis.catalogue import Listing
from c7xsim.analysis.compare import Comparison
from c7xsim.analysis.result import Result
from c7xsim.analysis.sweep import Sweep
from c7xsim.analysis.system import SystemResult
from c7xsim.analysis.whatif import Study
from c7xsim.report import view_accuracy, view_run, view_studies
from c7xsim.report.view import View

_VIEWS: dict[type[Answer], Callable[[Any], View]] = {
    Result: view_run.run_view,
    Sweep: view_studies.sweep_view,
    Study: view_studies.study_view,
    Advice: view_studies.advice_view,
    SystemResult: view_studies.system_view,
    Comparison: view_accuracy.comparison_view,
    Validation: view_accuracy.validation_view,
    Calibration: view_accuracy.calibration_view,
    Listing: view_accuracy.listing_view,
}


def view_of(answer: Answer) -> View:
    return _VIEWS[type(answer)](answer)
