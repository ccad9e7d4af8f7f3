"""Read the configs of TI's import tool."""

import json
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError, Place, quoted
from c7xsim.base.values import as_flag, as_int, as_number
from c7xsim.findings.configs import OTHER_TIDL, REPEATED_KEY
from c7xsim.findings.finding import Finding
from c7xsim.readers.config import (
    MOST_NOTES,
    Config,
    ConfigEntry,
    lenient,
    parse_own_options,
    parse_settings,
    unknown_key,
)
from c7xsim.targets.options import PARSERS, Options, Parser, parse_names

ELEMENT_TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "uint64", "int64")  # by TI's number
OWN_OPTIONS_MARK = "# c7xsim:"  # starts a comment that holds, as JSON, the options that TI has no key for
_RAW_FILE = 1  # of inFileFormat
_BGR = 0  # of inDataFormat
_SCALE_TYPES = {2: 0, 3: 1}  # quantization_scale_type, by quantizationStyle


def _each(parse: Parser, text: str, place: Place) -> tuple[Any, ...]:
    """Parse a list that has one value for each input or output."""
    words = re.split(r"[\s,]+", text.strip(", "))
    return tuple(parse(word, place) for word in words)


def _element_type(word: str, place: Place) -> str:
    return ELEMENT_TYPES[as_int(word, place, 0, len(ELEMENT_TYPES) - 1)]


def _batch(text: str, place: Place) -> int:
    batch: int = _each(PARSERS["batch"], text, place)[0]
    return batch


def _is_raw_file(text: str, place: Place) -> bool:
    return as_int(text, place) == _RAW_FILE


def _is_bgr(text: str, place: Place) -> bool:
    return bool(_each(as_int, text, place)[0] == _BGR)


def _scale_type(text: str, place: Place) -> int | None:
    return _SCALE_TYPES.get(as_int(text, place))


def _any_flag(text: str, place: Place) -> bool:
    return any(_each(as_flag, text, place))


def _factors(text: str, place: Place) -> tuple[float, ...]:
    if re.search(r"\d,\d", text):
        raise InputError(place, f": {quoted(text)} is ambiguous. Use a decimal point, and spaces between inputs.")
    return _each(partial(as_number, low=1e-9), text, place)


_sides = partial(_each, partial(as_int, low=1, high=limits.SIDE_PIXELS))
_element_types = partial(_each, _element_type)

# For each key, the option that it sets and how its value is read.
_OPTIONS: dict[str, tuple[str, Parser]] = {
    "inHeight": ("input_heights", _sides),
    "inWidth": ("input_widths", _sides),
    "inNumChannels": ("input_channels", _sides),
    "numBatches": ("batch", _batch),
    "inElementType": ("input_types", _element_types),
    "outElementType": ("output_types", _element_types),
    "rawDataInElementType": ("raw_types", _element_types),
    "inFileFormat": ("raw_input", _is_raw_file),
    "inQuantFactor": ("quant_factors", _factors),
    "inDataNorm": ("normalise_input", _any_flag),
    "inDataNamesList": ("input_names", parse_names),
    "outDataNamesList": ("output_names", parse_names),
    "metaArchType": ("meta_arch_type", as_int),
    "outputFeature16bitNamesList": ("features_16bit", parse_names),
    "params16bitNamesList": ("weights_16bit", parse_names),
    "enableHighResOptimization": ("high_res", as_flag),
    "addDataConvertToNet": ("data_convert", PARSERS["data_convert"]),
    "foldPreBnConv2D": ("fold_input_batchnorm", as_flag),
    "inferenceMode": ("inference_mode", partial(as_int, low=0, high=2)),
    "numCores": ("cores", PARSERS["cores"]),
    # Only the emulation of TIDL's quantisation reads these.
    "inMean": ("input_mean", lenient(partial(_each, as_number))),
    "inScale": ("input_scale", lenient(partial(_each, as_number))),
    "inDataFormat": ("reverse_channels", lenient(_is_bgr)),
    "quantizationStyle": ("scale_type", lenient(_scale_type)),
    "numFrames": ("calibration_frames", lenient(as_int)),
    "biasCalibrationIterations": ("calibration_passes", lenient(as_int)),
}
_WIDTHS = ("numParamBits", "numFeatureBits")
_FILES = ("inputNetFile", "metaLayersNamesList", "perfSimConfig")
_NO_EFFECT_ON_TIME = (
    "modelType inputParamsFile outputNetFile outputParamsFile inData "
    "resizeWidth resizeHeight inResizeType postProcType calibrationOption "
    "debugTraceLevel writeTraceLevel enableLayerPerfTraces tidlStatsTool perfSimTool graphVizTool quantRoundAdd "
    "foldMaxPoolInConv2D foldBnInConv2D randParams preProcType rawSampleInData numSampleInData"
)
_OTHER_PRODUCT = ("layersGroupId", "conv2dKernelType", "sampleInData")
_KEYS = (*_OPTIONS, *_WIDTHS, *_FILES, *_NO_EFFECT_ON_TIME.split(), *_OTHER_PRODUCT)
_SPELLING = {key.lower(): key for key in _KEYS}


def read_import_config(text: str, path: Path) -> Config:
    """Read an import config from its text. `path` names it in messages."""
    settings, notes = _by_key(parse_settings(text, path))
    older_keys = [key for key in _OTHER_PRODUCT if key in settings]
    if older_keys:
        notes.append(OTHER_TIDL.raised(path=path, keys=", ".join(older_keys)))
    values: dict[str, Any] = {"scale_type": 0}
    for key, (option, parse) in _OPTIONS.items():
        if key in settings:
            values[option] = parse(settings[key].value, settings[key].place)
    return Config(
        options=Options(flow="tidlrt", bits=_bits(settings), **values),
        model=settings.get("inputNetFile"),
        heads=settings.get("metaLayersNamesList"),
        device=settings.get("perfSimConfig"),
        own_options=_own_options(text, path),
        notes=tuple(notes),
    )


def _own_options(text: str, path: Path) -> Options:
    found = re.search(rf"(?m)^[ \t]*{OWN_OPTIONS_MARK}[ \t]*(\{{.*)", text)
    if found is None:
        return Options()
    line = text.count("\n", 0, found.start()) + 1
    place = f"{path}, line {line}"
    try:
        given = json.loads(found[1])
    except (ValueError, RecursionError):
        raise InputError(f'{place}: expected options such as {OWN_OPTIONS_MARK} {{"device": "am68a"}}.') from None
    return parse_own_options(given, path, f"{place},")


def _by_key(written: list[ConfigEntry]) -> tuple[dict[str, ConfigEntry], list[Finding]]:
    """Return the last setting of each known key, under TI's spelling, and notes on unknown or repeated keys."""
    settings: dict[str, ConfigEntry] = {}
    notes: list[Finding] = []
    for setting in written:
        key = _SPELLING.get(setting.key.lower())
        has_room = len(notes) < MOST_NOTES
        if key is None:
            if has_room:
                notes.append(unknown_key(setting.key, setting.place, _KEYS))
        elif setting.value:
            if has_room and settings.get(key, setting).value != setting.value:
                notes.append(REPEATED_KEY.raised(place=setting.place))
            settings[key] = setting
    return settings, notes


def _bits(settings: Mapping[str, ConfigEntry]) -> int | None:
    """Return the precision that the MMA runs at: the wider of weights and features, rounded up to 8, 16 or 32."""
    widths = [as_int(settings[key].value, settings[key].place, 1, 32) for key in _WIDTHS if key in settings]
    if not widths:
        return None
    return min(held for held in (8, 16, 32) if held >= max(widths))
