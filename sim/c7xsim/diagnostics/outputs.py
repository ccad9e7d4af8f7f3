"""What surprises users about the buffers that come back."""

from collections.abc import Iterator

from c7xsim.base.units import listed, shape_text
from c7xsim.diagnostics.buffers import output_buffers
from c7xsim.findings.buffers import OUTPUT_SCALE, OUTPUT_SIX_AXES
from c7xsim.findings.finding import Finding
from c7xsim.results.build import Build


def output_findings(build: Build) -> Iterator[Finding]:
    """Extra axes, and integers left to the application."""
    outputs = output_buffers(build)
    longer = [output for output in outputs if len(output.runtime_shape) == 6 and len(output.shape) < 6]
    if longer and build.target.flow == "osrt":
        first = longer[0]
        yield OUTPUT_SIX_AXES.raised(
            name=first.name, runtime_shape=shape_text(first.runtime_shape), shape=shape_text(first.shape)
        )
    unscaled = [output.name for output in outputs if output.scaled_by == "application"]
    if unscaled:
        yield OUTPUT_SCALE.raised(names=listed(unscaled))
