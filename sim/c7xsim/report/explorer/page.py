"""Assemble the page of one simulation: its view, its plots, its layers, and advice on it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from c7xsim.report.activities import Activity, activities, layer_intervals
from c7xsim.report.explorer.details import layer_details, layer_table
from c7xsim.report.explorer.graph import graph_plot
from c7xsim.report.explorer.layer_plots import layer_times_plot, roofline_plot
from c7xsim.report.explorer.layers import ShownLayer, layers_by_name, shown_layers
from c7xsim.report.explorer.time_plots import bandwidth_plot, memory_map_plot, timeline_plot
from c7xsim.report.figure import Plot
from c7xsim.report.page import page_html
from c7xsim.report.views import run
from c7xsim.report.views.advise import NO_ADVICE
from c7xsim.results.advice import Advice
from c7xsim.results.simulation import Result
from c7xsim.studies.advice import advise, advise_on
from c7xsim.studies.workers import Workers
from c7xsim.targets.options import Options


def explorer_html(result: Result) -> str:
    """Return the text of a simulation's report.html."""
    layers = shown_layers(result)
    call = _call_activities(result)
    intervals = layer_intervals(call)
    return page_html(
        replace(run.headline(result), tables=run.buffer_tables(result), settings=run.settings_of(result)),
        _plots(result, layers, call),
        "run.html",
        result=result,
        time_parts=run.time_parts(result),
        against_peak=run.against_peak(result),
        range_tables=run.range_tables(result),
        layer_table=layer_table(layers) if layers else None,
        layers=[layer_details(layer, result, intervals.get(layer.index, [])) for layer in layers],
        layers_by_name=layers_by_name(layers),
        advice=_advice_on(result),
        no_advice=NO_ADVICE,
    )


def plots(result: Result) -> Iterator[Plot]:
    """Yield the page's plots. A network that was not timed has only its graph."""
    return _plots(result, shown_layers(result), _call_activities(result))


def _plots(result: Result, layers: Sequence[ShownLayer], call: Sequence[Activity]) -> Iterator[Plot]:
    """Yield the plots. A mark's `customdata` is its layer's index, so that a click on it chooses the layer."""
    detail = result.detail
    if detail and detail.plan and result.layers and result.latency_ms:
        device = detail.request.target.device
        yield layer_times_plot(result.layers, result.latency_ms.invoke, device)
        yield roofline_plot(result.layers, device, result.cores)
        yield bandwidth_plot(call, device)
        yield timeline_plot(call)
        yield memory_map_plot(detail.plan, call, device)
    if layers:
        yield graph_plot(layers)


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
