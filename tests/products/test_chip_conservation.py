"""What the engine of a whole chip must conserve, over seeded random networks and cameras."""

import random
from collections import Counter
from itertools import pairwise
from math import ceil

import pytest
import simpy

import c7xsim
from c7xsim.cost.transfers import Rates
from c7xsim.engine.jobs import Block, Job, Transfer
from c7xsim.products.engine.camera import Branch, CameraRun
from c7xsim.products.engine.chip import Chip, Pass
from c7xsim.products.engine.network import NetworkRun, ScheduledNetwork
from c7xsim.products.engine.segments import ArmPart, C7xLayer, Segment, parts_of
from c7xsim.products.engine.sharing import Sharing
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device

DEVICE = build_device(built_in("am67a"))  # It has two C7x cores, four Arm cores, one ISP and two scalers.
SEEDS = range(12)
ROUNDING = 1 + 1e-6
both_ways = pytest.mark.parametrize("exact", [False, True])


def layer(kernel_cycles, ddr_bytes=0, live_l3_bytes=0, cores=1):
    loads = (Transfer("ddr_read", ddr_bytes / 2, ddr_bytes / 2),) if ddr_bytes else ()
    return C7xLayer(Job(0, (), 0, Block(loads, kernel_cycles / 2), 2, cores), live_l3_bytes)


def network(chip, layers, cores=(0,), priority=0, queue=1, arm=()):
    return NetworkRun(ScheduledNetwork([*arm, Segment(layers, chip.rates)], cores, priority, queue, None), chip)


def offer_at(chip, run, times):
    for time in times:
        chip.env.timeout(time).callbacks.append(lambda _: run.offer(chip.env.now))


def random_networks(chip, draw):
    """Return networks with 30 calls offered to each, and the DDR bytes of one call of each."""
    runs = []
    call_bytes = []
    for _ in range(draw.randint(2, 4)):
        cores = draw.choice([(0,), (1,), (0, 1)])
        sizes = [2 * draw.randint(1, 9000) for _ in range(draw.randint(1, 5))]
        layers = [layer(draw.randint(100, 3000), size, 0, len(cores)) for size in sizes]
        arm = [ArmPart(draw.randint(100, 4000), 7000, draw.randint(1, 3))]
        runs.append(network(chip, layers, cores, draw.randint(0, 2), draw.randint(0, 3), arm))
        call_bytes.append(sum(sizes) * len(cores))
        offer_at(chip, runs[-1], draw.sample(range(300_000), 30))
    return runs, call_bytes


@both_ways
@pytest.mark.parametrize("seed", SEEDS)
def test_every_call_is_done_dropped_or_waiting_and_moves_its_bytes(seed, exact):
    chip = Chip(DEVICE, 1.0, exact)
    runs, call_bytes = random_networks(chip, random.Random(seed))
    chip.env.run(until=300_000)
    for run in runs:
        assert len(run.ended) + len(run.drops) + len(run.waiting) + (run.busy_since is not None) == 30
        assert len(run.waiting) <= run.network.queue

    chip.env.run()
    for run in runs:
        assert len({call.arrival for call in run.ended} | set(run.drops)) == len(run.ended) + len(run.drops) == 30
        assert all(
            first.arrival < second.arrival and first.end <= second.start for first, second in pairwise(run.ended)
        )
    assert chip.ddr_bytes["c7x"] == sum(len(run.ended) * size for run, size in zip(runs, call_bytes, strict=True))
    assert chip.ddr_bytes["arm"] == 7000 * sum(len(run.ended) for run in runs)
    for core, busy_cycles in enumerate(chip.core_busy_cycles):
        calls = [call for run in runs if core in run.network.cores for call in run.ended]
        assert busy_cycles == pytest.approx(sum(call.core_cycles for call in calls))
        assert busy_cycles <= chip.env.now


