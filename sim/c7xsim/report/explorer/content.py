"""All that the page of one simulation adds to its view."""

from typing import Any

from msgspec import Struct

from c7xsim.report.content import Table
from c7xsim.report.explorer.details import layer_details, layer_intervals
from c7xsim.report.explorer.layers import layers_by_name, shown_layers
from c7xsim.report.explorer.table import layer_table
from c7xsim.report.plots.run import call_activities
from c7xsim.results.simulation import Result


class Explorer(Struct, frozen=True):
    table: Table | None
    layers: list[dict[str, Any]]
    layers_by_name: dict[str, list[int]]


def explorer_of(result: Result) -> Explorer:
    layers = shown_layers(result)
    intervals = layer_intervals(call_activities(result))
    return Explorer(
        table=layer_table(layers) if layers else None,
        layers=[layer_details(layer, result, intervals.get(layer.index, [])) for layer in layers],
        layers_by_name=layers_by_name(layers),
    )
