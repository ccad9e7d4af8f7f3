"""Choose the chains to super-tile, by simulating them: a chain is kept only where it gains."""

from c7xsim.analysis.request import Request
from c7xsim.compiler.program import dims_of
from c7xsim.compiler.target import Target
from c7xsim.engine.call import run_call
from c7xsim.planner.driver import make_plan
from c7xsim.planner.plan import Chain, Plan
from c7xsim.planner.supertiles import candidate_chains


def best_plan(request: Request) -> Plan:
    plain, target = request.plain_plan, request.target
    if not target.high_res or target.splits_layers:
        return plain
    candidates = candidate_chains(plain, target.device.l3.usable_bytes)
    if not candidates:
        return plain
    # Finer slices cost more overlap, but leave room for weights where the fewest do not.
    finer = [
        x._replace(slices=min(2 * x.slices, dims_of(plain.steps[x.last_step].layer.shape).height)) for x in candidates
    ]
    untiled, *tiled = (
        _step_cycles(plan, target)
        for plan in (plain, *(make_plan(plain.program, target, c) for c in (candidates, finer)))
    )
    chosen: list[Chain] = []
    for choices in zip(candidates, finer, strict=True):
        steps = slice(choices[0].first_step, choices[0].last_step + 1)
        cycles, chain = min((sum(each[steps]), choice) for each, choice in zip(tiled, choices, strict=True))
        if cycles < sum(untiled[steps]):
            chosen.append(chain)
    plan = make_plan(plain.program, target, chosen)
    return plan if sum(_step_cycles(plan, target)) < sum(untiled) else plain


def _step_cycles(plan: Plan, target: Target) -> list[float]:
    return run_call(plan, target.device, target.rules).step_cycles()
