"""What the user asked for. None means "not said", so that options can be laid over a config's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option, Place, did_you_mean, quoted
from c7xsim.base.values import Size, as_choice, as_flag, as_int, as_names, as_shape, as_size
from c7xsim.targets.releases import Release, parse_sdk

FLOWS = ("tidlrt", "osrt")
INPUT_TYPES = ("uint8", "int8", "uint16", "int16", "float32")
MAX_SUBGRAPHS = 16
CONVERT_BOTH_WAYS = 3  # of add_data_convert_ops: inputs and outputs
HIGH_THROUGHPUT = 1  # of inference_mode: a frame on each core
LOW_LATENCY = 2  # of inference_mode: the cores share each layer
RUNNERS_SUBGRAPH_NODES = 3000  # the most that TI's runner allows in a subgraph (edgeai-tidlrunner)

Parser = Callable[[Any, Place], Any]  # takes a user's value, and its place for the error


@dataclass(frozen=True)
class Options:
    """Compile options, whether they come from flags, from an import config or from TI's option dictionary."""

    device: str | None = None
    sdk: Release | None = None
    flow: str | None = None
    size: tuple[tuple[str, Size], ...] | None = None  # by input name; "" stands for every image input
    shape: tuple[tuple[str, tuple[int, ...]], ...] | None = None  # by input name; "" stands for all that need one
    bits: int | None = None
    batch: int | None = None
    cores: int | None = None
    high_res: bool | None = None
    input_type: str | None = None
    data_convert: int | None = None
    overrides: tuple[tuple[str, str], ...] | None = None
    exact: bool | None = None
    deny: tuple[str, ...] | None = None  # operator types and node names
    # The rest come only from configs and runtime options.
    likely_sdk: Release | None = None  # a config's `version`, which is often only boilerplate
    allow: tuple[str, ...] | None = None
    max_subgraphs: int | None = None
    inference_mode: int | None = None
    fold_input_batchnorm: bool | None = None
    features_16bit: tuple[str, ...] | None = None
    weights_16bit: tuple[str, ...] | None = None
    input_names: tuple[str, ...] | None = None
    output_names: tuple[str, ...] | None = None
    input_heights: tuple[int, ...] | None = None
    input_widths: tuple[int, ...] | None = None
    input_channels: tuple[int, ...] | None = None
    input_types: tuple[str, ...] | None = None
    output_types: tuple[str, ...] | None = None
    raw_types: tuple[str, ...] | None = None
    raw_input: bool | None = None
    quant_factors: tuple[float, ...] | None = None
    normalise_input: bool | None = None
    meta_arch_type: int | None = None
    confidence_threshold: float | None = None  # these three override the detection file's
    top_k: int | None = None
    keep_top_k: int | None = None
    max_subgraph_nodes: int | None = None
    model_surgery: bool | tuple[str, ...] | None = None  # the rules that TI has on by default, or those named
    by_runner: bool | None = None  # TI's runner compiles it, and first lowers its ONNX IR version to 9
    mixed_precision_factor: float | None = None  # the most latency allowed, as a multiple of the 8-bit time
    stitch_batch: bool | None = None  # a batch's frames go through each layer together
    scale_type: int | None = None  # TI's quantization_scale_type
    # How TIDL calibrates, which only the emulation of its quantisation reads.
    accuracy_level: int | None = None
    calibration_frames: int | None = None
    calibration_passes: int | None = None
    bias_step: float | None = None  # the share of a bias's error that each pass removes
    clip_activations: bool | None = None  # these four act only at accuracy level 9
    clip_weights: bool | None = None
    correct_biases: bool | None = None
    depthwise_by_channel: bool | None = None
    prequantised: bool | None = None  # a QDQ model keeps its own scales
    input_mean: tuple[float, ...] | None = None  # a picture becomes (pixel - mean) * scale
    input_scale: tuple[float, ...] | None = None
    reverse_channels: bool | None = None  # the network takes blue, green, red
    # Several cores
    single_core_layers: tuple[str, ...] | None = None  # these three overrule how cores share a layer
    height_split_layers: tuple[str, ...] | None = None
    channel_split_layers: tuple[str, ...] | None = None
    core_number: int | None = None  # the core of a network that takes one, counted from 1
    first_core: int | None = None  # the first of several, likewise

    def over(self, base: "Options") -> "Options":
        """Return these options, with `base` filling in what they leave unsaid."""
        said = {name: value for name, value in vars(self).items() if value is not None}
        if self.overrides and base.overrides:
            merged = dict(base.overrides) | dict(self.overrides)
            said["overrides"] = tuple(merged.items())
        return replace(base, **said)


def _by_input(value: Any, place: Place, parse: Parser) -> tuple[tuple[str, Any], ...]:
    """Read one size or shape, a mapping of them by input, or texts such as `left=512x1024`."""
    if isinstance(value, Mapping):
        return tuple((str(name), parse(sides, place)) for name, sides in value.items())
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, tuple | list) or not all(isinstance(text, str) for text in texts):
        return (("", parse(value, place)),)
    named = []
    for text in texts:
        name, _, sides = text.rpartition("=")
        named.append((name, parse(sides, place)))
    return tuple(named)


def _overrides(value: Any, place: Place) -> tuple[tuple[str, str], ...]:
    """Read a mapping of figures by key, or texts such as `l3.size_kib=2048`."""
    if isinstance(value, Mapping):
        return tuple((str(key), str(figure)) for key, figure in value.items())
    texts = value if isinstance(value, list | tuple) else [value]
    overrides = []
    for text in texts:
        key, equals, figure = str(text).partition("=")
        if not equals:
            raise InputError(place, f": {quoted(key)} has no value. Write KEY=VALUE, as in l3.size_kib=2048.")
        overrides.append((key.strip(), figure.strip()))
    return tuple(overrides)


def parse_names(value: Any, _place: Place) -> tuple[str, ...]:
    """Read a list of names. This is `as_names` with the signature of a Parser."""
    return as_names(value)


# The options that have a flag.
PARSERS: dict[str, Parser] = {
    "device": lambda value, _: str(value),
    "sdk": parse_sdk,
    "flow": partial(as_choice, choices=FLOWS),
    "size": partial(_by_input, parse=as_size),
    "shape": partial(_by_input, parse=as_shape),
    "bits": partial(as_choice, choices=(8, 16, 32)),
    "batch": partial(as_int, low=1, high=limits.BATCH),
    "cores": partial(as_int, low=1),
    "high_res": as_flag,
    "input_type": partial(as_choice, choices=INPUT_TYPES),
    "data_convert": partial(as_int, low=0, high=3),
    "overrides": _overrides,
    "exact": as_flag,
    "deny": parse_names,
}


def parse_options(given: Mapping[str, Any], place: str = "") -> Options:
    """Check keyword options. An error names the option, and `place` if the options come from a file."""
    parsed = {}
    for key, value in given.items():
        if key not in PARSERS:
            raise InputError(f"{place or 'options'}: unknown option {quoted(key)}.{did_you_mean(key, PARSERS)}")
        if value is None or value == ():
            continue
        where = f"{place} {key}" if place else Option(key)
        parsed[key] = PARSERS[key](value, where)
    return Options(**parsed)
