"""A request, compiled and planned: all that the checks and reports read besides the timeline. Not public."""

from msgspec import Struct

from c7xsim.compiler.driver import Compiled
from c7xsim.compiler.target import Target
from c7xsim.graph.ir import Graph
from c7xsim.planner.plan import Plan
from c7xsim.request import Request


class Build(Struct, frozen=True, eq=False):
    """What each stage up to the plan made of one request."""

    request: Request
    graph: Graph  # at the size asked for, before the compiler's passes
    compiled: Compiled
    plan: Plan

    @property
    def target(self) -> Target:
        return self.request.target
