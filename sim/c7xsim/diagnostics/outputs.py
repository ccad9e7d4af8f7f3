"""What surprises users about the buffers that come back."""

from collections.abc import Iterator

from c7xsim.base.units import listed, shape_text
from c7xsim.diagnostics.buffers import edge_buffers
from c7xsim.findings.finding import Finding
from c7xsim.results.build import Build

_SOURCE = "edgeai-tidl-tools, tidl_fsg_io_tensors_format.md and tidl_osr_debug.md"


def output_findings(build: Build) -> Iterator[Finding]:
    _, outputs = edge_buffers(build)
    longer = [out for out in outputs if len(out.runtime_shape) == 6 > len(out.shape)]
    if longer and build.target.flow == "osrt":
        example = f"{longer[0].name} as {shape_text(longer[0].runtime_shape)}, not {shape_text(longer[0].shape)}"
        message = f"Outputs come back with six axes: {example}. The values are the same."
        fix = "Reshape or squeeze each to the model's shape, or set TIDL_RT_ONNX_VARDIM=1."
        yield Finding("output-six-axes", "note", "documented", message, fix, _SOURCE)
    if scaled := [out.name for out in outputs if out.scaled_by == "application"]:
        message = (
            f"The application must turn the integers of the outputs ({listed(scaled)}) into real values, "
            "as stored / scale. "
            "An element is at channel * channel_pitch + (top + y) * line_pitch + left + x."
        )
        fix = (
            "The scale comes from calibration: read it, with the order, "
            "padding and pitch that the compiler chose, from the "
            "I/O descriptor (outputParamsFile, with 1.bin added). For float outputs, set addDataConvertToNet = 2."
        )
        yield Finding("output-scale", "note", "documented", message, fix, _SOURCE)
