"""Findings about how far a predicted time can be trusted."""

from c7xsim.findings.finding import Kind

_WIDER = "That widens the latency range."
_TIME_IT = "`c7xsim probe` writes a kit that measures it on your board, and `c7xsim calibrate` fits the timings."

UNMEASURED = Kind(
    id="unmeasured",
    severity="note",
    evidence="computed",
    meaning="The result relies on a mode, a size or a device that has not been measured on a board.",
    message="{what} has no board measurement. " + _WIDER,
    fix=_TIME_IT,
)
ASSUMED_KERNELS = Kind(
    id="assumed-kernels",
    severity="note",
    evidence="computed",
    meaning="Much of the time is in kernels whose rates are assumed.",
    message="{share:.0%} of the time is in kernels whose rates are assumed, with no measurement of their own. "
    + _WIDER,
    fix=_TIME_IT,
)
ARM_ESTIMATE = Kind(
    id="arm-estimate",
    severity="note",
    evidence="computed",
    meaning="Much of the time is on the Arm, whose rates were measured on whole networks only.",
    message="{share:.0%} of the time is on the Arm, whose rates were measured on whole networks only. " + _WIDER,
    fix=_TIME_IT,
)
TIME_DEPENDS_ON_IMAGE = Kind(
    id="time-depends-on-image",
    severity="warning",
    evidence="inferred",
    meaning="A detection layer's time depends strongly on how many boxes pass its threshold.",
    message=(
        "The detection layer's time depends on the image. With {scorer} scores, threshold {threshold:g} and top_k "
        "{top_k}, {time_ms:.2f} ms goes to boxes that a threshold of 0.3 would drop, as on COCO's images.{beyond} "
        + _WIDER
    ),
    fix="Raise confidence_threshold (TI deploys with 0.3), lower top_k, or score with a sigmoid.",
    source="edgeai-tensorlab, Speed-Accuracy Analysis of Object Detection Models (2024): one SSD took 6 to 149 ms",
)
CONTROL_FLOW_TIME_UNKNOWN = Kind(
    id="control-flow-time-unknown",
    severity="note",
    evidence="computed",
    meaning="The file does not show how much work an If, Loop or Scan does, so the latency may be too low.",
    message="{node} ({op}) {cause}, so the latency may be too low.",
    fix="Time that part on the board, or cut the network before it.",
)
