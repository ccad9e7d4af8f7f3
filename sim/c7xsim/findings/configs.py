"""Findings about the keys of a config or an option dictionary."""

from c7xsim.findings.kind import Kind

_IMPORT_KEYS = "TIDL import config keys"
_OPTIONS = "edgeai-tidl-tools, compilation options"
_RAW_INPUT = "TI's forum: a user's 10-channel float input, and another's fix"

UNKNOWN_KEY = Kind(
    id="unknown-key",
    severity="note",
    evidence="computed",
    meaning="A config has a key that c7xsim does not know.",
    message="{place}: c7xsim does not know this key, and ignores it.",
    fix="{fix}",
    source="",
)
REPEATED_KEY = Kind(
    id="repeated-key",
    severity="note",
    evidence="computed",
    meaning="A config gives one key two values.",
    message="{place}: the key is set again; this value is the one used.",
    fix="Keep one of them.",
    source="",
)
OPTION_NOT_SIMULATED = Kind(
    id="option-not-simulated",
    severity="note",
    evidence="documented",
    meaning="One of TI's options is on, and too little is published of it to simulate it.",
    message="{place}: this option may change the compiled network, but TI does not publish how. It is not simulated.",
    fix="Time the network on a board, with and without it.",
    source=_OPTIONS,
)
OPTION_TOO_NEW = Kind(
    id="option-too-new",
    severity="warning",
    evidence="documented",
    meaning="An option came with a later release than the one asked for.",
    message="{key} came with release {first}. The result shows its effect, but {release} does not have it.",
    fix="Use {first} or later, or leave the option out.",
    source=_OPTIONS,
)
OTHER_TIDL = Kind(
    id="other-tidl",
    severity="note",
    evidence="documented",
    meaning="An import config has keys of the older TIDL for TDA2 and AM57.",
    message="{path}: {keys} belong to the TIDL of TDA2 and AM57, a different product, and are ignored.",
    fix="Start from a config of this device's SDK.",
    source="",
)
DEVICE_CONFIG_MISSING = Kind(
    id="device-config-missing",
    severity="note",
    evidence="computed",
    meaning="The device config that `perfSimConfig` names was not found.",
    message="{place}: {file} was not found, so --device or its default applies.",
    fix="Put the file beside the config.",
    source="",
)
DEVICE_CONFIG_DDR = Kind(
    id="device-config-ddr",
    severity="note",
    evidence="computed",
    meaning="One of TI's device configs sets another DDR rate than the board's.",
    message="The device config sets DDR to {mts:g} MT/s, which is not the rate of TI's board.",
    fix="Give your board's rate with --set ddr.mts=N.",
    source="",
)
NAME_NOT_IN_MODEL = Kind(
    id="name-not-in-model",
    severity="warning",
    evidence="computed",
    meaning="A list names a tensor or node that the model lacks. It is an error where the graph is cut there.",
    message="{key} names {name}, which is no tensor or node of the model{outcome}.",
    fix="{fix}",
    source=_IMPORT_KEYS,
    may_be_error=True,
)
DENY_LIST_UNUSED = Kind(
    id="deny-list-unused",
    severity="note",
    evidence="documented",
    meaning="A deny list was given to the import tool.",
    message="A deny list has no effect with the import tool, which cannot leave layers to the Arm.",
    fix="Use --flow osrt.",
    source=_IMPORT_KEYS,
)
SCALE_TYPE_UNSUPPORTED = Kind(
    id="scale-type-unsupported",
    severity="warning",
    evidence="documented",
    meaning="`quantization_scale_type` asks for asymmetric quantisation, which the device lacks.",
    message="quantization_scale_type {scale_type} needs asymmetric quantisation, which {device} lacks.",
    fix="Set it to 0 or 1, and check the accuracy again. The time is the same.",
    source=_OPTIONS,
)
INPUT_CHANNELS = Kind(
    id="input-channels",
    severity="error",
    evidence="computed",
    meaning="`inNumChannels` differs from the model's input.",
    message="inNumChannels is {said}, but the input {name} has {channels} channels.",
    fix="Set inNumChannels to {channels}.",
    source="",
)
RAW_INPUT_TYPE = Kind(
    id="raw-input-type",
    severity="warning",
    evidence="field_report",
    meaning="A raw input file is read as integers, though it may hold floats.",
    message="The raw file for {name} is read as {element_type}, "
    "unless rawDataInElementType and inQuantFactor are both set. "
    "A file of floats then gives right results at 32 bits, and wrong ones at 8 or 16.",
    fix="If it holds floats, set rawDataInElementType = 6, "
    "and inQuantFactor to the largest integer over your largest value.",
    source=_RAW_INPUT,
)
INPUT_RANGE = Kind(
    id="input-range",
    severity="note",
    evidence="computed",
    meaning="The range of values that an input's type and `inQuantFactor` can hold.",
    message="{element_type} over an inQuantFactor of {factor:g} holds {low:.3g} to {high:.3g}, "
    "in steps of {step:.3g}. Values of {name} outside that range do not fit.",
    fix="If your values are larger, lower the factor or use a 16-bit input type.",
    source=_RAW_INPUT,
)
