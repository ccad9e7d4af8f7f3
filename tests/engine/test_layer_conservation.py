"""What the engine of one call must conserve, over seeded random layers."""

import random
from collections import Counter
from itertools import pairwise

import pytest

import c7xsim
from c7xsim.cost.transfers import Rates
from c7xsim.engine.jobs import Block, Job, Transfer
from c7xsim.engine.layer_run import run_layer
from c7xsim.engine.pipeline import Pipeline

SEEDS = range(40)


class MeteredPipeline(Pipeline):
    """Adds up the bytes that really flow, and keeps the highest load that any link has borne."""

    def __init__(self, job, rates):
        super().__init__(job)
        self.rates = rates
        self.moved = Counter()
        self.highest_load = 0

    def advance(self, cycles):
        rates, cores = self.rates, self.job.cores
        loads = Counter()
        for stage in self.stages:
            route, rate = stage.activity, stage.rate
            if route in ("delay", "wait"):
                continue
            self.moved[route] += rate * cycles
            loads["port"] += rate / rates.l3_port
            if route == "ddr_read":
                loads.update({"ddr": cores * rate / rates.ddr, "dma": rate / rates.dma_ddr})
            if route == "ddr_write":
                loads["ddr"] += cores * rate * rates.ddr_write_factor / rates.ddr
                loads["dma"] += rate * rates.dma_write_factor / rates.dma_ddr
            if route == "ddr_fetch":
                loads.update({"ddr": cores * rate / rates.ddr, "cache": rate / rates.ddr_fetch})
        self.highest_load = max([self.highest_load, *loads.values()])
        super().advance(cycles)


def random_layer(seed):
    draw = random.Random(seed)

    def transfer(*routes):
        size_bytes = draw.randint(100, 5000)
        return Transfer(draw.choice(routes), size_bytes, size_bytes + draw.randint(0, 500))

    block = Block(
        loads=tuple(transfer("ddr_read", "l3_read", "ddr_fetch") for _ in range(draw.randint(1, 2))),
        kernel_cycles=draw.randint(1, 400),
        result=transfer("l3_write"),
        waits_for_stores=draw.random() < 0.3,
        store=transfer("ddr_write") if draw.random() < 0.7 else None,
    )
    prologue = tuple(transfer("ddr_read", "l3_read") for _ in range(draw.randint(0, 2)))
    job = Job(draw.randint(0, 90), prologue, draw.randint(0, 50), block, draw.randint(1, 45), draw.randint(1, 3))
    links = [draw.uniform(low, high) for low, high in ((5, 30), (5, 30), (10, 90), (5, 30), (1, 2), (1, 6))]
    return job, Rates(*links)


def simulated(job, rates):
    pipeline = MeteredPipeline(job, rates)
    pipeline.run(rates.for_one_of(job.cores))
    return pipeline


def planned(job, field):
    """Return one core's bytes by route."""
    block = job.block
    by_route = Counter()
    for transfer in (*job.prologue, *[*block.loads, block.result, block.store] * job.blocks):
        if transfer:
            by_route[transfer.route] += getattr(transfer, field)
    return by_route


@pytest.mark.parametrize("seed", SEEDS)
def test_the_bytes_that_flow_are_those_planned_and_no_link_passes_its_rate(seed):
    job, rates = random_layer(seed)
    pipeline = simulated(job, rates)
    assert dict(pipeline.moved) == pytest.approx(dict(planned(job, "link_bytes")), rel=1e-9)
    assert pipeline.highest_load == pytest.approx(1), "Some link is full whenever anything flows, and none is over."


