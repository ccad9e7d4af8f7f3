"""Findings about a config, an option dictionary or the settings of a study."""

from c7xsim.base.errors import Option
from c7xsim.findings.finding import Kind

_IMPORT_KEYS = "TIDL import config keys"
_OPTIONS = "edgeai-tidl-tools, compilation options"
_OPTIMIZER = "edgeai-tidl-tools, README of tidl-onnx-model-optimizer"
_RAW_INPUT = "TI's forum: a user's 10-channel float input, and another's fix"

UNKNOWN_KEY = Kind(
    id="unknown-key",
    severity="note",
    evidence="computed",
    meaning="A config has a key that c7xsim does not know.",
    message="{place}: c7xsim does not know this key, and ignores it.",
    fix="{fix}",
)
REPEATED_KEY = Kind(
    id="repeated-key",
    severity="note",
    evidence="computed",
    meaning="A config gives one key two values.",
    message="{place}: the key is set more than once, and this value is the one used.",
    fix="Remove all but one of the lines that set it.",
)
OPTION_NOT_SIMULATED = Kind(
    id="option-not-simulated",
    severity="note",
    evidence="documented",
    meaning="One of TI's options is on, but TI publishes too little about it for c7xsim to simulate it.",
    message="{place}: this option may change the compiled network, but TI does not publish how. It is not simulated.",
    fix="Time the network on a board, with and without it.",
    source=_OPTIONS,
)
OPTION_TOO_NEW = Kind(
    id="option-too-new",
    severity="warning",
    evidence="documented",
    meaning="An option was introduced in a later release than the one simulated.",
    message="{key} was introduced in release {first}. The result shows its effect, but release {release} does not "
    "have it.",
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
)
DEVICE_CONFIG_MISSING = Kind(
    id="device-config-missing",
    severity="note",
    evidence="computed",
    meaning="The device config that `perfSimConfig` names was not found.",
    message=f"{{place}}: {{file}} was not found, so {Option('device')} or its default applies.",
    fix="Put the file beside the config.",
)
DEVICE_CONFIG_DDR = Kind(
    id="device-config-ddr",
    severity="note",
    evidence="computed",
    meaning="One of TI's device configs sets a DDR rate that differs from that of TI's board.",
    message="The device config sets DDR to {mts:g} MT/s, which is not the rate of TI's board.",
    fix=f"Give your board's rate with {Option('overrides', 'ddr.mts=N')}.",
)
NAME_NOT_IN_MODEL = Kind(
    id="name-not-in-model",
    severity="warning",
    evidence="computed",
    meaning="A list names a tensor or node that the model lacks. It is an error if the graph is to be cut there.",
    message="{key} names {name}, which is not a tensor or node of the model{outcome}.",
    fix="{fix}",
    source=_IMPORT_KEYS,
    may_be_error=True,
)
DENY_LIST_UNUSED = Kind(
    id="deny-list-unused",
    severity="note",
    evidence="documented",
    meaning="A deny list was given to TI's import tool, which ignores it.",
    message="A deny list has no effect with the import tool, which cannot leave layers to the Arm.",
    fix=f"Use an open-source runtime, with {Option('flow', 'osrt')}.",
    source=_IMPORT_KEYS,
)
SCALE_TYPE_UNSUPPORTED = Kind(
    id="scale-type-unsupported",
    severity="warning",
    evidence="documented",
    meaning="`quantization_scale_type` asks for asymmetric quantisation, which the device lacks.",
    message="quantization_scale_type {scale_type} needs asymmetric quantisation, which {device} lacks.",
    fix="Set it to 0 or 1, and check the accuracy again. The latency does not change.",
    source=_OPTIONS,
)
INPUT_CHANNELS = Kind(
    id="input-channels",
    severity="error",
    evidence="computed",
    meaning="`inNumChannels` differs from the number of channels in the model's input.",
    message="inNumChannels is {said}, but the input {name} has {channels} channels.",
    fix="Set inNumChannels to {channels}.",
)
RAW_INPUT_TYPE = Kind(
    id="raw-input-type",
    severity="warning",
    evidence="field_report",
    meaning="A raw input file is read as integers, though it may hold floats.",
    message="The raw file for {name} is read as {element_type}, "
    "unless rawDataInElementType and inQuantFactor are both set. "
    "A file of floats then gives right results at 32 bits, and wrong ones at 8 or 16.",
    fix="If it holds floats, set rawDataInElementType = 6, and inQuantFactor to the type's largest integer divided by "
    "your largest value.",
    source=_RAW_INPUT,
)
INPUT_RANGE = Kind(
    id="input-range",
    severity="note",
    evidence="computed",
    meaning="An input's element type and `inQuantFactor` limit the values that it can hold.",
    message="With an inQuantFactor of {factor:g}, {element_type} holds {low:.3g} to {high:.3g}, in steps of "
    "{step:.3g}. Values of {name} outside that range do not fit.",
    fix="If your values are larger, lower the factor or use a 16-bit input type.",
    source=_RAW_INPUT,
)
SURGERY_APPLIED = Kind(
    id="surgery-applied",
    severity="note",
    evidence="inferred",
    meaning="TI's runner rewrites the network before compiling it, and the figures are for the rewritten network.",
    message="TI's runner rewrites these nodes before it compiles, by the rules {rules}. "
    "The figures come from c7xsim's equivalent rewrites, whose nodes may differ from TI's.",
    fix="To simulate the model without these rewrites, set model_surgery: false.",
    source=_OPTIMIZER,
)
SURGERY_RULE_UNKNOWN = Kind(
    id="surgery-rule-unknown",
    severity="note",
    evidence="computed",
    meaning="`model_surgery` names a rule of TI's optimizer that c7xsim has no rewrite for.",
    message="model_surgery names {rules}, for which c7xsim has no rewrite, so the figures leave that out.",
    fix="Check the spelling. Or run TI's optimizer first, and simulate the model that it writes.",
    source=_OPTIMIZER,
)
PACKAGE_OPTIONS_LEFT_OUT = Kind(
    id="package-options-left-out",
    severity="warning",
    evidence="computed",
    meaning="The model is one that `fix` wrote, and it is simulated without the options that go with it.",
    message="`fix` wrote this model together with its device, release and options, and these figures leave those out.",
    fix="Simulate {config} instead.",
)
INVALID_POINT = Kind(
    id="invalid-point",
    severity="error",
    evidence="computed",
    meaning="The settings of one point of a study cannot be used together.",
    message="{error}",
    fix="",
)
