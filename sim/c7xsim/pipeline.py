"""One simulation resizes, compiles, plans, times and judges a network that `Request.read` has read."""

from functools import partial

from msgspec.structs import replace

from c7xsim.compiler import precision
from c7xsim.compiler.driver import Compiled, compile_graph
from c7xsim.compiler.target import Target
from c7xsim.diagnostics import checks, summary
from c7xsim.engine.call import Timeline, run_call
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Graph
from c7xsim.planner.plan import Plan
from c7xsim.planner.supertiling import best_plan
from c7xsim.request import Request
from c7xsim.results.commands import with_whole_commands
from c7xsim.results.simulation import Build, Result
from c7xsim.targets.options import Options


def simulate(request: Request) -> Result:
    """Simulate one call. Errors in the network are returned as findings, with whatever was known by then."""
    return with_whole_commands(summary.explained(judge(request)), request)


def judge(request: Request) -> Result:
    """Find only the verdict, its findings and the call's time, which is enough to rank a request in a search."""
    findings = checks.of_request(request)
    try:
        build = compile_and_plan(request)
    except NodeError as error:
        return summary.of_request(request, [*findings, checks.of_size_error(request, error)])

    findings += checks.of_build(build)
    if any(finding.severity == "error" for finding in findings):
        return summary.of_build(build, findings)

    timeline = run_plan(build)
    findings += checks.of_timeline(build, timeline)
    return summary.of_timeline(build, timeline, findings)


def resize(request: Request) -> Graph:
    """Infer every tensor's shape at the size asked for. Raise NodeError if the network cannot take that size."""
    return request.network.at(request.shapes)


def compile_at(request: Request, graph: Graph) -> Compiled:
    """Compile the resized graph into the layers that TIDL would make of it."""
    return compile_graph(request.network.model, graph, request.target)


def compile_and_plan(request: Request) -> Build:
    """Resize, compile and plan the network. Raise NodeError if it cannot take the size."""
    graph = resize(request)
    build = _build(request, graph)
    if precision.is_automatic(request.target):
        return _widened_to_cap(build)
    return build


def run_plan(build: Build) -> Timeline:
    """Run one call of the network on the event model."""
    target = build.target
    return run_call(build.plan, target.device, target.rules, bool(target.options.exact))


def _build(request: Request, graph: Graph) -> Build:
    compiled = compile_at(request, graph)
    plan = best_plan(compiled.program, request.target, partial(_step_cycles, request.target))
    return Build(request, graph, compiled, plan)


def _widened_to_cap(narrow: Build) -> Build:
    """With `mixed_precision_factor`, TIDL itself chooses the layers that get 16 bits."""

    def build_with(changes: Options) -> Build:
        return _build(narrow.request.changed(changes), narrow.graph)

    def cycles_with(changes: Options) -> float:
        return run_plan(build_with(changes)).cycles("c7x")

    widening = precision.widen_to_cap(narrow.compiled.program, narrow.target, cycles_with)
    wide = build_with(widening.options)
    compiled = replace(wide.compiled, findings=(*wide.compiled.findings, widening.note))
    return replace(wide, request=narrow.request, compiled=compiled)


def _step_cycles(target: Target, plan: Plan) -> list[float]:
    return run_call(plan, target.device, target.rules).step_cycles()
