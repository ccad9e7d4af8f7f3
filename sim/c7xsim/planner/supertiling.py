"""Choose the chains to super-tile, by simulating them: a chain is kept only where it gains."""

from collections.abc import Callable, Sequence

from c7xsim.compiler.program import Program, dims_of
from c7xsim.compiler.target import Target
from c7xsim.planner.driver import make_plan
from c7xsim.planner.plan import Chain, Plan
from c7xsim.planner.supertiles import candidate_chains

# Long chains save the most traffic, but in a small L3 their slices are mostly overlap and set-up.
_LONGEST_CHAINS = (8, 3)


def best_plan(program: Program, target: Target, step_cycles: Callable[[Plan], list[float]]) -> Plan:
    plain = make_plan(program, target)
    if not target.high_res or target.splits_layers:
        return plain
    l3_bytes, untiled = target.device.l3.usable_bytes, step_cycles(plain)
    gains: dict[Chain, float] = {}
    for fewest in dict.fromkeys(tuple(candidate_chains(plain, l3_bytes, longest)) for longest in _LONGEST_CHAINS):
        for chains in (fewest, _finer(plain, fewest)) if fewest else ():
            tiled = step_cycles(make_plan(program, target, chains))
            gains |= {chain: sum(untiled[step] - tiled[step] for step in chain.steps) for chain in chains}
    chosen = _most_gainful(gains)
    if not chosen:
        return plain
    plan = make_plan(plain.program, target, chosen)
    return plan if sum(step_cycles(plan)) < sum(untiled) else plain


def _finer(plan: Plan, chains: Sequence[Chain]) -> list[Chain]:
    """Twice the slices cost more overlap, but leave room for weights where the fewest do not."""
    heights = (dims_of(plan.steps[chain.last_step].layer.shape).height for chain in chains)
    return [chain._replace(slices=min(2 * chain.slices, height)) for chain, height in zip(chains, heights, strict=True)]


def _most_gainful(gains: dict[Chain, float]) -> list[Chain]:
    """Greedily, since chains may not share a step."""
    chosen: list[Chain] = []
    taken: set[int] = set()
    for chain in sorted(gains, key=lambda chain: -gains[chain]):
        if gains[chain] > 0 and taken.isdisjoint(chain.steps):
            chosen.append(chain)
            taken.update(chain.steps)
    return sorted(chosen)
