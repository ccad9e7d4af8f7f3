"""Box decoding and suppression. On a board its time also depends on the image."""

from math import prod
from typing import ClassVar

from msgspec import Struct

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Scoring
from c7xsim.cost.geometry import Budget, Geometry
from c7xsim.cost.plane_kernels import vectors
from c7xsim.cost.schedule import BUFFERS, Schedule
from c7xsim.cost.transfers import Move
from c7xsim.targets.schema import Device

# These are the extent of TI's sweep of threshold and top_k on COCO images, in measurements/detection.csv.
USUAL_THRESHOLD = 0.3
LOWEST_THRESHOLD = 0.01
LARGEST_TOP_K = 1000
_USUAL_TOP_K = 200


class DetectionWork(Struct, frozen=True):
    """A scan of the heads, then sorting and suppression of the boxes that pass the threshold."""

    on_mma: ClassVar[bool] = False

    scores: int
    bits: int
    scoring: Scoring
    frames: int = 1
    calls: int = 1

    def cycles(self, device: Device) -> float:
        """Return the kernel's cycles on an image with as many objects as COCO's."""
        timing = device.timing
        scans = timing.softmax_scan_factor if self.scoring.softmax else 1
        scan_cycles = scans * vectors(self.scores, self.bits, device) * timing.detection_vector_cycles
        return scan_cycles + self.frames * (timing.detection_cycles + candidate_cycles(self.scoring, device))


class DetectionNest(Struct, frozen=True):
    """The one schedule of a detection layer, which offers no choice of cut."""

    geometry: Geometry
    budget: Budget

    def schedule(self) -> Schedule:
        """The kernel reads the heads where they lie. For those in DDR it waits on every cache line."""
        geometry = self.geometry
        assert geometry.scoring is not None
        scores = sum(prod(head.dims) for head in geometry.inputs)
        ddr_bytes = sum(head.bytes for head in geometry.inputs if not head.in_l3)
        blocks = ceil_div(geometry.output_bytes, self.budget.l2_bytes // BUFFERS)
        return Schedule(
            blocks=blocks,
            work=DetectionWork(scores, geometry.bits, geometry.scoring, geometry.inputs[0].dims.frames),
            prologue=(Move("ddr_fetch", ddr_bytes),) if ddr_bytes else (),
            result_bytes=geometry.output_bytes,
            store=geometry.store(blocks),
            l2_bytes=min(BUFFERS, blocks) * ceil_div(geometry.output_bytes, blocks),
        )


def candidate_cycles(scoring: Scoring, device: Device) -> float:
    """Return the cycles that a low threshold adds, on an image with as many objects as COCO's."""
    curve = _curve(scoring, device)
    leniency = USUAL_THRESHOLD / min(max(scoring.threshold, LOWEST_THRESHOLD), USUAL_THRESHOLD)
    top_k = scoring.top_k if 0 < scoring.top_k < LARGEST_TOP_K else LARGEST_TOP_K
    kept = (top_k + curve.sort_boxes) / (_USUAL_TOP_K + curve.sort_boxes)
    growth: float = leniency**curve.exponent - 1
    return curve.scale_cycles * growth * kept


def image_range_cycles(scoring: Scoring, device: Device) -> tuple[float, float]:
    """Return how many cycles fewer, and how many more, a frame may take with other trained weights and images."""
    cycles = candidate_cycles(scoring, device)
    doubt = _curve(scoring, device).doubt
    return cycles * (1 - 1 / doubt), cycles * (doubt - 1)


class _Curve(Struct, frozen=True):
    """How one kind of head's time grew in TI's sweep, as the threshold fell and top_k rose."""

    scale_cycles: float
    exponent: float
    sort_boxes: float  # boxes whose suppression costs as much as sorting the candidates
    doubt: float  # times either way: 2 holds the two networks of a kind, and 3 is assumed where only one was timed


def _curve(scoring: Scoring, device: Device) -> _Curve:
    timing = device.timing
    match scoring.head:
        case "objectness":
            return _Curve(timing.sigmoid_candidates_cycles, exponent=1, sort_boxes=1650, doubt=2)
        case "anchor-free":
            return _Curve(timing.anchor_free_candidates_cycles, exponent=0.42, sort_boxes=5600, doubt=3)
        case "sigmoid":  # it was timed at one low threshold, so the exponent is assumed
            return _Curve(timing.sigmoid_ssd_candidates_cycles, exponent=1, sort_boxes=225, doubt=3)
        case "softmax":
            exponent, sort_boxes = timing.softmax_candidates_exponent, timing.detection_sort_boxes
            return _Curve(timing.softmax_candidates_cycles, exponent, sort_boxes, doubt=2)
