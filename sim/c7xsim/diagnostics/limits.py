"""What limits a whole call: the time that each resource would save by being twice as fast."""

from collections import Counter
from collections.abc import Mapping
from typing import get_args

from msgspec.structs import replace

from c7xsim.compiler.target import Target
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import Schedule, compute_of
from c7xsim.cost.transfers import Rates
from c7xsim.engine.call import Timeline
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import Limit

_LIMITS: tuple[Limit, ...] = get_args(Limit)
_SPEED_UP = 2
DDR_AND_DMA = "ddr_and_dma"  # where their rates are close, neither gains much alone
_LINKS = {"ddr": ("ddr",), "dma": ("dma_ddr",), "l3": ("l3_port",), DDR_AND_DMA: ("ddr", "dma_ddr")}  # fields of Rates
_UNITS = {"mma": "mma", "c7x": "vector", "dma": "dma"}


def savings_ms(plan: Plan, timeline: Timeline, target: Target) -> dict[str, float]:
    """Return the `invoke` time that each resource would save on the same plan, the largest saving first."""
    cycles = _pipeline_savings(plan, target)
    saved_share = 1 - 1 / _SPEED_UP
    for entry in timeline.entries:
        task = entry.task
        if task.job:
            cycles["overhead"] += saved_share * (task.job.setup_cycles + task.job.finish_cycles)
        elif task.timer == "invoke":
            cycles["hand_over" if task.step is None else "arm"] += saved_share * entry.cycles
    largest_first = sorted(cycles, key=cycles.__getitem__, reverse=True)
    return {limit: round(target.device.to_ms(cycles[limit]), 6) for limit in largest_first}


def limit_of(savings: Mapping[str, float]) -> Limit:
    """Return the one resource that would save most."""
    return max(_LIMITS, key=savings.__getitem__)


def _pipeline_savings(plan: Plan, target: Target) -> dict[str, float]:
    """Estimate each distinct layer again with one resource faster. Another may then set its pace, and cap the gain."""
    device = target.device
    rates = Rates.of(device)
    estimator = Estimator(device, target.cores)
    faster_links = {}
    for limit, links in _LINKS.items():
        faster = replace(rates, **{link: getattr(rates, link) * _SPEED_UP for link in links})
        faster_links[limit] = Estimator(device, target.cores, faster)

    repeats: Counter[tuple[Schedule, str]] = Counter()
    for step in plan.steps:
        if step.schedule.blocks:
            repeats[step.schedule, step.layer.unit] += step.part.repeats

    cycles = dict.fromkeys((*_LIMITS, DDR_AND_DMA), 0.0)
    for (schedule, unit), count in repeats.items():
        kernel = compute_of(schedule, device)
        now = estimator.with_kernel(schedule, kernel)
        for limit, faster_link in faster_links.items():
            cycles[limit] += count * (now - faster_link.with_kernel(schedule, kernel))
        faster_kernel = replace(kernel, kernel_cycles=kernel.kernel_cycles / _SPEED_UP)
        cycles[_UNITS[unit]] += count * (now - estimator.with_kernel(schedule, faster_kernel))
    return cycles
