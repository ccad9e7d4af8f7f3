"""Small oblong layers whose counts can be worked out by hand."""

import pytest
from msgspec.structs import replace

from c7xsim.compiler.program import Dims, Scoring
from c7xsim.cost.detection import DetectionWork
from c7xsim.cost.gemm import GemmWork
from c7xsim.cost.gemm_nest import Chunk, GemmCut
from c7xsim.cost.geometry import Budget, Geometry, Operand
from c7xsim.cost.kernels import loop_nest
from c7xsim.cost.plane_kernels import PlaneCut, VectorWork
from c7xsim.cost.transfers import Move
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.shapes.windows import Window
from c7xsim.targets import kernels
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from c7xsim.targets.schema import with_constants
from helpers import run_built

DEVICE = build_device(built_in("am68a"))
DIMS = Dims(1, 12, 10, 30)
SOURCE = Operand(DIMS, element_bytes=1, line_pitch=32, in_l3=True)  # each row has two elements of padding
CONV = Geometry(kinds.CONV, kernels.DENSE, Window((5, 3)), 8, 0, "", None, DIMS, (SOURCE,), 2160, 3840, True)
POINTWISE = replace(CONV, kind=kinds.ELTWISE, kernel=kernels.ELTWISE, window=Window(), weight_bytes=0)


def nest_of(layer, groups_share_a_call=True):
    return loop_nest(layer, Budget(2**30, 2**30), DEVICE, groups_share_a_call)


def test_a_convolution_runs_through_the_padding_and_keeps_the_rows_that_blocks_share():
    gemm = nest_of(CONV).gemm
    assert gemm.positions == 10 * 32
    assert gemm.halo_elements == 4 * 32 + 2


@pytest.mark.parametrize(("share", "switches", "setups"), [(True, 2 * 5, 0), (False, 0, 2 * 5)])
def test_each_further_group_costs_on_every_pass(share, switches, setups):
    grouped = replace(CONV, window=Window((5, 3), groups=3))
    work = nest_of(grouped, share).work(GemmCut(1, 64, Chunk(4)))
    assert (work.group_switches, work.group_setups) == (switches, setups)


@pytest.mark.parametrize(("inputs", "passes"), [(1, 1), (2, 1), (4, 3)])
def test_each_input_after_the_first_takes_an_elementwise_pass(inputs, passes):
    layer = replace(POINTWISE, inputs=(SOURCE,) * inputs)
    assert nest_of(layer).schedule(PlaneCut(1)).work.passes == passes


def test_a_depthwise_convolution_takes_a_batch_side_by_side():
    batch = DIMS._replace(frames=3)
    layer = replace(CONV, kernel=kernels.DEPTHWISE, dims=batch, inputs=(replace(SOURCE, dims=batch),))
    work = nest_of(layer).schedule(PlaneCut(1)).work
    assert (work.planes, work.rows, work.in_width) == (12, 10, 3 * 30)


@pytest.mark.parametrize(("bundles", "planes_held"), [(1, 12), (4, 2 * 3), (12, 2)])
def test_l2_holds_two_blocks_of_planes(bundles, planes_held):
    assert nest_of(POINTWISE).schedule(PlaneCut(bundles)).l2_bytes == planes_held * 10 * 32


def test_each_row_of_a_ddr_transfer_wastes_part_of_a_burst():
    assert Move("ddr_read", 1000, rows=7).link_bytes(DEVICE) == 1000 + 7 * 64
    assert Move("l3_read", 1000, rows=7).link_bytes(DEVICE) == 1000


def test_each_frame_has_its_own_boxes_to_suppress():
    one = DetectionWork(scores=0, bits=8, scoring=Scoring(0.15, 200, "objectness"))
    assert one.cycles(DEVICE) == 80_000 + 23_000
    assert replace(one, frames=3).cycles(DEVICE) == 3 * 103_000


def test_each_stitched_frame_pays_the_set_up():
    def overhead_cycles(setup_cycles):
        overrides = {"timing.layer_setup_cycles": setup_cycles}
        result = run_built(lambda net, x: net.conv(x, 24, 3), (1, 16, 20, 36), batch=3, overrides=overrides)
        (step,) = [step for step in result.detail.plan.steps if step.layer.type == "conv"]
        assert step.part.stitched == 3
        return next(layer.overhead_cycles for layer in result.layers if layer.type == "conv")

    assert overhead_cycles(6000) - overhead_cycles(5000) == 3 * 1000


@pytest.mark.parametrize(
    ("options", "channels"),
    [
        ({"device": "am68a", "sdk": "10.0"}, 24),
        ({"device": "am68a", "sdk": "10.0", "batch": 3}, 24),
        ({"device": "am68a", "sdk": "9.2"}, 0),
        ({"device": "am68a", "sdk": "10.0", "flow": "tidlrt"}, 0),
        ({"device": "tda4vm", "sdk": "10.0"}, 0),
    ],
)
def test_later_runtimes_pay_for_each_dense_channel_on_newer_chips(options, channels):
    def dense_then_depthwise(net, x):
        return net.op("Conv", net.conv(x, 24, 3), net.weights(24, 1, 3, 3), group=24)

    def overhead_cycles(each):
        overrides = {"timing.channel_extra_cycles": each}
        result = run_built(dense_then_depthwise, (1, 16, 20, 36), overrides=overrides, **options)
        return sum(layer.overhead_cycles for layer in result.layers)

    assert overhead_cycles(100) - overhead_cycles(0) == pytest.approx(100 * channels, abs=2)


@pytest.mark.parametrize(("bits", "is_convolution", "cycles"), [(16, True, 3 * 256), (16, False, 256), (8, True, 64)])
def test_only_a_16_bit_convolution_takes_its_factor(bits, is_convolution, cycles):
    calls = {"timing.kernel_call_cycles": 0, "timing.matmul_call_cycles": 0}
    device = with_constants(DEVICE, calls | {"timing.mma_stall_factor": 1, "timing.conv_16_bit_factor": 3})
    assert GemmWork(64, 64, 64, bits, 64, 64, is_convolution=is_convolution).cycles(device) == cycles


def test_a_fit_can_move_a_kernel_s_rates_and_a_timing_constant_alike():
    constants = {"kernels.softmax_cycles": 7, "kernels.softmax_row_cycles": 11, "timing.vector_call_cycles": 100}
    work = VectorWork(kernels.SOFTMAX, rows=5, width=130, bits=8, calls=2)
    assert work.cycles(with_constants(DEVICE, constants)) == 5 * (3 * 7 + 11) + 2 * 100


@pytest.mark.parametrize(
    ("name", "build"),
    [
        ("patch_embedding", lambda net, x: net.op("Conv", x, net.weights(32, 16, 4, 4), strides=[4, 4])),
        ("matmul", lambda net, x: net.op("MatMul", x, net.op("Transpose", x, perm=[0, 1, 3, 2]))),
        ("softmax", lambda net, x: net.op("Softmax", x, axis=3)),
    ],
)
def test_a_slow_down_is_a_figure_of_the_device(name, build):
    def kernel_cycles(slowdown):
        key = f"{name}_slowdown"
        result = run_built(build, (1, 16, 20, 36), device="am68a", sdk="9.1", overrides={f"timing.{key}": slowdown})
        (step,) = [step for step in result.detail.plan.steps if step.layer.slowdown == key]
        device = result.detail.request.target.device
        return step.schedule.work.cycles(device) / replace(step.schedule.work, slowdown="").cycles(device)

    assert kernel_cycles(7) == pytest.approx(7)
