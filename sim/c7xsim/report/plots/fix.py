"""The plots of `fix`."""

from collections import defaultdict
from collections.abc import Iterator

from c7xsim.report.figure import Plot
from c7xsim.report.plots.common import bar_plot
from c7xsim.results.fix import Fix
from c7xsim.results.simulation import Result


def plots(fix: Fix) -> Iterator[Plot]:
    """Where a call's time went before, and where it goes after."""
    before, after = _time_by_kind(fix.before), _time_by_kind(fix.after)
    kinds = sorted({**before, **after}, key=lambda kind: -max(before[kind], after[kind]))
    if kinds:
        series = {"Before": [before[kind] for kind in kinds], "After": [after[kind] for kind in kinds]}
        yield bar_plot("time", "Time by kind of layer", kinds, series, "Time in a call (ms)", 44)


def _time_by_kind(result: Result) -> defaultdict[str, float]:
    times: defaultdict[str, float] = defaultdict(float)
    for layer in result.layers or ():
        times["on the Arm" if layer.unit == "arm" else layer.type] += layer.time_ms
    return times