@both_ways
@pytest.mark.parametrize("seed", SEEDS)
def test_what_is_saved_at_a_preemption_is_restored(seed, exact):
    draw = random.Random(seed)
    chip = Chip(DEVICE, 0, exact)
    cores = draw.choice([(0,), (0, 1)])
    live_bytes = draw.sample(range(1000, 90_000), 6)
    slow = network(chip, [layer(1000, 0, size, len(cores)) for size in live_bytes], cores)
    urgent = network(chip, [layer(700)], priority=1)
    boundary = draw.randint(1, 5)
    offer_at(chip, slow, [0])
    offer_at(chip, urgent, [1000 * boundary - draw.randint(1, 999)])
    chip.env.run()

    rates = chip.rates
    saved = live_bytes[boundary]
    save_cycles = saved / min(rates.alone("ddr_write"), rates.ddr / rates.ddr_write_factor / len(cores))
    restore_cycles = saved / min(rates.alone("ddr_read"), rates.ddr / len(cores))
    assert (slow.preemptions, urgent.preemptions) == (1, 0)
    assert chip.ddr_bytes["c7x"] == 2 * saved * len(cores)
    assert urgent.ended[0].end == pytest.approx(1000 * boundary + save_cycles + 700)
    assert slow.ended[0].end == pytest.approx(6000 + save_cycles + 700 + restore_cycles)


def random_camera(draw, runs):
    def frame_pass(processor):
        return Pass(processor, draw.randint(2000, 16_000), draw.randint(1000, 150_000))

    inputs = []
    for index in range(len(runs)):
        inputs.append(Branch(30 / draw.randint(1, 3), [frame_pass("arm")], network=index, batch=draw.randint(1, 3)))
    return Branch(30, [frame_pass("isp")], [Branch(30, [frame_pass("scaler")], inputs)])


def deliver(chip, root, runs, frames, period_cycles=10_000):
    camera = CameraRun(root, period_cycles, chip, runs)
    chip.ticks = lambda *_: (chip.env.timeout(period_cycles if number else 0) for number in range(frames))
    chip.env.process(camera.deliver())
    return camera


@pytest.mark.parametrize("seed", SEEDS)
def test_every_frame_of_a_camera_is_carried_or_dropped(seed):
    draw = random.Random(seed)
    chip = Chip(DEVICE, 1.0)
    runs = [network(chip, [layer(draw.randint(1000, 30_000))], (core,)) for core in (0, 1)]
    root = random_camera(draw, runs)
    camera = deliver(chip, root, runs, frames=61)
    chip.env.run()

    (scaling,) = root.branches
    carried = 61 - len(camera.drops)
    assert chip.ddr_bytes["isp"] == carried * root.passes[0].ddr_bytes
    assert chip.ddr_bytes["scaler"] == carried * scaling.passes[0].ddr_bytes
    assert carried * root.passes[0].cycles <= chip.env.now
    for run, branch in zip(runs, scaling.branches, strict=True):
        assert len(run.ended) + len(run.drops) == ceil(61 * branch.fps / 30) // branch.batch


@both_ways
@pytest.mark.parametrize("seed", SEEDS)
def test_no_resource_is_ever_used_beyond_its_rate(seed, exact):
    draw = random.Random(seed)
    steady_share = draw.uniform(0, 0.8)
    chip = Chip(DEVICE, steady_share * DEVICE.sustained_ddr_gb_s, exact)
    runs, _ = random_networks(chip, draw)
    for _ in range(3):
        deliver(chip, random_camera(draw, runs), runs, frames=12)

    highest = Counter()
    while (next_time := chip.env.peek()) < float("inf"):
        if next_time > chip.env.now:
            activities = list(chip.sharing._under_way)
            bytes_per_cycle = sum(activity.rate * activity.ddr_bytes_per_cycle for activity in activities)
            for pipeline in chip.sharing.fabric._under_way:
                on_ddr = [stage for stage in pipeline.stages if stage.activity.startswith("ddr")]
                bytes_per_cycle += pipeline.job.cores * sum(stage.rate for stage in on_ddr)
            highest |= {
                "ddr": steady_share + bytes_per_cycle / chip.rates.ddr,
                "arm": sum(activity.rate * activity.arm_threads for activity in activities) / DEVICE.arm.count,
                "c7x": sum(activity.segment.cores for activity in activities if activity.segment) / DEVICE.core.count,
                "speed": max((activity.rate for activity in activities), default=0),
            }
        chip.env.step()
    assert highest["ddr"] == pytest.approx(1), "Three cameras want more of DDR than is left."
    assert max(highest.values()) <= ROUNDING


