"""Where the time goes, why each layer takes it, and the gates on a frame rate."""

import json
import re
import runpy

import onnx
import pytest

import c7xsim
from c7xsim.compiler.program import Program, Value
from c7xsim.diagnostics.memory import Spills
from c7xsim.planner.plan import Buffer, Plan
from helpers import EXAMPLES, NETWORKS, command, finding, rows, run_built


def slowest(result):
    return max(result.layers, key=lambda layer: layer.time_ms)


def test_an_arm_layer_reads_and_writes_its_tensors_as_floats():
    (pool,) = [layer for layer in c7xsim.simulate("resnet18", deny="MaxPool").layers if layer.unit == "arm"]
    assert (pool.ddr_read_bytes, pool.ddr_write_bytes) == (4 * 64 * 112 * 112, 4 * 64 * 56 * 56)


def test_a_cut_costs_its_arm_layers_and_the_edges_on_both_sides():
    result = c7xsim.simulate("resnet18", device="am68a", deny="MaxPool")
    entries = [entry for entry in result.detail.timeline.entries if entry.task.timer != "python"]
    steps = result.detail.plan.steps
    layers = [None if entry.task.step is None else steps[entry.task.step].layer for entry in entries]
    first, pool, following = [index for index, layer in enumerate(layers) if layer and layer.type != "convert"][:3]
    assert [layers[index].type for index in (first + 1, following - 1)] == ["convert", "convert"]

    arm_ms = result.detail.request.target.device.to_ms(entries[pool].cycles)
    cut_ms = result.detail.request.target.device.to_ms(entries[following].start - entries[first + 1].start)
    message = finding(result, "subgraph-cut").message
    assert f"1 refused node after subgraph 1. That takes {arm_ms:.2f} ms, and {cut_ms - arm_ms:.2f} ms more" in message


def test_the_breakdown_sums_to_the_call_with_its_arm_layers_and_hand_overs():
    result = c7xsim.simulate("mobilenet_v2", deny="GlobalAveragePool")
    parts = result.time_breakdown_ms
    assert sum(parts.values()) == pytest.approx(result.latency_ms.invoke, abs=1e-4)
    assert list(parts.values()) == sorted(parts.values(), reverse=True)
    assert parts["Arm layers"] == sum(layer.time_ms for layer in result.layers if layer.unit == "arm")
    assert {"conv", "depthwise conv", "hand-over: message"} < set(parts)


def test_the_unexplained_cost_of_each_layer_is_a_part_of_its_own():
    options = {"batch": 2, "sdk": "11.2"}
    parts = dict(c7xsim.simulate("resnet18", **options).time_breakdown_ms)
    without = c7xsim.simulate("resnet18", overrides={"timing.layer_extra_cycles": 0}, **options).time_breakdown_ms
    assert parts.pop("unexplained cost of each layer") > 0.1
    assert parts == pytest.approx(without, abs=1e-5)


@pytest.mark.parametrize("sdk", ["10.1", "11.2"])
def test_silu_counts_as_activation_whether_it_is_one_layer_or_two(sdk):
    def build(net, x):
        y = net.conv(x, 16)
        return net.op("Mul", y, net.op("Sigmoid", y))

    result = run_built(build, sdk=sdk, overrides={"timing.layer_extra_cycles": 0})
    others = [layer for layer in result.layers if layer.type not in ("conv", "convert")]
    assert result.time_breakdown_ms["activation"] == pytest.approx(sum(layer.time_ms for layer in others), abs=1e-5)


def test_a_relu_that_nothing_takes_in_counts_as_activation():
    result = run_built(lambda net, x: net.op("Relu", net.max_pool(x, 2, 2)), sdk="8.6")
    (relu,) = (layer for layer in result.layers if layer.type == "batchnorm")
    assert result.time_breakdown_ms["activation"] == relu.time_ms


