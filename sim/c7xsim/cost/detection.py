"""Box decoding and suppression. On a board its time also depends on the image and the threshold."""

from typing import NamedTuple

from c7xsim.cost.vector import vectors
from c7xsim.targets.schema import Device


class DetectionCall(NamedTuple):
    scores: int
    bits: int
    suppression_share: float  # of the once-a-frame work, spread over the layer's blocks

    def cycles(self, device: Device) -> float:
        scan = vectors(self.scores, self.bits, device) * device.timing.detection_vector_cycles
        return scan + self.suppression_share * device.timing.detection_cycles

    def calls(self, device: Device) -> int:
        return 1