def test_a_full_queue_drops_its_oldest_call():
    chip = Chip(DEVICE, 0)
    run = network(chip, [layer(1000)], queue=2)
    offer_at(chip, run, [0, 10, 20, 30, 40])
    chip.env.run()
    assert ([call.arrival for call in run.ended], run.drops) == ([0, 30, 40], [10, 20])


def test_a_camera_drops_a_frame_that_finds_six_on_their_way():
    chip = Chip(DEVICE, 0)
    camera = deliver(chip, Branch(30, [Pass("isp", 1000, 1)]), [], frames=8, period_cycles=10)
    chip.env.run()
    assert camera.drops == [60, 70]


def test_a_preemption_would_save_the_tensors_that_are_made_and_still_needed():
    detail = c7xsim.simulate("resnet18", size="96x160").detail
    in_l3 = [buffer for buffer in detail.plan.buffers.values() if buffer.memory == "l3"]
    expected = []
    for step in (entry.task.step for entry in detail.timeline.entries if entry.run):
        expected.append(sum(buffer.size_bytes for buffer in in_l3 if buffer.first_step < step <= buffer.last_step))
    parts = parts_of(detail.plan, detail.timeline, Rates.of(detail.request.target.device))
    segments = [part for part in parts if isinstance(part, Segment)]
    assert [layer.live_l3_bytes for segment in segments for layer in segment.layers] == expected
    assert any(expected)


@pytest.mark.parametrize("route", ["ddr_read", "ddr_write", "ddr_fetch"])
def test_a_segments_time_on_the_bus_is_its_time_when_only_ddr_limits_it(route):
    rates = Rates(ddr=10, dma_ddr=1000, l3_port=1000, ddr_fetch=1000, ddr_write_factor=1.5)
    segment = Segment([C7xLayer(Job(0, (Transfer(route, 800, 1000),), 0, cores=2), 0)], rates)
    assert segment.bus_cycles == segment.cycles == pytest.approx(300 if route == "ddr_write" else 200)
    assert segment.cycles_at(3) == pytest.approx(3 * segment.cycles)


@pytest.mark.parametrize(
    ("route", "cores", "cycles"), [("l3_read", 1, 100), ("ddr_read", 1, 200), ("ddr_read", 3, 400)]
)
def test_ddr_is_divided_equally_among_the_cores_that_are_using_it(route, cores, cycles):
    env = simpy.Environment()
    fabric = Sharing(env, Rates(ddr=20, dma_ddr=1000, l3_port=1000), 10, arm_cores=1).fabric
    fabric.start(Job(0, (Transfer(route, 1e9, 1e9),), 0, cores=cores))
    env.run(until=fabric.start(Job(0, (Transfer("ddr_read", 1000, 1000),), 0)))
    assert env.now == pytest.approx(cycles)


def test_a_transfer_under_way_goes_on_at_a_new_share_of_ddr():
    env = simpy.Environment(initial_time=500)
    fabric = Sharing(env, Rates(ddr=20, dma_ddr=1000, l3_port=1000), 10, arm_cores=1).fabric
    done = fabric.start(Job(0, (Transfer("ddr_read", 1000, 1000),), 0))
    env.run(until=540)  # 400 bytes, at half of DDR
    fabric.set_ddr_share(1)
    env.run(until=done)
    assert env.now == pytest.approx(540 + 600 / 20)
