"""Which view each kind of result has."""

from c7xsim.analysis.answer import Answer
from c7xsim.analysis.result import Result
from c7xsim.report.view import View
from c7xsim.report.view_run import run_view


def view_of(answer: Answer) -> View:
    if isinstance(answer, Result):
        return run_view(answer)
    from c7xsim.report import view_accuracy, view_studies  # not needed for one simulation, which must start fast

    return (view_studies.VIEWS | view_accuracy.VIEWS)[type(answer)](answer)
