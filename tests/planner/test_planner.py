"""What the planner chooses, and the verifier that checks it."""

import random

import pytest
from msgspec.structs import replace

import c7xsim
from c7xsim.cost.estimate import Estimator
from c7xsim.graph.builder import Builder
from c7xsim.pipeline import compile_and_plan, run_plan
from c7xsim.planner import tiling
from c7xsim.planner.memory.allocator import Allocation, Gap
from c7xsim.planner.memory.ddr_packing import packed
from c7xsim.planner.memory.placement import priorities
from c7xsim.planner.plan import Life
from c7xsim.planner.step_costs import StepCosts
from c7xsim.planner.tiling import Cheapest
from c7xsim.planner.verifier import PlanError, verify
from c7xsim.zoo import ZOO
from helpers import request_of, run_built


def planned(build, shape, **options):
    net = Builder("test")
    return compile_and_plan(request_of(net.model(build(net, net.input(*shape))), **options))


def middle_layer(build, shape, **options):
    """The layer that `build` adds, with its input and its output on the chip if they fit."""
    result = run_built(lambda net, x: net.op("Sigmoid", build(net, net.op("Sigmoid", x))), shape, **options)
    return result.layers[2]


def random_lives(count, seed):
    dice = random.Random(seed)
    lives = {}
    for number in range(count):
        first = dice.randrange(40)
        lives[f"t{number}"] = Life(first, first + dice.choice([1, 1, 2, 9, 30]))
    return {name: dice.choice([64, 100, 1000, 5000]) for name in lives}, lives


@pytest.mark.parametrize(
    ("channels", "side", "path"),
    [
        (128, 80, "DDR to L2, once"),
        (256, 10, "DDR through L3 and L2, once"),
        (256, 20, "DDR to L3 once, then through L2 2 times"),
    ],
)
def test_weights_take_the_paths_of_ti_plans(channels, side, path):
    layer = middle_layer(lambda net, x: net.conv(x, channels, 3), (1, channels, side, side + 8), sdk="9.0")
    assert layer.weights_path.startswith(path.removesuffix("2 times"))
    assert layer.ddr_read_bytes == layer.weight_bytes


def test_weights_that_no_memory_holds_are_read_again_for_every_pass():
    layer = middle_layer(lambda net, x: net.conv(x, 1024, 3), (1, 256, 40, 40), overrides={"l3.size_kib": 2400})
    passes = int(layer.weights_path.split()[-2])
    assert passes > 1 and layer.ddr_read_bytes == passes * layer.weight_bytes


def test_taps_too_many_for_l2_leave_the_panel_part_empty():
    def cycles_per_mac(l2_kib):
        overrides = {"l2.size_kib": l2_kib}
        layer = middle_layer(lambda net, x: net.conv(x, 256, 3), (1, 1024, 7, 7), overrides=overrides)
        return layer.compute_cycles / layer.macs

    # Two chunks of 64 channels take 1152 KiB, and two of 16 channels 288.
    assert cycles_per_mac(448) > 3.5 * cycles_per_mac(2048)


def test_an_l2_too_small_for_one_channels_taps_still_gets_a_schedule():
    layer = middle_layer(lambda net, x: net.conv(x, 4, 3), (1, 4096, 4, 4), overrides={"l2.size_kib": 16})
    assert layer.compute_cycles > layer.macs / 64


@pytest.mark.parametrize("device", ["tda4vm", "am62a"])
def test_stopping_early_loses_no_cheaper_schedule(monkeypatch, device):
    def estimates():
        build = compile_and_plan(request_of(ZOO["yolox_s_lite"].build(), device=device, size="320x416"))
        estimate = Estimator(build.target.device)
        return [estimate(step.schedule) for step in build.plan.steps if step.schedule.blocks]

    def weigh_all(best, candidates):
        for candidate in filter(None, candidates):
            weigh(best, [candidate])
            if tiling._has_small_blocks(candidate):
                return

    pruned, weigh = estimates(), Cheapest.weigh
    monkeypatch.setattr(Cheapest, "weigh", weigh_all)
    assert estimates() == pytest.approx(pruned, rel=0.01)


