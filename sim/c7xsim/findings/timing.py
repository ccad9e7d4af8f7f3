"""Findings about how far a time can be trusted."""

from c7xsim.findings.kind import Kind

_WIDER = "The latency range is wider for it."
_TIME_IT = "Time it on a board; `c7xsim calibrate` fits a device file to the timings."

UNMEASURED = Kind(
    id="unmeasured",
    severity="note",
    evidence="computed",
    meaning="The result leans on a mode or a device that no board has measured.",
    message="{what} has no board measurement. " + _WIDER,
    fix=_TIME_IT,
    source="",
)
ASSUMED_KERNELS = Kind(
    id="assumed-kernels",
    severity="note",
    evidence="computed",
    meaning="Much of the time is in kernels whose rates are assumed.",
    message="{share:.0%} of the time is in kernels whose rates are assumed, with no measurement of their own. "
    + _WIDER,
    fix=_TIME_IT,
    source="",
)
ARM_ESTIMATE = Kind(
    id="arm-estimate",
    severity="note",
    evidence="computed",
    meaning="Much of the time is on the Arm, whose single layers were never measured.",
    message="{share:.0%} of the time is on the Arm, whose rates were measured on whole networks only. " + _WIDER,
    fix=_TIME_IT,
    source="",
)
TIME_DEPENDS_ON_IMAGE = Kind(
    id="time-depends-on-image",
    severity="warning",
    evidence="inferred",
    meaning="A detection layer's time depends much on how many boxes pass its threshold.",
    message=(
        "The detection layer's time depends on the image. With {scorer} scores, threshold {threshold:g} and top_k "
        "{top_k}, {time_ms:.2f} ms goes to boxes that a threshold of 0.3 would drop, as on COCO's images.{beyond} "
        + _WIDER
    ),
    fix="Raise confidence_threshold (TI deploys with 0.3), lower top_k, or score with a sigmoid.",
    source="edgeai-tensorlab, Speed-Accuracy Analysis of Object Detection Models (2024): one SSD took 6 to 149 ms",
)
