"""Choose the kind of scales that TIDL gives tensors and weights: its option `quantization_scale_type`."""

from c7xsim.compiler.target import Target
from c7xsim.targets.releases import Trait

POWERS_OF_TWO = 1
FROM_TFLITE = 3
ASYMMETRIC = 4  # with a weight scale for each channel
ASYMMETRIC_TYPES = (FROM_TFLITE, ASYMMETRIC)

HAS_ASYMMETRIC_SCALES = Trait({"8.0": False, "9.1": True}, "documented", "edgeai-tidl-tools, osrt_python/README.md")


def scale_type_of(target: Target) -> int:
    """Return the type that the options ask for, if it applies, or else the one that TI advises for the device."""
    asked = target.options.scale_type
    if asked is not None and asked not in ASYMMETRIC_TYPES:
        return asked
    if target.device.mma.asymmetric and HAS_ASYMMETRIC_SCALES.on(target.rules):
        return ASYMMETRIC
    return POWERS_OF_TWO