@pytest.mark.parametrize("device", ["tda4vm", "am62a"])
@pytest.mark.parametrize("model", ["resnet50", "deeplabv3_mobilenet_v2"])
def test_the_estimate_is_near_the_engine(model, device):
    build = compile_and_plan(request_of(ZOO[model].build(), device=device))
    estimate = Estimator(build.target.device)
    for entry in run_plan(build).entries:
        if entry.run and entry.task.job.blocks:
            overhead = entry.task.job.setup_cycles + entry.task.job.finish_cycles
            estimated = estimate(build.plan.steps[entry.task.step].schedule)
            assert estimated + overhead == pytest.approx(entry.cycles, rel=0.15)


def test_a_long_lived_tensor_gives_l3_up_to_many_short_lived_ones():
    def skip_connection(net, x):
        x = skip = net.conv(x, 32)
        for _ in range(6):
            x = net.conv(x, 32, 3)
        return net.conv(net.op("Add", x, skip), 1)

    # Each tensor takes 512 KiB, of 968.
    layers = run_built(skip_connection, (1, 1, 128, 128), device="am62a").layers
    assert [layer.output_memory for layer in layers if layer.type == "conv"][:7] == ["ddr"] + ["l3"] * 6


def test_a_tensor_gives_l3_up_to_weights_that_need_it_more():
    # The input alone would fit, but then 1.2 MB of weights would come from DDR for each of its blocks.
    def heavy(net, x):
        return net.conv(net.conv(x, 256), 512, 3)

    layers = run_built(heavy, (1, 8, 56, 56), device="am67a", overrides={"l3.size_kib": 1400, "ddr.mts": 800}).layers
    assert layers[1].output_bytes < 1344 * 1024 and layers[1].output_memory == "ddr"
    assert layers[2].weights_path == "DDR to L3, once"


@pytest.mark.parametrize("seed", range(5))
def test_tensors_within_their_thresholds_fit_together(seed):
    sizes, lives = random_lives(60, seed)
    threshold_of = random.Random(seed).choice(list(priorities(sizes, lives, overwritten=(), heads=["t3"])))
    for l3_bytes in set(threshold_of.values()):
        admitted = [name for name in sizes if threshold_of[name] <= l3_bytes]
        for step in range(70):
            live = [name for name in admitted if lives[name].first_step <= step <= lives[name].last_step]
            assert sum(sizes[name] for name in live) <= l3_bytes


@pytest.mark.parametrize("seed", range(5))
def test_ddr_is_packed_as_by_comparing_every_pair(seed):
    sizes, lives = random_lives(80, seed)
    expected = {}
    for name in sorted(sizes, key=lambda name: -sizes[name]):
        address = 0
        for other in sorted(expected, key=expected.get):
            together = lives[other][0] <= lives[name][1] and lives[name][0] <= lives[other][1]
            if together and expected[other] < address + sizes[name]:
                address = max(address, expected[other] + sizes[other])
        expected[name] = address
    assert packed(sizes, lives) == expected


def test_cores_take_time_to_meet_after_every_layer():
    def layer_cycles(**overrides):
        layers = c7xsim.simulate("resnet18", device="am69a", cores=2, overrides=overrides).layers
        return [layer.cycles for layer in layers]

    meeting = [
        met - free for met, free in zip(layer_cycles(), layer_cycles(**{"timing.core_sync_cycles": 0}), strict=True)
    ]
    assert min(meeting) > 1000