@pytest.mark.parametrize(
    ("options", "peak"), [({}, 64**2), ({"bits": 16}, 32**2), ({"batch": 4, "cores": 4}, 4 * 64**2)]
)
def test_utilisation_and_the_ideal_time_are_against_the_peak_in_use(options, peak):
    result = c7xsim.simulate("resnet18", device="am69a", **options)
    for layer in result.layers:
        expected = pytest.approx(layer.macs / layer.cycles / peak, abs=1e-6) if layer.unit == "mma" else None
        assert layer.mma_utilisation == expected
    assert sum(layer.macs for layer in result.layers) == result.macs
    assert result.ideal_mac_ms == pytest.approx(result.macs / peak / 1e6, abs=1e-6)


@pytest.mark.parametrize(
    ("shape", "build", "cause"),
    [
        ((1, 128, 96, 96), lambda net, x: net.conv(x, 12, 3), "12 output channels fill 19% of panels 64 wide"),
        ((1, 2, 128, 128), lambda net, x: net.conv(net.conv(x, 256, 3), 1), "2 input channels at 3x3 fill 28%"),
        ((1, 128, 96, 96), lambda net, x: net.conv(x, 128, 3), "1,359.0 M MACs"),
        ((1, 256, 8, 8), lambda net, x: net.conv(x, 4096, 3), "fetches 9.0 MiB of weights, with 64 MACs for each"),
        ((1, 1024, 32, 32), lambda net, x: net.conv(x, 128, 3), "output channels at a time, on a panel of 64"),
        ((1, 8, 4, 4), lambda net, x: net.conv(x, 8), "Setting up and closing take"),
        ((1, 64, 128, 128), lambda net, x: net.depthwise(x, 7), "its 64 channels one at a time"),
        ((1, 64, 32, 32), lambda net, x: net.op("LRN", x, size=3), "LRN is not offloaded"),
    ],
)
def test_a_layer_names_its_main_cause(shape, build, cause):
    layer = next(layer for layer in run_built(build, shape).layers if layer.type != "convert")
    assert cause in layer.why


def test_a_spill_names_the_tensor_that_held_l3():
    def build(net, x):
        first = net.conv(x, 64)
        return net.conv(net.op("Add", first, net.depthwise(first)), 1)

    result = run_built(build, (1, 1, 128, 128), overrides={"l3.size_kib": 1600, "ddr.mts": 800})
    both = sorted(
        (layer for layer in result.layers if layer.name in ("conv_1", "conv_2")), key=lambda x: x.output_memory
    )
    spilled, kept = both
    assert (spilled.output_memory, kept.output_memory) == ("ddr", "l3")
    assert f"holds {kept.name} (1.0 MiB) while {spilled.name} is needed" in spilled.why


def test_of_the_tensors_in_l3_during_a_spill_the_largest_is_named():
    buffers = [
        Buffer("dead by then", "l3", 0, 9000, 0, 1),
        Buffer("small", "l3", 0, 2000, 2, 2),
        Buffer("large", "l3", 0, 5000, 3, 4),
        Buffer("spilled", "ddr", 0, 6000, 2, 3),
    ]
    values = {buffer.name: Value((1,), 8, buffer.name) for buffer in buffers}
    by_name = {buffer.name: buffer for buffer in buffers}
    plan = Plan(Program((), values), (None,) * 5, {}, by_name, {name: name for name in by_name})
    assert "holds large (4.9 KiB) while spilled is needed" in Spills(plan, 10_000).reason("spilled")


def test_weights_that_are_read_again_pace_a_layer_that_mostly_computes():
    little = {"l3.size_kib": 512, "ddr.mts": 800}
    conv = run_built(lambda net, x: net.conv(x, 1024, 3), (1, 256, 40, 40), overrides=little).layers[1]
    assert conv.bound == "ddr" and conv.compute_cycles > conv.ddr_wait_cycles
    assert f"are read again (weights: {conv.weights_path})" in conv.why


