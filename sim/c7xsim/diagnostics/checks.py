"""Every check, by the stage whose outcome it reads."""

from c7xsim.base.units import shape_text
from c7xsim.diagnostics.arm_fallback import cut_findings
from c7xsim.diagnostics.control_flow import control_flow_findings
from c7xsim.diagnostics.decoding import decoding_findings
from c7xsim.diagnostics.exports import export_findings
from c7xsim.diagnostics.field_reports import field_findings
from c7xsim.diagnostics.heads import head_findings
from c7xsim.diagnostics.memory import memory_findings
from c7xsim.diagnostics.outputs import output_findings
from c7xsim.diagnostics.settings import config_findings, mode_findings, release_findings
from c7xsim.engine.call import Timeline
from c7xsim.findings.finding import Finding
from c7xsim.findings.sizes import SIZE_IMPOSSIBLE
from c7xsim.graph.infer import NodeError
from c7xsim.request import Request
from c7xsim.results.build import Build


def of_request(request: Request) -> list[Finding]:
    """Faults of the files and options, whatever the size."""
    return [*request.network.findings, *release_findings(request), *export_findings(request), *config_findings(request)]


def of_size_error(request: Request, error: NodeError) -> Finding:
    """The node that cannot take the size."""
    nodes = error.node.sources or (error.node.name,)
    return SIZE_IMPOSSIBLE.raised(nodes, size=shape_text(request.size or ()), place=error)


def of_build(build: Build) -> list[Finding]:
    """What the compiler would refuse, and what users have seen go wrong."""
    return [
        *head_findings(build),
        *mode_findings(build),
        *build.compiled.findings,
        *field_findings(build),
        *control_flow_findings(build.graph),
        *decoding_findings(build),
        *output_findings(build),
    ]


def of_timeline(build: Build, timeline: Timeline) -> list[Finding]:
    """What matters only once the network imports."""
    return [*memory_findings(build), *cut_findings(build.plan, timeline, build.target.device)]
