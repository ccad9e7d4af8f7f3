"""Configs of TI's import tool."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from c7xsim.base import limits
from c7xsim.base.errors import InputError
from c7xsim.base.values import as_flag, as_int, as_names, as_number
from c7xsim.findings.finding import Finding
from c7xsim.readers.config import Config, unknown_key
from c7xsim.readers.key_values import Setting, parse_settings
from c7xsim.targets.options import PARSERS, Options

Parser = Callable[[str, str], Any]
ELEMENT_TYPES = ("uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "uint64", "int64")


def _each(parse: Parser) -> Parser:
    """One value for each input or output."""
    return lambda text, place: tuple(parse(word, place) for word in re.split(r"[\s,]+", text.strip(", ")))


def _factors(text: str, place: str) -> tuple[float, ...]:
    if re.search(r"\d,\d", text):
        raise InputError(f"{place}: {text!r} is ambiguous. Use a decimal point, and spaces between inputs.")
    return tuple(as_number(word.rstrip(","), place, 1e-9) for word in text.split())


def _names(text: str, _: str) -> tuple[str, ...]:
    return as_names(text)


_SIDES = _each(lambda word, place: as_int(word, place, 1, limits.SIDE_PIXELS))
_TYPES = _each(lambda word, place: ELEMENT_TYPES[as_int(word, place, 0, len(ELEMENT_TYPES) - 1)])

_OPTIONS: dict[str, tuple[str, Parser]] = {
    "inHeight": ("input_heights", _SIDES),
    "inWidth": ("input_widths", _SIDES),
    "inNumChannels": ("input_channels", _SIDES),
    "numBatches": ("batch", lambda text, place: _each(PARSERS["batch"])(text, place)[0]),
    "inElementType": ("input_types", _TYPES),
    "outElementType": ("output_types", _TYPES),
    "rawDataInElementType": ("raw_types", _TYPES),
    "inFileFormat": ("raw_input", lambda text, place: as_int(text, place) == 1),
    "inQuantFactor": ("quant_factors", _factors),
    "inDataNorm": ("normalise_input", lambda text, place: any(_each(as_flag)(text, place))),
    "inDataNamesList": ("input_names", _names),
    "outDataNamesList": ("output_names", _names),
    "metaArchType": ("meta_arch_type", as_int),
    "outputFeature16bitNamesList": ("features_16bit", _names),
    "params16bitNamesList": ("weights_16bit", _names),
    "enableHighResOptimization": ("high_res", as_flag),
    "addDataConvertToNet": ("data_convert", PARSERS["data_convert"]),
    "foldPreBnConv2D": ("fold_input_batchnorm", as_flag),
    "inferenceMode": ("inference_mode", lambda text, place: as_int(text, place, 0, 2)),
    "numCores": ("cores", PARSERS["cores"]),
}
_HANDLED_HERE = "numParamBits numFeatureBits inputNetFile metaLayersNamesList perfSimConfig"
_NO_EFFECT_ON_TIME = (
    "modelType inputParamsFile outputNetFile outputParamsFile quantizationStyle inData numFrames inMean inScale "
    "inDataFormat resizeWidth resizeHeight inResizeType postProcType calibrationOption biasCalibrationIterations "
    "debugTraceLevel writeTraceLevel enableLayerPerfTraces tidlStatsTool perfSimTool graphVizTool quantRoundAdd "
    "foldMaxPoolInConv2D foldBnInConv2D randParams preProcType rawSampleInData numSampleInData"
)
_OTHER_PRODUCT = "layersGroupId conv2dKernelType sampleInData"
_KEYS = [*_OPTIONS, *f"{_HANDLED_HERE} {_NO_EFFECT_ON_TIME} {_OTHER_PRODUCT}".split()]


def read_import_config(text: str, path: Path) -> Config:
    spelling = {key.lower(): key for key in _KEYS}
    entries: dict[str, Setting] = {}
    notes: list[Finding] = []
    for entry in parse_settings(text, path):
        key = spelling.get(entry.key.lower())
        if key is None:
            notes += [unknown_key(entry.key, entry.place, _KEYS)] if len(notes) < 50 else []
        elif entry.value:
            if key in entries and entries[key].value != entry.value and len(notes) < 50:
                message = f"{entry.place}: the key is set again; this value is the one used."
                notes.append(Finding("repeated-key", "note", "computed", message, "Keep one of them."))
            entries[key] = entry
    if older := [key for key in _OTHER_PRODUCT.split() if key in entries]:
        message = (
            f"{path}: {', '.join(older)} belong to the TIDL of TDA2 and AM57, a different product, and are ignored."
        )
        notes.append(Finding("other-tidl", "note", "documented", message, "Start from a config of this device's SDK."))
    values = {
        name: parse(entries[key].value, entries[key].place) for key, (name, parse) in _OPTIONS.items() if key in entries
    }
    widths = [
        as_int(entries[k].value, entries[k].place, 1, 32) for k in ("numParamBits", "numFeatureBits") if k in entries
    ]
    # Narrower values are held in the next whole type, and the MMA runs at the wider of the two.
    bits = next(held for held in (8, 16, 32) if held >= max(widths)) if widths else None
    model, heads, device = map(entries.get, ("inputNetFile", "metaLayersNamesList", "perfSimConfig"))
    return Config(Options(flow="tidlrt", bits=bits, **values), model, heads, device, tuple(notes))