def test_short_rows_are_named_where_they_waste_most_of_ddr():
    def why_of_relu(shape):
        layers = run_built(lambda net, x: net.op("Relu", x), shape, device="am62a").layers
        return next(layer.why for layer in layers if layer.type != "convert")

    assert "rows average 4 bytes, so part-used bursts waste 94%" in why_of_relu((1, 400_000, 2, 2))
    long_rows = why_of_relu((1, 64, 256, 256))
    assert "waits for DDR" in long_rows and "bursts" not in long_rows


def test_short_rows_are_named_where_a_layer_only_writes_them():
    def build(net, x):
        return net.op("Concat", *[net.op("Relu", x)] * 4, axis=1)

    concat = run_built(build, (1, 100_000, 2, 2), device="am62a").layers[2]
    assert concat.ddr_read_bytes == 0 and "rows average 4 bytes" in concat.why


def test_a_reduction_counts_the_elements_that_it_reads_on_every_core():
    def build(net, x):
        return net.op("ArgMax", net.op("Sigmoid", x), axis=1)

    result = run_built(build, (1, 64, 128, 128), device="am69a", batch=2, cores=2)
    (argmax,) = (layer for layer in result.layers if layer.type == "argmax")
    assert f"works through {2 * 64 * 128 * 128:,} elements" in argmax.why


def test_a_tensor_larger_than_l3_says_so():
    result = c7xsim.simulate("mobilenet_v2", device="am62a", size=1024)
    assert any("is larger than L3 (968 KiB)" in layer.why for layer in result.layers)


def test_the_text_leads_with_the_slowest_layer_and_lists_all_on_request():
    result = c7xsim.simulate("yolox_s_lite")
    first_row = str(result).partition("Slowest layers")[2].splitlines()[3]
    assert first_row.startswith(slowest(result).name + " ")
    listing = command("run", "yolox_s_lite", "--all-layers").stdout.partition("Every layer")[2]
    assert all(layer.name in listing for layer in result.layers)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("run resnet18 --fps 30 --strict", 0),
        ("run resnet18 --fps 5000", 0),
        ("check resnet18 --fps 5000 --strict", 1),
        ("sweep resnet18 --sizes 224,2048 --fps 100 --strict --jobs 1", 1),
        ("sweep resnet18 --largest --fps 100 --strict --jobs 1", 0),
        ("sweep resnet18 --largest --fps 50000 --strict --jobs 1", 1),
        ("whatif resnet18 --vary bits=8 --fps 5000 --strict --jobs 1", 1),
    ],
)
def test_strict_demands_the_rate(arguments, status):
    assert command(*arguments.split()).returncode == status


def test_every_output_records_its_overrides(tmp_path):
    altered = {"ddr.mts": "1866"}
    for name, answer in {
        "layers": c7xsim.simulate("resnet18", overrides=altered),
        "points": c7xsim.whatif("resnet18", {"device": ["am62a"]}, overrides=altered),
    }.items():
        answer.save(tmp_path)
        assert "ddr.mts=1866" in str(answer)
        assert '"ddr.mts": 1866\n' in answer.to_json()
        assert rows(tmp_path / f"{name}.csv")[0]["overrides"] == "ddr.mts=1866"
    assert json.loads(c7xsim.simulate("resnet18").to_json())["overrides"] == {}


def test_a_model_in_memory_gives_what_its_file_gives():
    path = NETWORKS / "mobilenet_v2.onnx"
    for model in (onnx.load(path, load_external_data=False), path.read_bytes()):
        assert c7xsim.simulate(model, size=160).layers == c7xsim.simulate(path, size=160).layers


def test_the_search_example_finds_networks_within_its_budget(capsys):
    example = runpy.run_path(str(EXAMPLES / "search.py"), run_name="__main__")
    times_ms = [float(text) for text in re.findall(r"in ([\d.]+) ms", capsys.readouterr().out)]
    assert len(times_ms) == 3
    assert example["BUDGET_MS"] / 2 < max(times_ms) < example["BUDGET_MS"]
