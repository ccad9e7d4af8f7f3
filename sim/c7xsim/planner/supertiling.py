"""Choose the chains to super-tile, by simulating them: a chain is kept only where it gains."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from c7xsim.compiler.program import Program, dims_of
from c7xsim.compiler.target import Target
from c7xsim.planner.driver import make_plan
from c7xsim.planner.plan import Chain, Plan
from c7xsim.planner.supertiles import candidate_chains

# Long chains save the most traffic, but in a small L3 their slices are mostly overlap and set-up.
_LONGEST_CHAINS = (8, 3)


def best_plan(program: Program, target: Target, step_cycles: Callable[[Plan], list[float]]) -> Plan:
    """The plain plan, unless high-resolution optimisation is on and gains."""
    plain = make_plan(program, target)
    if not target.high_res or target.splits_layers:
        return plain
    untiled = step_cycles(plain)
    gains: dict[Chain, float] = {}
    for chains in _trials(plain, target.device.l3.usable_bytes):
        tiled = step_cycles(make_plan(program, target, chains))
        for chain in chains:
            gains[chain] = sum(untiled[step] - tiled[step] for step in chain.steps)
    chosen = _most_gainful(gains)
    if not chosen:
        return plain
    plan = make_plan(program, target, chosen)
    return plan if sum(step_cycles(plan)) < sum(untiled) else plain


def _trials(plain: Plan, l3_bytes: int) -> list[list[Chain]]:
    """Sets of chains to simulate together."""
    trials = []
    for longest in _LONGEST_CHAINS:
        chains = candidate_chains(plain, l3_bytes, longest)
        if chains and chains not in trials:
            trials += [chains, _finer(plain, chains)]
    return trials


def _finer(plan: Plan, chains: Sequence[Chain]) -> list[Chain]:
    """Twice the slices cost more overlap, but leave room for weights where the fewest do not."""
    finer = []
    for chain in chains:
        height = dims_of(plan.steps[chain.last_step].layer.shape).height
        finer.append(replace(chain, slices=min(2 * chain.slices, height)))
    return finer


def _most_gainful(gains: dict[Chain, float]) -> list[Chain]:
    """Greedily, since chains may not share a step."""
    chosen: list[Chain] = []
    taken: set[int] = set()
    for chain in sorted(gains, key=lambda chain: -gains[chain]):
        if gains[chain] > 0 and taken.isdisjoint(chain.steps):
            chosen.append(chain)
            taken.update(chain.steps)
    return sorted(chosen)
