"""The engine, against pipelines worked out by hand and by a plain recurrence."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from c7xsim.engine.fabric import Rates, fair_rates
from c7xsim.engine.jobs import Job, TimedBlock, Transfer
from c7xsim.engine.layer_run import run_layer

RATES = Rates(ddr=10, dma_ddr=1000, l3_port=1000)


def job(load=0, compute=0, store=0, blocks=1, route="ddr_read", **fields):
    block = TimedBlock((Transfer(route, load, load),), compute, Transfer("ddr_write", store, store) if store else None)
    return Job(**{"setup_cycles": 0, "prologue": (), "finish_cycles": 0, **fields}, blocks=(block,), repeats=(blocks,))


def test_one_block_is_its_parts_in_turn():
    run = run_layer(
        job(1000, 50, 200, setup_cycles=7, finish_cycles=3, prologue=(Transfer("ddr_read", 300, 300),)), RATES
    )
    assert run.cycles == pytest.approx(7 + 30 + 100 + 50 + 20 + 3)
    assert (run.ddr_read_bytes, run.ddr_write_bytes, run.ddr_wait_cycles) == pytest.approx((1300, 200, 150))


def test_the_slower_stage_sets_the_pace():
    assert run_layer(job(load=100, compute=40, blocks=5), RATES).cycles == pytest.approx(10 + 5 * 40)
    assert run_layer(job(load=400, compute=10, blocks=5), RATES).cycles == pytest.approx(5 * 40 + 10)


def test_a_load_and_a_store_share_ddr():
    # Block 2 loads alone for 10 cycles, then shares DDR with block 1's store: 900 bytes each way take 180 more.
    # Block 2 computes while the last 100 bytes of that store go, and its own store takes 100.
    assert run_layer(job(1000, 10, 1000, blocks=2), RATES).cycles == pytest.approx(100 + 10 + 180 + 10 + 100)


def test_cores_share_ddr_but_not_their_l3():
    assert run_layer(job(1000, cores=4), RATES).cycles == pytest.approx(400)
    assert run_layer(job(1000, cores=4, route="l3_read"), RATES).cycles == pytest.approx(1)


def test_a_direct_store_holds_up_the_next_block():
    assert run_layer(job(0, 30, 200, blocks=4, stores_directly=True), RATES).cycles == pytest.approx(4 * 50)
    assert run_layer(job(0, 30, 200, blocks=4), RATES).cycles == pytest.approx(4 * 30 + 20)


def test_what_a_capped_flow_leaves_goes_to_the_others():
    paths = ((0, "ddr_read"), (0, "l3_read"), (1, "ddr_read"))
    assert fair_rates(paths, Rates(ddr=10, dma_ddr=8, l3_port=6)) == pytest.approx((3, 3, 6))


cycles = st.integers(1, 500)


@given(cycles, cycles, cycles, st.integers(1, 40))
def test_equals_the_double_buffer_recurrence(load, compute, store, blocks):
    loaded, computed, stored = ([0.0, 0.0] for _ in range(3))
    for _ in range(blocks):
        loaded.append(max(loaded[-1], computed[-2]) + load)
        computed.append(max(loaded[-1], computed[-1], stored[-2]) + compute)
        stored.append(max(computed[-1], stored[-1]) + store)
    # A port far wider than DDR, so that the two do not contend.
    run = run_layer(job(load * 1e9, compute, store * 10, blocks, "l3_read"), Rates(10, 1e9, 1e9), exact=True)
    assert run.cycles == pytest.approx(stored[-1], rel=1e-6)


@given(cycles, cycles, st.integers(0, 500), st.integers(11, 300), st.integers(1, 2))
def test_skipping_equals_exact(load, compute, store, blocks, cores):
    work = job(10 * load, compute, 10 * store, blocks, cores=cores, trigger_cycles=5)
    quick, exact = run_layer(work, RATES), run_layer(work, RATES, exact=True)
    assert quick.cycles == pytest.approx(exact.cycles, rel=0.01)
    assert (quick.ddr_read_bytes, quick.ddr_write_bytes) == pytest.approx((exact.ddr_read_bytes, exact.ddr_write_bytes))
    assert quick.ddr_wait_cycles == pytest.approx(exact.ddr_wait_cycles, abs=0.01 * exact.cycles)
    assert sum(span.blocks for span in quick.spans if span.track == "compute") == blocks


def test_a_pipeline_that_never_settles_is_still_skipped():
    work = job(load=1000, compute=199.9, store=999, blocks=10**9, trigger_cycles=37)
    run = run_layer(work, RATES)
    assert len(run.spans) < 10_000 and run.cycles >= 10**9 * 199.9


def test_a_steady_run_is_skipped():
    assert len(run_layer(job(100, 40, 100, blocks=100_000), RATES).spans) < 40
