"""What the plots and the trace hold, read without a browser."""

import json
from collections import Counter

import pytest

import c7xsim
from c7xsim.report.activities import Activity
from c7xsim.report.explorer.graph import assign_lanes
from c7xsim.report.explorer.layers import shown_layers
from c7xsim.report.explorer.time_plots import timeline_plot
from c7xsim.report.figure import figure
from c7xsim.report.presenter import Presenter
from helpers import EXAMPLES

YOLACT = EXAMPLES / "yolact/yolact_resnet50.onnx"


@pytest.fixture(scope="module")
def exact():
    """Partly on the Arm, spilling, and with more blocks than the timeline has bars."""
    return c7xsim.simulate(YOLACT, sdk="11.0", device="am62a", exact=True)


@pytest.fixture(scope="module")
def skipping():
    return c7xsim.simulate(YOLACT, sdk="11.0", device="am62a")


def traces_of(result, name):
    (plot,) = (plot for plot in Presenter(result).plots() if plot.name == name)
    return {trace.get("name"): trace for trace in plot.figure["data"]}


def busy_ms(result):
    return {name: sum(trace["x"]) for name, trace in traces_of(result, "timeline").items()}


def test_the_timeline_is_as_busy_as_the_simulation(exact, skipping):
    for result in (exact, skipping):
        ms_per_cycle = result.latency_ms.c7x / result.cycles
        compute_ms = Counter()
        for layer in result.layers:
            compute_ms["MMA" if layer.unit == "mma" else "C7x"] += layer.compute_cycles * ms_per_cycle
        busy = busy_ms(result)
        assert busy["Arm"] == pytest.approx(result.latency_ms.invoke - result.latency_ms.c7x, rel=1e-4)
        assert busy["MMA"] == pytest.approx(compute_ms["MMA"], rel=1e-4)
        assert busy["C7x"] == pytest.approx(compute_ms["C7x"], rel=1e-4)
    assert busy_ms(skipping) == pytest.approx(busy_ms(exact), rel=0.02)


def test_the_trace_is_as_busy_as_the_timeline(skipping, tmp_path):
    skipping.save(tmp_path)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    (thread,) = (event["tid"] for event in events if event["args"].get("name") == "DMA in")
    slices = [event for event in events if event["ph"] == "X" and event["tid"] == thread]
    assert sum(event["dur"] for event in slices) / 1e3 == pytest.approx(busy_ms(skipping)["DMA in"], rel=1e-3)


def test_many_blocks_share_bars_and_keep_their_busy_time():
    blocks = [Activity("MMA", "conv", 0, start, start + 0.25, busy_ms=0.25, blocks=1) for start in range(20_000)]
    skipped = Activity("DMA in", "conv", 0, 0, 20_000, busy_ms=2_000, blocks=20_000)
    compute, loads = timeline_plot([*blocks, skipped]).figure["data"]
    assert len(compute["x"]) + len(loads["x"]) <= 5000
    assert (sum(compute["x"]), sum(loads["x"])) == pytest.approx((5_000, 2_000))
    assert max(loads["base"]) > 19_900, "skipped blocks are spread over their run"


def test_the_graph_marks_the_layers_that_findings_name(exact):
    traces = traces_of(exact, "graph")
    (spill,) = (finding for finding in exact.findings if finding.id == "l3-spill")
    assert [exact.layers[index].name for index in traces["spilled"]["x"]] == list(spill.nodes)
    assert traces["Arm"]["x"] == [index for index, layer in enumerate(exact.layers) if layer.unit == "arm"]


def test_a_size_that_fails_still_has_a_graph_with_its_node_marked():
    result = c7xsim.simulate("yolox_s_lite", size=(333, 333))
    (index,) = traces_of(result, "graph")["error"]["x"]
    assert (shown_layers(result)[index].name,) == result.findings[0].nodes


def test_no_edge_of_the_graph_runs_through_a_layer(exact):
    layers = shown_layers(exact)
    lanes = assign_lanes(layers)
    assert sum(len(layer.sources) for layer in layers) > len(layers)
    for layer in layers:
        for source in layer.sources:
            assert lanes[source] not in lanes[source + 1 : layer.index]


@pytest.mark.parametrize(("device", "cores", "panel"), [("tda4vm", 1, 64), ("am67a", 2, 32)])
def test_the_roofline_is_the_mmas_peak_and_the_ddrs(device, cores, panel):
    figures = {"core.clock_mhz": 850, "ddr.mts": 3200, "ddr.bus_bits": 32}
    peak_gmac_s = cores * panel * panel * 0.85
    ddr_gb_s = 3.2 * 4
    result = c7xsim.simulate("resnet18", device=device, cores=cores, overrides=figures)
    roof = traces_of(result, "roofline")["Peak, 8 bits"]
    left, ridge, _ = roof["x"]
    assert roof["y"] == pytest.approx([left * ddr_gb_s, peak_gmac_s, peak_gmac_s])
    assert ridge == pytest.approx(peak_gmac_s / ddr_gb_s)


def test_a_layer_reaches_the_share_of_the_roof_that_its_mma_use_says():
    result = c7xsim.simulate("resnet18")
    traces = traces_of(result, "roofline")
    peak = traces.pop("Peak, 8 bits")["y"][-1]
    shares = {}
    for trace in traces.values():
        shares |= {index: speed / peak for index, speed in zip(trace["customdata"], trace["y"], strict=True)}
    convolutions = {index: layer.mma_utilisation for index, layer in enumerate(result.layers) if layer.type == "conv"}
    assert len(convolutions) == 20
    assert {index: shares[index] for index in convolutions} == pytest.approx(convolutions, abs=1e-3)


def test_hover_values_are_rounded_and_take_the_axes_units():
    (trace,) = figure([{"type": "scatter"}], {"title": "device", "type": "category"}, "Latency (ms)")["data"]
    assert trace["hovertemplate"] == "device: %{x}<br>Latency: %{y:,.4~r} ms<extra></extra>"
