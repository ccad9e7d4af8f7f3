"""The versions of ONNX that each release loads."""

from c7xsim.targets import behaviour
from c7xsim.targets.releases import Release, parse_release

# The notes of 11.2 list opset 19, and its later patches 21 to 23. ONNX pairs opset 23 with IR version 11.
_FIRST_WITH_NEWER_ONNX = "11.2.1"
_LAST_WITH_OLDER_ONNX = parse_release("11.1")
_OLDER_IR_VERSION = 9  # a user's version 10 did not load on 11.1, and TI's runner lowers newer files to 9
_NEWER_IR_VERSION = 11

# Releases 8.5 and 8.6 list opset 11; a user's opset 13 loaded there, and 14 did not. Assumed of the other releases.
_UNLISTED_OPSETS_THAT_LOAD = 2


def newest_opset(sdk: Release) -> int:
    """The newest that the release lists."""
    if sdk.includes(_FIRST_WITH_NEWER_ONNX):
        return behaviour.NEWEST_OPSET.on(sdk.series)
    return behaviour.NEWEST_OPSET.on(min(sdk.series, _LAST_WITH_OLDER_ONNX))


def loads_opset(sdk: Release, opset: int) -> bool:
    """Whether a file of this opset can be expected to load, listed or not."""
    return opset <= newest_opset(sdk) + _UNLISTED_OPSETS_THAT_LOAD


def newest_ir_version(sdk: Release) -> int:
    """The newest version of the file format that the release can be expected to load."""
    return _NEWER_IR_VERSION if sdk.includes(_FIRST_WITH_NEWER_ONNX) else _OLDER_IR_VERSION
