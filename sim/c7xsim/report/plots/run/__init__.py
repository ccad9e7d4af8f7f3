"""The plots of one simulation. A mark's `customdata` is its layer's index, so that a click on it chooses the layer."""

from collections.abc import Iterator

from c7xsim.report.activities import Activity, activities
from c7xsim.report.explorer.layers import shown_layers
from c7xsim.report.figure import Plot
from c7xsim.report.plots.run.bandwidth import bandwidth_plot
from c7xsim.report.plots.run.graph import graph_plot
from c7xsim.report.plots.run.layer_times import layer_times_plot
from c7xsim.report.plots.run.memory_map import memory_map_plot
from c7xsim.report.plots.run.roofline import roofline_plot
from c7xsim.report.plots.run.timeline import timeline_plot
from c7xsim.results.simulation import Result


def plots(result: Result) -> Iterator[Plot]:
    """A network that was not timed has only its graph."""
    detail = result.detail
    if detail and detail.plan and result.layers:
        device = detail.request.target.device
        call = call_activities(result)
        yield layer_times_plot(result.layers, device)
        yield roofline_plot(result.layers, device, result.cores)
        yield bandwidth_plot(call, device)
        yield timeline_plot(call)
        yield memory_map_plot(detail.plan, call, device)
    layers = shown_layers(result)
    if layers:
        yield graph_plot(layers)


def call_activities(result: Result) -> list[Activity]:
    """Empty if the network was not timed."""
    detail = result.detail
    if detail and detail.plan and detail.timeline:
        return list(activities(detail.plan, detail.timeline, detail.request.target.device))
    return []
