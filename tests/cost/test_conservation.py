"""However a layer is cut, all its work is done and all its bytes move. The layers are seeded, random and oblong."""

import random
from itertools import product
from math import ceil, prod

import pytest
from msgspec.structs import replace

from c7xsim.compiler.program import Dims
from c7xsim.cost.gemm_nest import Chunk, GemmCut
from c7xsim.cost.geometry import Budget, Geometry, Operand
from c7xsim.cost.kernels import loop_nest
from c7xsim.cost.plane_kernels import PlaneCut
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.shapes.windows import Window
from c7xsim.targets import kernels
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from helpers import run_built

DEVICE = build_device(built_in("am68a"))
AMPLE = Budget(2**40, 2**40)
NO_L3 = Budget(2**40, 0)
seeded = pytest.mark.parametrize("dice", range(12), indirect=True)


@pytest.fixture
def dice(request):
    return random.Random(request.param)


def geometry(kind, kernel, sources, dims, bits=8, window=None, weights=0, inner=0):
    """Make a layer whose inputs and output are all in DDR, without padding."""
    inputs = tuple(Operand(source, bits // 8, source.width, in_l3=False) for source in sources)
    sizes = weights * bits // 8, prod(dims) * bits // 8
    return Geometry(kind, kernel, window or Window(), bits, inner, "", None, dims, inputs, *sizes, output_in_l3=False)


def oblong(dice, channels):
    return Dims(dice.randint(1, 2), channels, 2 * dice.randint(5, 12), 2 * dice.randint(20, 45))


def convolution(dice):
    groups, stride = dice.choice([1, 1, 3]), dice.choice([1, 2])
    window = Window(dice.choice([(3, 5), (5, 3), (7, 3)]), (stride, stride), groups=groups)
    source = oblong(dice, groups * dice.randint(8, 70))
    out = Dims(source.frames, groups * dice.randint(70, 200), source.height // stride, source.width // stride)
    weights = out.channels * source.channels // groups * prod(window.kernel)
    layer = geometry(kinds.CONV, kernels.DENSE, [source], out, dice.choice([8, 16]), window, weights)
    return layer, weights * out.frames * out.height * out.width


def deconvolution(dice):
    rows, columns = dice.choice([(2, 2), (2, 3), (4, 2)])
    window = Window((2 * rows, columns), (rows, columns))
    source = oblong(dice, dice.randint(8, 70))
    out = Dims(source.frames, dice.randint(20, 90), source.height * rows, source.width * columns)
    weights = source.channels * out.channels * prod(window.kernel)
    layer = geometry(kinds.DECONV, kernels.DENSE, [source], out, dice.choice([8, 16]), window, weights)
    return layer, weights * source.frames * source.height * source.width


def fully_connected(dice):
    source = oblong(dice, dice.randint(2, 5))
    out = source._replace(width=dice.randint(100, 300))
    weights = source.width * out.width
    layer = geometry(kinds.FC, kernels.MATMUL, [source], out, weights=weights, inner=source.width)
    return layer, prod(out) * source.width


def matmul(dice):
    left = oblong(dice, dice.randint(2, 5))
    out = left._replace(width=dice.randint(100, 300))
    right = out._replace(height=left.width)
    return geometry(kinds.MATMUL, kernels.MATMUL, [left, right], out, inner=left.width), prod(out) * left.width


every_gemm = pytest.mark.parametrize("make", [convolution, deconvolution, fully_connected, matmul])


def nest_of(layer, budget=AMPLE):
    return loop_nest(layer, budget, DEVICE, groups_share_a_call=True)


def random_cut(dice, gemm):
    """Make a cut with at least two runs of positions and two chunks of weights."""
    return GemmCut(1, dice.randint(gemm.positions // 5, gemm.positions - 1), Chunk(dice.choice([24, 32, 64])))


def pieces(total, step):
    return [min(step, total - start) for start in range(0, total, step)]


def bytes_by(schedule, route):
    return sum(move.bytes for move in (*schedule.prologue, *schedule.loads) if move.route == route)


def weight_bytes_of(layer):
    return layer.weight_bytes or layer.inputs[1].bytes


@seeded
@every_gemm
def test_a_gemm_has_exactly_the_macs_of_its_layer(dice, make):
    layer, macs = make(dice)
    nest = nest_of(layer)
    work = nest.work(random_cut(dice, nest.gemm))
    assert work.groups * work.positions * work.taps * work.out_channels == macs
    assert work.mma_cycles(DEVICE) * DEVICE.mma.panel_at(layer.bits) ** 2 >= macs


@seeded
@every_gemm
def test_blocks_and_mma_cycles_are_those_of_running_the_loops(dice, make):
    layer, _ = make(dice)
    nest = nest_of(layer)
    gemm, panel = nest.gemm, DEVICE.mma.panel_at(layer.bits)
    cut = replace(random_cut(dice, gemm), chunk=Chunk(panel))
    runs, chunks = pieces(gemm.positions, cut.positions), pieces(gemm.out_channels, panel)
    blocks = list(product(range(gemm.groups), runs, chunks))
    taps = gemm.taps + (DEVICE.mma.bias_in_weights if gemm.is_convolution else 0)
    schedule = nest.schedule(cut)
    assert schedule.blocks == schedule.work.calls == len(blocks)
    multiplications = sum(ceil(run / panel) * ceil(taps / panel) for _, run, _ in blocks)
    assert schedule.work.mma_cycles(DEVICE) == multiplications * panel


@seeded
@every_gemm
def test_streamed_weights_cross_ddr_on_every_pass(dice, make):
    layer, _ = make(dice)
    nest = nest_of(layer, NO_L3)
    cut = random_cut(dice, nest.gemm)
    schedule, passes = nest.schedule(cut), len(pieces(nest.gemm.positions, cut.positions))
    assert (schedule.weights.mode, schedule.weights.passes) == ("streamed", passes)
    assert bytes_by(schedule, "ddr_read") == pytest.approx(passes * weight_bytes_of(layer) + layer.inputs[0].bytes)
    assert schedule.store.bytes == schedule.result_bytes == prod(layer.dims) * layer.bits // 8


@seeded
@every_gemm
def test_staged_weights_cross_ddr_once_and_leave_l3_on_every_pass(dice, make):
    layer, _ = make(dice)
    nest = nest_of(replace(layer, output_in_l3=True))
    cut = random_cut(dice, nest.gemm)
    schedule, passes = nest.schedule(cut), len(pieces(nest.gemm.positions, cut.positions))
    assert schedule.weights.mode == "staged" and schedule.store is None
    assert bytes_by(schedule, "ddr_read") == pytest.approx(weight_bytes_of(layer) + layer.inputs[0].bytes)
    assert bytes_by(schedule, "l3_read") == passes * weight_bytes_of(layer)
    assert schedule.l3_work_bytes == weight_bytes_of(layer)


@seeded
@pytest.mark.parametrize("resident", [True, False])
def test_weights_of_a_single_pass_are_loaded_once(dice, resident):
    layer, _ = convolution(dice)
    nest = nest_of(layer)
    chunk = Chunk(nest.gemm.out_channels, resident=True) if resident else Chunk(32)
    schedule = nest.schedule(GemmCut(1, nest.gemm.positions, chunk))
    assert bytes_by(schedule, "ddr_read") == pytest.approx(layer.weight_bytes + layer.inputs[0].bytes)
    assert bytes_by(schedule, "l3_read") == 0


@seeded
def test_without_its_halo_the_input_is_fetched_for_each_row_of_the_window(dice):
    layer, _ = convolution(dice)
    nest = nest_of(layer)
    schedule = nest.schedule(GemmCut(1, 64, Chunk(nest.gemm.out_channels, resident=True), keeps_halo=False))
    reads = layer.window.kernel[0] / layer.window.strides[0]
    assert bytes_by(schedule, "ddr_read") == pytest.approx(layer.weight_bytes + reads * layer.inputs[0].bytes)


def plane_cuts(dims):
    planes = dims.frames * dims.channels
    return [PlaneCut(1), PlaneCut(planes), PlaneCut(planes, 2), PlaneCut(planes, dims.height, 2)]


@seeded
@pytest.mark.parametrize("kernel", [kernel for kernel in kernels.KERNELS if kernel.rate], ids=lambda each: each.name)
def test_a_vector_kernel_meets_each_element_once(dice, kernel):
    dims = oblong(dice, dice.randint(3, 40))
    layer = geometry(kinds.OTHER, kernel, [dims], dims, dice.choice([8, 16]))
    for cut in plane_cuts(dims):
        schedule = nest_of(layer).schedule(cut)
        work = schedule.work
        assert (work.rows * work.width, work.bits, work.calls) == (prod(dims), layer.bits, cut.blocks)
        assert bytes_by(schedule, "ddr_read") == schedule.store.bytes == prod(dims) * layer.bits // 8


@seeded
def test_a_pool_and_a_reduction_meet_each_element_of_their_input(dice):
    source = oblong(dice, dice.randint(3, 40))
    halved = source._replace(height=source.height // 2)
    pool = geometry(kinds.POOL, kernels.POOL, [source], halved, window=Window((3, 3), (2, 1)))
    reduction = geometry(kinds.REDUCE, kernels.REDUCE, [source], source._replace(height=1, width=1))
    for layer in (pool, reduction):
        work = nest_of(layer).schedule(PlaneCut(2)).work
        assert work.rows * work.width == prod(source)


@seeded
def test_a_depthwise_convolution_computes_each_row_once(dice):
    dims = oblong(dice, dice.randint(3, 40))._replace(frames=1)
    window = Window((5, 3), groups=dims.channels)
    layer = geometry(kinds.CONV, kernels.DEPTHWISE, [dims], dims, window=window, weights=15 * dims.channels)
    for cut in plane_cuts(dims):
        schedule = nest_of(layer).schedule(cut)
        work = schedule.work
        assert (work.planes * work.rows * work.in_width, work.kernel_rows, work.taps) == (prod(dims), 5, 15)
        assert bytes_by(schedule, "ddr_read") == prod(dims) + 15 * dims.channels


@pytest.mark.parametrize("batch", [1, 2, 4])
def test_the_arm_does_the_macs_and_moves_the_bytes_of_every_core_s_frames(batch):
    on_arm = {"device": "am69a", "batch": batch, "cores": batch, "deny": "Conv"}
    rates = {"arm.gmac_s": 2, "arm.tensor_gb_s": 4, "timing.arm_node_us": 7}
    result = run_built(lambda net, x: net.conv(x, 24, 3), (1, 16, 20, 36), overrides=rates, **on_arm)
    (layer,) = result.layers
    weights = 24 * 16 * 9
    macs = batch * weights * 20 * 36
    moved_bytes = batch * 4 * (weights + (16 + 24) * 20 * 36)
    assert result.detail.plan.replicas == batch
    assert layer.time_ms == pytest.approx(0.007 + macs / 2e6 + moved_bytes / 4e6, rel=1e-4)


def test_every_kernel_of_the_c7x_has_a_formula_and_a_new_one_raises():
    layer, _ = convolution(random.Random(0))
    for kernel in kernels.KERNELS:
        if kernel.unit != "arm":
            assert nest_of(replace(layer, kernel=kernel, inner=8))
    with pytest.raises(NotImplementedError, match="lstm has no formula"):
        nest_of(replace(layer, kernel=kernels.Kernel("lstm", "mma")))
