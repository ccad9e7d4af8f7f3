"""Assemble the page of one simulation: its view, its plots, its layers, and advice on it."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.report.activities import Activity, activities
from c7xsim.report.content import Table
from c7xsim.report.explorer.details import layer_details, layer_intervals, layer_table
from c7xsim.report.explorer.graph import graph_plot
from c7xsim.report.explorer.layer_plots import layer_times_plot, roofline_plot
from c7xsim.report.explorer.layers import layers_by_name, shown_layers
from c7xsim.report.explorer.time_plots import bandwidth_plot, memory_map_plot, timeline_plot
from c7xsim.report.figure import Plot
from c7xsim.report.page import page_html
from c7xsim.report.views import run
from c7xsim.results.advice import Advice
from c7xsim.results.simulation import Result
from c7xsim.studies.advice import advise, advise_on
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options


class Explorer(Struct, frozen=True):
    """The page's script searches, chooses and inspects these layers."""

    table: Table | None
    layers: list[dict[str, Any]]
    layers_by_name: dict[str, list[int]]


def explorer_html(result: Result) -> str:
    """Return the text of a simulation's report.html."""
    view = replace(run.view(result, layers=False), tables=run.buffer_tables(result) if result.inputs else ())
    return page_html(
        replace(view, settings=run.settings_of(result)),
        plots(result),
        "run.html",
        result=result,
        range_table=run.range_table(result) if result.range_causes else None,
        explorer=_explorer_of(result),
        advice=_advice_on(result),
    )


def plots(result: Result) -> Iterator[Plot]:
    """Yield the page's plots. A network that was not timed has only its graph.

    A mark's `customdata` is its layer's index, so that a click on it chooses the layer.
    """
    detail = result.detail
    if detail and detail.plan and result.layers and result.latency_ms:
        device = detail.request.target.device
        call = _call_activities(result)
        yield layer_times_plot(result.layers, result.latency_ms.invoke, device)
        yield roofline_plot(result.layers, device, result.cores)
        yield bandwidth_plot(call, device)
        yield timeline_plot(call)
        yield memory_map_plot(detail.plan, call, device)
    layers = shown_layers(result)
    if layers:
        yield graph_plot(layers)


def _explorer_of(result: Result) -> Explorer:
    layers = shown_layers(result)
    intervals = layer_intervals(_call_activities(result))
    return Explorer(
        table=layer_table(layers) if layers else None,
        layers=[layer_details(layer, result, intervals.get(layer.index, [])) for layer in layers],
        layers_by_name=layers_by_name(layers),
    )


def _call_activities(result: Result) -> list[Activity]:
    detail = result.detail
    if detail and detail.plan and detail.timeline:
        return list(activities(detail.plan, detail.timeline, detail.request.target.device))
    return []


def _advice_on(result: Result) -> Advice | None:
    """Simulate the advice. Its many trials take the steady-state shortcut, even if the result did not."""
    if result.detail is None:
        return None
    request = result.detail.request
    if request.options.exact:
        return advise(request.changed(Options(exact=False)), Workers())
    return advise_on(result)
