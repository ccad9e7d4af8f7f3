"""Box decoding and suppression. On a board its time also depends on the image."""

from msgspec import Struct

from c7xsim.compiler.program import Scoring
from c7xsim.cost.vector import vectors
from c7xsim.targets.schema import Device

# The shape of TI's sweep of threshold and top_k on COCO images (measurements/detection.csv), and its extent.
USUAL_THRESHOLD = 0.3
LOWEST_THRESHOLD = 0.01
LARGEST_TOP_K = 1000
_USUAL_TOP_K = 200
_SOFTMAX_EXPONENT = 1.15
_SORT_AS_TOP_K = 100  # sorting the candidates costs as much as suppressing this many more


class DetectionWork(Struct, frozen=True):
    """A scan of the heads, then sorting and suppression of the boxes that pass the threshold."""

    scores: int
    bits: int
    scoring: Scoring
    frames: int = 1
    calls: int = 1

    def cycles(self, device: Device) -> float:
        """On an image with as many objects as COCO's."""
        timing = device.timing
        scans = 2 if self.scoring.softmax else 1  # assumed: a softmax needs the sum over the classes first
        scan_cycles = scans * vectors(self.scores, self.bits, device) * timing.detection_vector_cycles
        return scan_cycles + self.frames * (timing.detection_cycles + candidate_cycles(self.scoring, device))


def candidate_cycles(scoring: Scoring, device: Device) -> float:
    """What a threshold below the usual one adds. A softmax spreads score over every class, so many more boxes pass."""
    leniency = USUAL_THRESHOLD / min(max(scoring.threshold, LOWEST_THRESHOLD), USUAL_THRESHOLD)
    if not scoring.softmax:
        return device.timing.sigmoid_candidates_cycles * (leniency - 1)
    top_k = scoring.top_k if 0 < scoring.top_k < LARGEST_TOP_K else LARGEST_TOP_K
    kept = (top_k + _SORT_AS_TOP_K) / (_USUAL_TOP_K + _SORT_AS_TOP_K)
    return float(device.timing.softmax_candidates_cycles * (leniency**_SOFTMAX_EXPONENT - 1) * kept)
