"""The engine, against pipelines worked out by hand and by a plain recurrence."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from c7xsim.cost.transfers import Rates
from c7xsim.engine.fabric import fair_rates
from c7xsim.engine.jobs import Block, Job, Transfer
from c7xsim.engine.layer_run import run_layer

RATES = Rates(ddr=10, dma_ddr=1000, l3_port=1000)


def moved(route, size_bytes):
    return Transfer(route, size_bytes, size_bytes) if size_bytes else None


def job(load=0, compute=0, store=0, blocks=1, route="ddr_read", result=0, waits_for_stores=False, **fields):
    loads = (moved(route, load),) if load else ()
    block = Block(loads, compute, moved("l3_write", result), waits_for_stores, moved("ddr_write", store))
    return Job(**{"setup_cycles": 0, "prologue": (), "finish_cycles": 0, **fields}, block=block, blocks=blocks)


def busy_cycles(run, track):
    return sum(span.busy_cycles for span in run.spans if span.track == track)


def test_one_block_is_its_parts_in_turn():
    run = run_layer(job(1000, 50, 200, setup_cycles=7, finish_cycles=3, prologue=(moved("ddr_read", 300),)), RATES)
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


def test_a_kernels_stores_are_traffic_on_the_port():
    port = Rates(ddr=10, dma_ddr=10, l3_port=10)
    assert run_layer(job(compute=50, result=200, blocks=4), port).cycles == pytest.approx(4 * 50)
    # With 500 bytes in as well, the port has 70 cycles of work for each block.
    crowded = run_layer(job(500, 50, route="l3_read", result=200, blocks=1000), port)
    assert crowded.cycles == pytest.approx(1000 * 70, rel=0.002)
    assert crowded.on_chip_wait_cycles == pytest.approx(1000 * 20, rel=0.01)


def test_a_kernel_that_needs_the_port_for_its_weights_waits_for_its_stores():
    run = run_layer(job(compute=50, result=200, blocks=4, waits_for_stores=True), Rates(10, 10, l3_port=10))
    assert (run.cycles, run.compute_cycles, run.on_chip_wait_cycles) == pytest.approx((4 * 70, 4 * 50, 4 * 20))


def test_a_kernels_own_loads_from_ddr_go_at_the_pace_of_cache_misses():
    run = run_layer(job(compute=5, prologue=(moved("ddr_fetch", 1000),)), replace(RATES, ddr_fetch=2))
    assert (run.cycles, run.ddr_wait_cycles, run.ddr_read_bytes) == pytest.approx((505, 500, 1000))


def test_what_a_capped_flow_leaves_goes_to_the_others():
    activities = ("ddr_read", "l3_write", "ddr_write")
    assert fair_rates(activities, Rates(ddr=10, dma_ddr=4, l3_port=9)) == pytest.approx((2, 5, 2))


@pytest.mark.parametrize("route", ["l3_read", "l3_write", "ddr_read", "ddr_write", "ddr_fetch"])
@pytest.mark.parametrize("rates", [Rates(10, 8, 50, 2, 1.5, 0.5), Rates(10, 30, 50, 20, 1.1, 4), Rates(10, 8, 1)])
def test_the_estimates_lone_rate_is_the_fabrics(route, rates):
    assert rates.alone(route) == pytest.approx(fair_rates((route,), rates)[0])


cycles = st.integers(1, 500)


@given(cycles, cycles, cycles, st.integers(1, 40))
def test_equals_the_double_buffer_recurrence(load, compute, store, blocks):
    loaded, computed, stored = [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]
    for _ in range(blocks):
        loaded.append(max(loaded[-1], computed[-2]) + load)
        computed.append(max(loaded[-1], computed[-1], stored[-2]) + compute)
        stored.append(max(computed[-1], stored[-1]) + store)
    # A port far wider than DDR, so that the two do not contend.
    run = run_layer(job(load * 1e9, compute, store * 10, blocks, "l3_read"), Rates(10, 1e9, 1e9), exact=True)
    assert run.cycles == pytest.approx(stored[-1], rel=1e-6)


@given(cycles, cycles, st.integers(0, 500), cycles, st.booleans(), st.integers(8, 300), st.integers(1, 2))
def test_skipping_equals_exact(load, compute, store, result, waits_for_stores, blocks, cores):
    work = job(10 * load, compute, 10 * store, blocks, "ddr_read", 10 * result, waits_for_stores, cores=cores)
    rates = replace(RATES, l3_port=25)
    quick, exact = run_layer(work, rates), run_layer(work, rates, exact=True)
    assert quick.cycles == pytest.approx(exact.cycles, rel=0.01)
    assert quick.ddr_wait_cycles == pytest.approx(exact.ddr_wait_cycles, abs=0.02 * exact.cycles)
    assert sum(span.blocks for span in quick.spans if span.track == "compute") == blocks
    assert cores * sum(span.ddr_read_bytes for span in quick.spans) == pytest.approx(quick.ddr_read_bytes)
    assert busy_cycles(quick, "compute") == pytest.approx(quick.compute_cycles)
    for track in ("dma_in", "dma_out"):
        assert busy_cycles(quick, track) == pytest.approx(busy_cycles(exact, track), abs=0.02 * exact.cycles)


def test_a_pipeline_that_never_settles_is_still_skipped():
    run = run_layer(job(load=1000, compute=199.9, store=999, blocks=10**9), RATES)
    assert len(run.spans) < 10_000 and run.cycles >= 10**9 * 199.9


def test_a_steady_run_is_skipped():
    assert len(run_layer(job(100, 40, 100, blocks=100_000), RATES).spans) < 60


def test_one_call_is_simulated_without_importing_simpy():
    script = "import sys, c7xsim; c7xsim.simulate('resnet18'); sys.exit('simpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
