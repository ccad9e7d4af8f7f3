"""Findings about the release, the precision and the use of several cores."""

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Kind

_COMPATIBILITY = "edgeai-tidl-tools, sdk_version_compatibility_table.md"
_MULTI_CORE = "edgeai-tidl-tools, tidl_fsg_multi_c7x.md"
_OPTIONS = "edgeai-tidl-tools, compilation options"
_WHOLE_FRAMES = f"Use {Option('batch', '{cores}')}, so that each core takes a whole frame."

RELEASE_UNLISTED = Kind(
    id="release-unlisted",
    severity="note",
    evidence="inferred",
    meaning="c7xsim does not know the release, so it uses the rules of the nearest one.",
    message="Release {sdk} is not one that c7xsim knows; the rules of {rules} are used.",
    fix="Check the verdict against that release's notes.",
)
RELEASE_LACKS_DEVICE = Kind(
    id="release-lacks-device",
    severity="warning",
    evidence="documented",
    meaning="TI skipped this release for this chip.",
    message="TI made no release {release} for {chip}.",
    fix="Use {others}.",
    source=_COMPATIBILITY,
)
RELEASE_NEEDS_PATCH = Kind(
    id="release-needs-patch",
    severity="note",
    evidence="documented",
    meaning="This release reaches this chip only as a firmware patch on an earlier SDK.",
    message="{chip} gets the {release} tools only as a firmware patch on an earlier SDK.",
    fix="Patch the board's firmware and compile with c7x_firmware_version, "
    f"or give the board's own release with {Option('sdk')}.",
    source=_COMPATIBILITY,
)
FLOAT_ON_PC_ONLY = Kind(
    id="float-on-pc-only",
    severity="error",
    evidence="documented",
    meaning="The network is to run at 32 bits, which only TI's emulator on a PC can do.",
    message="At 32 bits TIDL computes in floating point, which runs on the PC only. It serves to check that a model "
    "imports correctly, and no board runs it.",
    fix="Compile at 8 or 16 bits (tensor_bits, or numParamBits and numFeatureBits).",
    source="edgeai-tidl-tools, debugging.md",
)
MIXED_PRECISION_ASSUMED = Kind(
    id="mixed-precision-assumed",
    severity="note",
    evidence="inferred",
    meaning="`mixed_precision_factor` leaves the 16-bit layers to TI's calibration, so the slowest outcome is shown.",
    message="mixed_precision_factor lets TI's compiler widen layers to 16 bits until the latency is {factor:g} times "
    "the 8-bit time. Which layers it picks depends on the calibration images. Here {widened} of {layers} are "
    "widened, the smallest first, which gives {reached:.2f} times the 8-bit time. Expect a latency between "
    "the 8-bit time and that limit.",
    fix="For an exact figure, name the layers that the compiler chose in output_feature_16bit_names_list.",
    source=_OPTIONS,
)
CORES_UNUSED = Kind(
    id="cores-unused",
    severity="note",
    evidence="documented",
    meaning="A config sets a number of cores, but no inference mode that uses them.",
    message="The config asks for {cores} cores, but inference_mode is 0, so the network runs on one.",
    fix="Set inference_mode to 1 (a frame on each core) or 2 (cores share each frame).",
    source=_MULTI_CORE,
)
MULTI_CORE_RELEASE = Kind(
    id="multi-core-release",
    severity="error",
    evidence="documented",
    meaning="This release runs a network on one core only.",
    message="On release {release}, a network can run on one core only.",
    fix="Use release {first} or later, or run a separate network on each core.",
    source=_MULTI_CORE,
)
MULTI_CORE_BATCH = Kind(
    id="multi-core-batch",
    severity="error",
    evidence="documented",
    meaning="The batch does not divide among the cores as this mode and release need.",
    message="On release {release}, {limit}.",
    fix=_WHOLE_FRAMES,
    source=_MULTI_CORE,
)
MULTI_CORE_SPLIT = Kind(
    id="multi-core-split",
    severity="error",
    evidence="documented",
    meaning="On this release, cores cannot share a frame of this network.",
    message="On release {release}, {limit}.",
    fix=f"Use release {{first}} or later, or give each core a whole frame with {Option('batch', '{cores}')}.",
    source=_MULTI_CORE,
)
MULTI_CORE_TRANSFORMER = Kind(
    id="multi-core-transformer",
    severity="error",
    evidence="documented",
    meaning="On this release, cores cannot share a frame of a transformer.",
    message="On release {release}, cores cannot share a frame of a transformer.",
    fix=_WHOLE_FRAMES,
    source=_MULTI_CORE,
)
HIGH_RES_UNUSED = Kind(
    id="high-res-unused",
    severity="note",
    evidence="computed",
    meaning="High-resolution optimisation is not simulated while cores share a frame.",
    message="High-resolution optimisation is not simulated while cores share a frame; "
    "how TIDL combines them is not published.",
    fix=_WHOLE_FRAMES,
)
