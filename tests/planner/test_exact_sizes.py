"""Rows, bytes and live ranges of small oblong layers, worked out by hand."""

import pytest
from msgspec.structs import replace

import c7xsim
from c7xsim.compiler.program import Value
from c7xsim.graph.shapes.windows import Window
from c7xsim.planner.heaps import heap_demands
from c7xsim.planner.layout import layout_of
from c7xsim.planner.order import buffer_lives
from c7xsim.planner.parts import rows_needed
from c7xsim.planner.plan import Chain
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from helpers import NETWORKS, run_built


def convolutions(count, **options):
    def build(net, x):
        for _ in range(count):
            x = net.conv(x, 8, 3)
        return x

    return run_built(build, (1, 8, 20, 36), data_convert=0, **options).detail


def test_a_band_of_rows_needs_the_height_of_the_window():
    layer = replace(convolutions(1).plan.steps[0].layer, window=Window((5, 3), (2, 1)))
    assert rows_needed(layer, in_rows=40, out_rows=4) == 3 * 2 + 5


def test_a_plane_is_padded_above_and_below_and_rows_share_their_padding():
    value = Value((1, 3, 10, 30), 16, "x", shared=True)
    layout = layout_of(value, value.dims, 2, build_device(built_in("tda4vm")))
    assert (layout.line_pitch, layout.channel_pitch_bytes) == (32, 2 * (32 * 14 + 2))


def test_each_core_s_frame_takes_shared_memory():
    def tensor_bytes(cores):
        detail = convolutions(1, device="am69a", batch=cores, cores=cores)
        demands = heap_demands(detail.plan, detail.request.target)["shared"]
        return sum(demand.size_bytes for demand in demands if demand.follows_size)

    assert tensor_bytes(4) == 4 * tensor_bytes(1) > 0


def test_what_enters_or_leaves_a_chain_is_live_for_all_of_it():
    plan = convolutions(5).plan
    layers = [step.layer for step in plan.steps]
    lives = buffer_lives(layers, plan.buffer_names, [Chain(1, 3, slices=2)])
    assert [lives[layer.outputs[0]] for layer in layers[:4]] == [(0, 3), (1, 2), (2, 3), (1, 4)]


@pytest.mark.parametrize(("device", "is_crowded"), [("tda4vm", False), ("am62a", True)])
def test_the_plan_knows_what_plain_first_fit_would_add(device, is_crowded, monkeypatch):
    def simulate():
        return c7xsim.simulate(NETWORKS / "yolox_s_lite.txt", device=device)

    def first_fit(allocator, orders, l3_bytes, costs):
        return allocator.allocate(next(iter(orders)), l3_bytes, l3_bytes)

    best = simulate()
    monkeypatch.setattr("c7xsim.planner.driver.cheapest_allocation", first_fit)
    extra_cycles = best.detail.plan.first_fit_extra_cycles
    assert (extra_cycles > 0) == is_crowded
    assert extra_cycles == pytest.approx(simulate().cycles - best.cycles, rel=0.1, abs=100)