@pytest.mark.parametrize("seed", SEEDS)
def test_each_block_passes_each_stage_once_and_no_buffer_is_overwritten(seed):
    job, rates = random_layer(seed)
    pipeline = simulated(job, rates)
    stages = [pipeline.dma_in, pipeline.compute, *([pipeline.dma_out] if job.block.store else [])]
    assert [stage.blocks_done for stage in stages] == [job.blocks] * len(stages)
    for producer, consumer in pairwise(stage.times for stage in stages):
        assert all(made <= taken for made, taken in zip(producer.ends, consumer.starts, strict=True))
        assert all(freed <= reused for freed, reused in zip(consumer.ends, producer.starts[2:], strict=False))


def test_a_slow_store_holds_back_the_kernel_and_then_the_loads():
    block = Block((Transfer("l3_read", 1, 1),), 10, store=Transfer("ddr_write", 1000, 1000))
    pipeline = simulated(Job(0, (), 0, block, 6), Rates(ddr=10, dma_ddr=1e9, l3_port=1e9))
    assert pipeline.compute.times.starts == pytest.approx([0, 10, 110, 210, 310, 410], abs=1e-3)
    assert pipeline.dma_in.times.starts == pytest.approx([0, 0, 10, 20, 120, 220], abs=1e-3)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:20])
def test_a_layers_record_accounts_for_every_byte_block_and_cycle(seed, exact):
    job, rates = random_layer(seed)
    run = run_layer(job, rates, exact)
    by_route = planned(job, "bytes")
    read, written = by_route["ddr_read"] + by_route["ddr_fetch"], by_route["ddr_write"]
    assert (run.ddr_read_bytes, run.ddr_write_bytes) == (job.cores * read, job.cores * written)
    assert sum(span.ddr_read_bytes for span in run.spans) == read
    assert sum(span.ddr_write_bytes for span in run.spans) == written
    assert sum(span.blocks for span in run.spans if span.track == "compute") == job.blocks
    working_cycles = run.compute_cycles + run.ddr_wait_cycles + run.on_chip_wait_cycles
    assert job.setup_cycles + working_cycles + job.finish_cycles == pytest.approx(run.cycles)
    assert max(span.end for span in run.spans) == pytest.approx(run.cycles)
    assert all(span.busy_cycles <= 1.01 * (span.end - span.start) + 1e-6 for span in run.spans)


@pytest.mark.parametrize(
    "options",
    [
        {"device": "am62a", "size": "192x320", "batch": 2},
        {"device": "am68a", "batch": 3, "runtime_options": {"advanced_options:batch_mode": 0}},
        {"device": "am69a", "size": "320x192", "cores": 2},
        {"device": "am69a", "size": "96x160", "cores": 2, "batch": 4},
        {"device": "tda4vm", "size": "1024x1536", "high_res": True},
    ],
)
def test_a_call_moves_the_bytes_of_its_plan_and_leaves_no_gap(options):
    detail = c7xsim.simulate("resnet18", **options).detail
    plan, timeline = detail.plan, detail.timeline
    for index, entries in timeline.by_step().items():
        step = plan.steps[index]
        schedule = step.schedule
        moves = [move for move in (*schedule.prologue, *schedule.loads, schedule.store) if move]
        repeats = step.part.turns * step.part.slices * step.part.cores * plan.replicas
        expected = repeats * sum(move.bytes for move in moves if move.route.startswith("ddr"))
        runs = [entry.run for entry in entries if entry.run]
        assert sum(run.ddr_read_bytes + run.ddr_write_bytes for run in runs) == pytest.approx(expected)
    assert len(timeline.by_step()) == len(plan.steps)
    assert all(later.start == earlier.start + earlier.cycles for earlier, later in pairwise(timeline.entries))


def test_a_chain_runs_all_its_layers_on_one_slice_before_the_next():
    detail = c7xsim.simulate("mobilenet_v1", size="1024x1536", high_res=True).detail
    order = [entry.task.step for entry in detail.timeline.entries if entry.task.step is not None]
    assert detail.plan.chains
    for chain in detail.plan.chains:
        steps = list(range(chain.first_step, chain.last_step + 1))
        assert [step for step in order if step in steps] == steps * detail.plan.steps[chain.last_step].part.slices
