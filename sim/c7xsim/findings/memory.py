"""Findings about what a plan asks of the memories."""

from c7xsim.findings.kind import Kind

_HEAPS = "vision_apps memory maps; TI's note on TIDL's memory records"
_LARGER_HEAP = "Rebuild the firmware with a larger heap; try it with --set heaps.{heap}_mib={enough_mib}."

# Why an overflow is only a risk.
HEAP_SIZE_DOUBT = " The overflow rests on an assumption: this heap's size is taken from a sibling chip."
HEAP_CONTENT_DOUBT = " The overflow rests on an assumption: TI does not publish what this heap holds."
NON_CACHEABLE_DOUBT = (
    " That tensors go to this heap is an assumption, and one report speaks against it: an AM62A ran a network whose "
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
    meaning="A DDR heap is within 10% of its size.",
    message="The {heap} heap needs {used} of {capacity}: within 10% of its size. It is filled by {filling}.",
    fix=_LARGER_HEAP,
    source=_HEAPS,
    risk=True,
)
L3_SPILL = Kind(
    id="l3-spill",
    severity="note",
    evidence="computed",
    meaning="Some layers' outputs go to DDR, because L3 has no room for them.",
    message="L3 ({capacity}) has no room for the output of {layers}, the largest {largest}. "
    "Spilling to DDR costs time, but is no failure.",
    fix="Try --high-res or a smaller size; `c7xsim advise` ranks them.",
    source="",
)
