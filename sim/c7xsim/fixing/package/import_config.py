"""import.txt: the same network and options for TI's import tool, in the `tidlrt` flow."""

from collections.abc import Iterable

from c7xsim.fixing.package.deployment import Deployment
from c7xsim.readers.import_config import ELEMENT_TYPES
from c7xsim.results.fix import HEADS_FILE

_HEADER = """\
# Written by c7xsim fix. TI's compiler has not checked it.
# Import with tidl_model_import.out, from this folder. It needs inData, the pictures to calibrate on.
"""
_MODEL_TYPES = {"caffe": 0, "onnx": 2, "tflite": 3}

Settings = dict[str, object]  # None leaves a key out


def import_config(deployment: Deployment) -> str:
    """Return the text of import.txt, which keeps any other keys of the user's own import config."""
    chosen = {**_files(deployment), **_inputs(deployment), **_options(deployment)}
    replaced = {key.lower() for key in chosen}
    own = {key: _as_typed(value) for key, value in deployment.own.settings.items() if key.lower() not in replaced}
    lines = [f"{key} = {value}\n" for key, value in {**chosen, **own}.items() if value not in (None, "")]
    return _HEADER + "".join(lines)


def _files(deployment: Deployment) -> Settings:
    own = deployment.own
    return {
        "modelType": _MODEL_TYPES[deployment.request.network.model.format],
        "inputNetFile": f'"{deployment.model_path}"',
        "outputNetFile": f'"{own.setting("outputNetFile") or "tidl_net.bin"}"',
        "outputParamsFile": f'"{own.setting("outputParamsFile") or "tidl_io_"}"',
        "perfSimConfig": _names([deployment.device_config]),
        "inDataNamesList": _names(deployment.imported_inputs),
        "outDataNamesList": _names(deployment.imported_outputs),
        "metaArchType": deployment.request.options.meta_arch_type if deployment.has_heads else None,
        "metaLayersNamesList": f'"{HEADS_FILE}"' if deployment.has_heads else None,
    }


def _inputs(deployment: Deployment) -> Settings:
    request = deployment.request
    entries = request.network.model.inputs
    settings: Settings = {"numBatches": request.target.batch if request.target.batch > 1 else None}
    if all(entry.is_image for entry in entries):
        for position, key in enumerate(("inNumChannels", "inHeight", "inWidth")):
            settings[key] = _words(request.shapes[entry.name][entry.axes[position]] for entry in entries)
    if request.options.input_type:
        settings["inElementType"] = _words([ELEMENT_TYPES.index(request.options.input_type)] * len(entries))
    if deployment.changes_outputs:
        settings["outElementType"] = None
    mean, scale = (deployment.own.session.get(key) for key in ("input_mean", "input_scale"))
    if isinstance(mean, list) and isinstance(scale, list):
        settings.update(inDataNorm=1, inMean=_words(mean), inScale=_words(scale))
    return settings


def _options(deployment: Deployment) -> Settings:
    target, options = deployment.request.target, deployment.request.options
    settings: Settings = {
        "enableHighResOptimization": int(target.high_res),
        "addDataConvertToNet": target.data_convert or None,
        "outputFeature16bitNamesList": _names(options.features_16bit or ()),
        "params16bitNamesList": _names(options.weights_16bit or ()),
        "foldPreBnConv2D": 0 if options.fold_input_batchnorm is False else None,
        "inferenceMode": None,
        "numCores": None,
    }
    if target.cores > 1:
        settings.update(inferenceMode=2 if target.splits_layers else 1, numCores=target.cores)
    if not deployment.keeps_own_widths:
        settings = {"numParamBits": target.bits, "numFeatureBits": target.bits, **settings}
    return settings


def _names(names: Iterable[str]) -> str | None:
    text = ",".join(names)
    return f'"{text}"' if text else None


def _words(values: Iterable[object]) -> str:
    return " ".join(map(str, values))


def _as_typed(value: str) -> str:
    """Put quotes back around a path, and leave numbers bare."""
    return value if set(value) <= set("0123456789+-.eE, \t") else f'"{value}"'
