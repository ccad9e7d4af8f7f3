"""Findings about the DDR heaps, L3, and the output buffers that an application gets."""

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Kind

_HEAPS = "vision_apps memory maps; TI's note on TIDL's memory records"
_IO_FORMAT = "edgeai-tidl-tools, tidl_fsg_io_tensors_format.md and tidl_osr_debug.md"
_HEAP_SETTING = "heaps.{heap}_mib={enough_mib}"
_LARGER_HEAP = f"Rebuild the firmware with a larger heap; try it with {Option('overrides', _HEAP_SETTING)}."

# Each of these sentences says why an overflow is a risk and not an error.
HEAP_SIZE_DOUBT = " The overflow rests on an assumption: this heap's size is taken from a sibling chip."
HEAP_CONTENT_DOUBT = " The overflow rests on an assumption: TI does not publish what this heap holds."
NON_CACHEABLE_DOUBT = (
    " c7xsim assumes that tensors go to this heap, and one report suggests otherwise: an AM62A ran a network whose "
    "tensors need about 46 MiB, where the stock heap has 16. Its picture was banded, and its firmware is not stated."
)

HEAP_OVERFLOW = Kind(
    id="heap-overflow",
    severity="warning",
    evidence="computed",
    meaning="A DDR heap is too small. It is an error unless the heap's size or content is only assumed.",
    message="The {heap} heap needs {used} of {capacity}: {excess} too much. It is filled by {filling}.{doubt}",
    fix=_LARGER_HEAP,
    source=_HEAPS,
    risk=True,
    may_be_error=True,
)
HEAP_NEARLY_FULL = Kind(
    id="heap-nearly-full",
    severity="warning",
    evidence="computed",
    meaning="A DDR heap is more than 90% full.",
    message="The {heap} heap needs {used} of {capacity}, so it is more than 90% full. It is filled by {filling}.",
    fix=_LARGER_HEAP,
    source=_HEAPS,
    risk=True,
)
L3_SPILL = Kind(
    id="l3-spill",
    severity="note",
    evidence="computed",
    meaning="Some layers' outputs go to DDR, because L3 has no room for them.",
    message="L3 ({capacity}) has no room for the output of {layers}, of which the largest is {largest}. Spilling to "
    "DDR costs time, but the network still runs.",
    fix=f"Try {Option('high_res')} or a smaller input size; `c7xsim advise` shows what each saves.",
)
OUTPUT_SIX_AXES = Kind(
    id="output-six-axes",
    severity="note",
    evidence="documented",
    meaning="The runtime returns outputs with more axes than they have in the model.",
    message="Outputs come back with six axes: {name} as {runtime_shape}, not {shape}. The values are the same.",
    fix="Reshape or squeeze each output to the model's shape, or set TIDL_RT_ONNX_VARDIM=1.",
    source=_IO_FORMAT,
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
    source=_IO_FORMAT,
)
