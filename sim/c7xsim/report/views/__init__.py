"""What each kind of result shows in words and tables: a module with a `view` function, named by its `report`."""

from importlib import import_module

from c7xsim.report.content import View
from c7xsim.results.answer import Answer


def view_of(answer: Answer) -> View:
    """Only the module of this kind of result is imported."""
    view: View = import_module(f"{__name__}.{answer.report}").view(answer)
    return view
