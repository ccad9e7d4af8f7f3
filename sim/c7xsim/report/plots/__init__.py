"""The plots of each kind of result: a module with a `plots` function, named by its `report`."""

from importlib import import_module

from c7xsim.report.figure import Plot
from c7xsim.results.answer import Answer


def plots_of(answer: Answer) -> list[Plot]:
    return list(import_module(f"{__name__}.{answer.report}").plots(answer))
