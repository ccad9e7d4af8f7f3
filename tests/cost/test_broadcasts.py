"""Exact counts for inputs that are repeated to match an output, and for reductions along rows."""

import pytest

from c7xsim.compiler.program import Dims
from c7xsim.cost.geometry import Budget, Geometry, Operand
from c7xsim.cost.kernels import loop_nest
from c7xsim.cost.plane_kernels import PlaneCut
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.shapes.windows import Window
from c7xsim.targets import kernels
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device

DEVICE = build_device(built_in("am68a"))
WHOLE = (2, 6, 10, 30)


def nest_of(kind, kernel, output, *inputs, inner=0):
    """The first input is in L3 and any other in DDR, so that their bytes can be told apart."""
    operands = tuple(Operand(Dims(*dims), 1, dims[-1], in_l3=index == 0) for index, dims in enumerate(inputs))
    geometry = Geometry(kind, kernel, Window(), 8, inner, "", None, Dims(*output), operands, 0, 1, True)
    return loop_nest(geometry, Budget(2**30, 2**30), DEVICE, True)


def product_with(other, cut):
    return nest_of(kinds.ELTWISE, kernels.ELTWISE, WHOLE, WHOLE, other).schedule(cut)


@pytest.mark.parametrize(
    ("other", "cut", "fetched_bytes"),
    [
        (WHOLE, PlaneCut(12, 5, 2), 3600),
        ((1, 1, 10, 30), PlaneCut(1), 300),
        ((1, 1, 10, 30), PlaneCut(4), 4 * 300),
        ((2, 1, 10, 30), PlaneCut(2), 2 * 300),
        ((2, 1, 10, 30), PlaneCut(6), 6 * 300),
        ((1, 6, 10, 30), PlaneCut(4), 2 * 1800),
        ((2, 6, 1, 1), PlaneCut(4), 12),
        ((2, 6, 1, 30), PlaneCut(12, 5), 5 * 12 * 30),
        ((2, 6, 10, 1), PlaneCut(12, 10, 2), 2 * 12 * 10),
    ],
)
def test_each_block_fetches_what_it_needs_of_a_broadcast_input(other, cut, fetched_bytes):
    loads = {move.route: move.bytes for move in product_with(other, cut).loads}
    assert loads == {"l3_read": 3600, "ddr_read": fetched_bytes}


def test_l2_holds_the_whole_broadcast_plane_beside_each_block():
    assert product_with((1, 1, 10, 30), PlaneCut(4)).l2_bytes == 2 * (3 * 300 + 300)


@pytest.mark.parametrize(
    ("other", "runs"),
    [((2, 6, 1, 1), (12, 300)), ((1, 1, 10, 30), (12, 300)), ((2, 6, 1, 30), (120, 30)), ((2, 6, 10, 1), (120, 30))],
)
def test_a_broadcast_row_or_column_breaks_a_plane_into_rows(other, runs):
    work = product_with(other, PlaneCut(1)).work
    assert (work.rows, work.width) == runs


@pytest.mark.parametrize(("output", "runs"), [((2, 6, 10, 1), (120, 30)), ((2, 6, 1, 1), (12, 300))])
def test_a_reduction_along_rows_pays_for_each_row(output, runs):
    work = nest_of(kinds.REDUCE, kernels.REDUCE, output, WHOLE).schedule(PlaneCut(1)).work
    assert (work.rows, work.width) == runs


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((2, 6, 10, 7), (2, 6, 7, 30), (12, 10, 12 * 70, 12 * 210)),
        ((2, 6, 10, 7), (1, 1, 7, 30), (1, 120, 12 * 70, 210)),
        ((1, 1, 10, 7), (2, 6, 7, 30), (12, 10, 12 * 70, 12 * 210)),
        ((2, 6, 10, 7), (2, 1, 7, 30), (12, 10, 12 * 70, 12 * 210)),
    ],
)
def test_a_matmul_fetches_a_broadcast_matrix_for_each_product_unless_it_serves_all_rows(first, second, expected):
    gemm = nest_of(kinds.MATMUL, kernels.MATMUL, WHOLE, first, second, inner=7).gemm
    assert (gemm.groups, gemm.positions, gemm.in_bytes, gemm.weight_bytes) == expected