def test_frames_that_are_not_stitched_each_set_the_layer_up_and_load_its_weights():
    def last_conv(batch, batch_mode):
        options = {"advanced_options:batch_mode": batch_mode}
        layers = c7xsim.simulate("mobilenet_v1", batch=batch, runtime_options=options).layers
        return [layer for layer in layers if layer.type == "conv"][-1]

    single, stitched, in_turn = last_conv(1, 0), last_conv(4, 1), last_conv(4, 0)
    assert stitched.ddr_read_bytes == single.ddr_read_bytes
    assert in_turn.ddr_read_bytes == 4 * single.ddr_read_bytes
    assert in_turn.cycles == pytest.approx(4 * single.cycles, abs=4)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda buffer: replace(buffer, address=0), "overlap"),
        (lambda buffer: replace(buffer, address=buffer.address + 2**23), "L3 is used"),
        (lambda buffer: replace(buffer, last_step=buffer.first_step), "live range"),
    ],
)
def test_the_verifier_catches_a_bad_plan(damage, message):
    build = compile_and_plan(request_of(ZOO["resnet18"].build()))
    buffers = {name: damage(buffer) if buffer.memory == "l3" else buffer for name, buffer in build.plan.buffers.items()}
    with pytest.raises(PlanError, match=message):
        verify(replace(build.plan, buffers=buffers), build.target.device)


@pytest.mark.parametrize(
    ("layer", "shift_bytes", "message"),
    [
        (lambda net, x: net.depthwise(x), 0, None),
        (lambda net, x: net.depthwise(x), 64, "overtakes"),
        (lambda net, x: net.op("Sigmoid", x), 1, "overtakes"),
        (lambda net, x: net.conv(x, 32), 1088, None),  # one channel's pitch
        (lambda net, x: net.conv(x, 32), 64, "overtakes"),
        (lambda net, x: net.conv(x, 32, 3, 2), 0, "do not advance together"),
        (lambda net, x: net.upsample(x, 2), 0, "its kernel does not finish"),
        (lambda net, x: net.concat(x, x), 0, "fetched again"),
    ],
)
def test_the_verifier_proves_an_overlap_safe_by_itself(layer, shift_bytes, message):
    build = planned(lambda net, x: layer(net, x), (1, 16, 32, 32), device="am68a")
    plan, middle = build.plan, build.plan.steps[1].layer
    source, result = plan.buffer_of(middle.inputs[0]), plan.buffer_of(middle.outputs[0])
    tensors = {name: buffer for name, buffer in plan.buffers.items() if buffer.role == "tensor"}
    moved = replace(plan, buffers={**tensors, result.name: replace(result, address=source.address + shift_bytes)})
    if message is None:
        verify(moved, build.target.device)
    else:
        with pytest.raises(PlanError, match=message):
            verify(moved, build.target.device)


def test_layers_do_run_in_place():
    result = run_built(lambda net, x: net.conv(net.depthwise(net.conv(x, 64, 3)), 64), (1, 64, 64, 64), device="am68a")
    plan = result.detail.plan
    assert {buffer.address for buffer in plan.buffers.values() if (buffer.memory, buffer.role) == ("l3", "tensor")} == {
        0
    }


def test_a_layer_in_place_keeps_the_rows_that_it_could_not_fetch_again():
    def build(net, x):
        return net.op("Sigmoid", net.conv(net.op("Sigmoid", x), 128, 3))

    plan = planned(build, (1, 128, 32, 256), overrides={"l2.size_kib": 224}).plan
    conv = plan.steps[2]
    source, result = plan.buffer_of(conv.layer.inputs[0]), plan.buffer_of(conv.layer.outputs[0])
    assert source.address < result.end and result.address < source.end
    assert not conv.schedule.rereads_halo


def test_a_step_that_is_repeated_costs_each_of_its_turns():
    build = planned(lambda net, x: net.conv(x, 64, 3), (1, 64, 32, 32), data_convert=0)
    plan = build.plan
    (step,) = plan.steps
    nothing_in_l3 = Allocation({}, set(), [Gap(0, 2**20)], 0)

    def costs(slices):
        parts = [replace(step.part, slices=slices)]
        costs = StepCosts([step.layer], parts, plan.program, plan.layouts, plan.buffer_names, build.target)
        return costs.at_best(()), costs.of_allocation(nothing_in_l3)

    assert costs(3) == pytest.approx([3 * cycles for cycles in costs(1)])
