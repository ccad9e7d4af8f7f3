"""import.txt: the same network and options for TI's import tool, in the `tidlrt` flow."""

import json
from collections.abc import Iterable

from c7xsim.compiler.precision_scales import POWERS_OF_TWO
from c7xsim.fixing.package.deployment import Deployment
from c7xsim.readers.import_config import ELEMENT_TYPES, OWN_OPTIONS_MARK
from c7xsim.results.fix import HEADS_FILE, PICTURE_LIST_FILE

TOOL_KEYS = ("tidlStatsTool", "perfSimTool", "graphVizTool", "perfSimConfig")  # each names a file of TI's tools
_HEADER = """\
# Written by c7xsim fix for {device}. TI's compiler has not checked it.
# Import with tidl_model_import.out, from this folder. Check that inData lists pictures to calibrate on,
# and set that chip's {tools}.
"""
_MODEL_TYPES = {"caffe": 0, "onnx": 2, "tflite": 3}
_LIST_OF_PICTURES = 2  # of inFileFormat
_POWERS_OF_TWO_STYLE = 3  # of quantizationStyle

Settings = dict[str, object]  # None leaves a key out


def import_config(deployment: Deployment) -> str:
    """Return the text of import.txt, which keeps any other keys of the user's own import config."""
    chosen = {**_files(deployment), **_inputs(deployment), **_calibration(deployment), **_options(deployment)}
    replaced = {key.lower() for key in chosen}
    own = {key: _as_typed(value) for key, value in deployment.own.settings.items() if key.lower() not in replaced}
    lines = [f"{key} = {value}\n" for key, value in {**chosen, **own}.items() if value not in (None, "")]
    header = _HEADER.format(device=deployment.chip or "your own device", tools=", ".join(TOOL_KEYS))
    return f"{header}{OWN_OPTIONS_MARK} {json.dumps(deployment.simulation_settings())}\n" + "".join(lines)


def _files(deployment: Deployment) -> Settings:
    own = deployment.own
    settings: Settings = {
        "modelType": _MODEL_TYPES[deployment.request.network.model.format],
        "inputNetFile": f'"{deployment.model_file}"',
        "outputNetFile": f'"{own.setting("outputNetFile") or "tidl_net.bin"}"',
        "outputParamsFile": f'"{own.setting("outputParamsFile") or "tidl_io_"}"',
        "inDataNamesList": _names(deployment.imported_inputs),
        "outDataNamesList": _names(deployment.imported_outputs),
        "metaArchType": deployment.request.options.meta_arch_type if deployment.heads else None,
        "metaLayersNamesList": f'"{HEADS_FILE}"' if deployment.heads else None,
    }
    if own.file("perfSimConfig"):  # unless it is copied, another device was chosen
        settings["perfSimConfig"] = None
    return settings | {key: f'"{name}"' for key, name in deployment.copies.items()}


def _inputs(deployment: Deployment) -> Settings:
    request = deployment.request
    entries = request.network.model.inputs
    settings: Settings = {"numBatches": request.target.batch if request.target.batch > 1 else None}
    if all(entry.is_image for entry in entries):
        for position, key in enumerate(("inNumChannels", "inHeight", "inWidth")):
            settings[key] = _words(request.shapes[entry.name][entry.axes[position]] for entry in entries)
    if deployment.input_type:
        settings["inElementType"] = _words([ELEMENT_TYPES.index(deployment.input_type)] * len(entries))
    if deployment.changes_outputs:
        settings["outElementType"] = None
    return settings


def _calibration(deployment: Deployment) -> Settings:
    calibration, options = deployment.calibration, deployment.request.options
    stated = deployment.request.network.source.options
    settings: Settings = {}
    is_as_typed = (options.input_mean, options.input_scale) == (stated.input_mean, stated.input_scale)
    if calibration.mean and calibration.scale and not (deployment.own.settings and is_as_typed):
        settings.update(inDataNorm=1, inMean=_words(calibration.mean), inScale=_words(calibration.scale))
    if options.reverse_channels:
        settings["inDataFormat"] = 0
    if options.scale_type == POWERS_OF_TWO:
        settings["quantizationStyle"] = _POWERS_OF_TWO_STYLE
    own_list = deployment.own.file("inData")
    if calibration.pictures:
        settings.update(inData=f'"{PICTURE_LIST_FILE}"', inFileFormat=_LIST_OF_PICTURES)
    elif own_list:
        settings["inData"] = f'"{own_list.resolve()}"'
    for key, count in (
        ("numFrames", options.calibration_frames),
        ("biasCalibrationIterations", options.calibration_passes),
    ):
        if count:
            settings[key] = count
    return settings


def _options(deployment: Deployment) -> Settings:
    target, options = deployment.request.target, deployment.request.options

    def imported(names: tuple[str, ...] | None) -> str | None:
        return _names(name for name in names or () if name not in deployment.not_imported)

    settings: Settings = {
        "enableHighResOptimization": int(target.high_res),
        "addDataConvertToNet": target.data_convert or None,
        "outputFeature16bitNamesList": imported(options.features_16bit),
        "params16bitNamesList": imported(options.weights_16bit),
        "foldPreBnConv2D": 0 if options.fold_input_batchnorm is False else None,
        "inferenceMode": None,
        "numCores": None,
    }
    if target.cores > 1:
        settings.update(inferenceMode=target.inference_mode, numCores=target.cores)
    if not deployment.keeps_own_widths:
        settings = {"numParamBits": target.bits, "numFeatureBits": target.bits, **settings}
    return settings


def _names(names: Iterable[str]) -> str | None:
    text = ",".join(names)
    return f'"{text}"' if text else None


def _words(values: Iterable[float]) -> str:
    return " ".join(f"{value:.10g}" for value in values)


def _as_typed(value: str) -> str:
    """Put quotes back around a path, and leave numbers bare."""
    return value if set(value) <= set("0123456789+-.eE, \t") else f'"{value}"'
