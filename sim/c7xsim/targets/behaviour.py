"""How TIDL's compiler and runtime differ between releases. The operators that each accepts are in compiler/rules."""

from c7xsim.base.units import MIB
from c7xsim.targets.releases import Release, Trait, parse_release

_TABLES = "edgeai-tidl-tools, supported_ops_rts_versions.md of each release"
_NOTES = "TIDL release notes"
_OPTIONS = "edgeai-tidl-tools, compilation options"
_MULTI_CORE = "edgeai-tidl-tools, tidl_fsg_multi_c7x.md"
_HEAP_USE = "heap use of TI's MobileNet v1 demo on four devices"

# The operator tables
BORROWS_TABLE = Trait(  # none was published, so a neighbour's stands in
    {"8.0": True, "8.2": False, "8.4": True, "8.6": False, "11.1": True, "11.2": False}, "documented", _TABLES
)
TABLE_IS_GENERATED = Trait({"8.0": False, "10.0": True}, "documented", _TABLES)
NEWEST_OPSET = Trait({"8.0": 11, "9.1": 18, "10.1": 19, "11.2": 23}, "documented", _NOTES)
LARGEST_GLOBAL_POOL_PIXELS = 1024  # documented in the tables from 10.0

# The compiler
READS_ONNX_QDQ = Trait({"8.0": False, "9.1": True}, "documented", _NOTES)
READS_TFLITE_QUANTISERS = Trait({"8.0": False, "10.0": True}, "documented", _TABLES)
RESHAPE_MOVES_DATA = Trait({"8.0": True, "9.2": False}, "documented", "edgeai-tidl-tools, tidl_fsg_vtfr.md")
SILU_IS_ONE_LAYER = Trait({"8.0": False, "11.1": True}, "derived", f"{_NOTES} name SiLU from July 2025")
HAS_YOLOV8_HEADS = Trait({"8.0": False, "9.2": True}, "documented", "edgeai-tidl-tools, tidl_fsg_od_meta_arch.md")
SUBGRAPH_NODES: Trait[int | None] = Trait({"8.0": None, "11.0": 864, "11.2": 846}, "documented", _OPTIONS)
QDQ_SUBGRAPH_NODES: Trait[int | None] = Trait({"8.0": None, "11.0": 864, "11.2": 2048}, "documented", _OPTIONS)

# The runtime
ALLOWS_BY_NAME = Trait({"8.0": False, "8.6": True}, "documented", _OPTIONS)
MIXES_PRECISION_ITSELF = Trait({"8.0": False, "8.4": True}, "documented", _OPTIONS)
DENIES_BY_NAME = Trait({"8.0": False, "8.5": True}, "documented", _OPTIONS)
OUTPUT_AXES = Trait({"8.0": 4, "9.1": 6}, "documented", "edgeai-tidl-tools, tidl_fsg_io_tensors_format.md")
FIXED_STATE_BYTES = Trait({"8.0": 6 * MIB, "11.0": 0}, "derived", _HEAP_USE)
WORK_SPACE_BYTES = Trait({"8.0": MIB // 2, "11.0": 4 * MIB}, "derived", _HEAP_USE)

# Several cores
USES_SEVERAL_CORES = Trait({"8.0": False, "9.0": True}, "documented", _MULTI_CORE)
TAKES_SEVERAL_FRAMES_A_CORE = Trait({"8.0": False, "9.1": True}, "documented", _MULTI_CORE)
CORES_SHARE_A_FRAME = Trait({"8.0": False, "9.1": True}, "documented", _MULTI_CORE)
CORES_SHARE_ANY_CONVOLUTION = Trait({"8.0": False, "9.2": True}, "documented", _MULTI_CORE)
CORES_SHARE_A_TRANSFORMER = Trait({"8.0": True, "9.2": False, "11.1": True}, "documented", _MULTI_CORE)


# The notes of 11.2 list opset 19, and its later patches 21 to 23. ONNX pairs opset 23 with IR version 11.
_FIRST_WITH_NEWER_ONNX = "11.2.1"
_LAST_WITH_OLDER_ONNX = parse_release("11.1")
_OLDER_IR_VERSION = 9  # a user's version 10 did not load on 11.1, and TI's runner lowers newer files to 9
_NEWER_IR_VERSION = 11

# Releases 8.5 and 8.6 list opset 11; a user's opset 13 loaded there, and 14 did not. Assumed of the other releases.
_UNLISTED_OPSETS_THAT_LOAD = 2


def newest_opset(sdk: Release) -> int:
    """Return the newest opset that the release lists."""
    if sdk.includes(_FIRST_WITH_NEWER_ONNX):
        return NEWEST_OPSET.on(sdk.series)
    return NEWEST_OPSET.on(min(sdk.series, _LAST_WITH_OLDER_ONNX))


def loads_opset(sdk: Release, opset: int) -> bool:
    """Return whether a file of this opset can be expected to load, listed or not."""
    return opset <= newest_opset(sdk) + _UNLISTED_OPSETS_THAT_LOAD


def newest_ir_version(sdk: Release) -> int:
    """Return the newest version of the file format that the release can be expected to load."""
    return _NEWER_IR_VERSION if sdk.includes(_FIRST_WITH_NEWER_ONNX) else _OLDER_IR_VERSION
