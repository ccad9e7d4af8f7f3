"""Findings about the buffers that come back."""

from c7xsim.findings.kind import Kind

_SOURCE = "edgeai-tidl-tools, tidl_fsg_io_tensors_format.md and tidl_osr_debug.md"

OUTPUT_SIX_AXES = Kind(
    id="output-six-axes",
    severity="note",
    evidence="documented",
    meaning="The runtime hands outputs back with more axes than the model gives them.",
    message="Outputs come back with six axes: {name} as {runtime_shape}, not {shape}. The values are the same.",
    fix="Reshape or squeeze each to the model's shape, or set TIDL_RT_ONNX_VARDIM=1.",
    source=_SOURCE,
)
OUTPUT_SCALE = Kind(
    id="output-scale",
    severity="note",
    evidence="documented",
    meaning="Outputs come back as padded integers, which the application must scale.",
    message=(
        "The application must turn the integers of the outputs ({names}) into real values, as stored / scale. "
        "An element is at channel * channel_pitch + (top + y) * line_pitch + left + x."
    ),
    fix=(
        "The scale comes from calibration: read it, with the order, padding and pitch that the compiler chose, "
        "from the I/O descriptor (outputParamsFile, with 1.bin added). For float outputs, set addDataConvertToNet = 2."
    ),
    source=_SOURCE,
)
