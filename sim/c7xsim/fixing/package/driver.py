"""Make the files that `fix` writes."""

import dataclasses
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path

from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base import limits
from c7xsim.base.files import is_file, read_bytes, read_yaml
from c7xsim.fixing.fixed_model import FixedModel
from c7xsim.fixing.heads.postprocessing import append_detection
from c7xsim.fixing.package.deployment import CalibrationData, Deployment, OwnConfig
from c7xsim.fixing.package.folder import Package
from c7xsim.fixing.package.import_config import import_config
from c7xsim.fixing.package.model_yaml import model_yaml
from c7xsim.fixing.package.runtime_options import runtime_options
from c7xsim.fixing.start import Start
from c7xsim.graph.tails import box_decoding, outputs_before
from c7xsim.graph.topology import needed_nodes, tensor_named, written_by
from c7xsim.readers.heads import parse_heads
from c7xsim.request import Request
from c7xsim.results import fix as files
from c7xsim.scripts import compile_json, script_text

_COPY_NAMES = {"inputParamsFile": files.CAFFE_WEIGHTS_FILE, "perfSimConfig": files.DEVICE_CONFIG_FILE}


def deployment_of(
    asked: Request,
    fixed: FixedModel,
    own: OwnConfig,
    calibration: CalibrationData,
    given_runtime_options: Mapping[str, object],
) -> Deployment:
    """Gather what the configs must say. `asked` is the request as the user made it."""
    start, best = fixed.start, fixed.candidate
    source, whole = asked.network.source, start.whole
    request = replace(best.request, options=dataclasses.replace(best.request.options, exact=asked.options.exact))
    imported_outputs = _imported_outputs(start, request)
    return Deployment(
        request=request,
        own=own,
        calibration=calibration,
        runtime_options=given_runtime_options,
        model_file=files.MODEL_FILES[whole.format],
        copies={key: _COPY_NAMES[key] for key in _own_files(asked, own)},
        device_file=_device_file_to_copy(request),
        heads=parse_heads(start.heads_text, files.HEADS_FILE) if start.heads_text else None,
        deny=_deny_list(start, request),
        imported_inputs=tuple(entry.name for entry in whole.inputs) if request.options.input_names else (),
        imported_outputs=imported_outputs,
        not_imported=_past(imported_outputs, request) if start.decoding else frozenset(),
        changes_outputs=any(change.alters_outputs for change in best.changes),
        keeps_own_widths=bool(own.settings) and source.options.bits == request.target.bits,
    )


def package_of(asked: Request, fixed: FixedModel, deployment: Deployment) -> Package:
    """Return the files that TI's tools take, by name. An ONNX model is written anew, and any other is copied."""
    start = fixed.start
    package: Package = {
        deployment.model_file: _model_bytes(fixed),
        files.CONFIG_FILE: model_yaml(deployment),
        files.IMPORT_FILE: import_config(deployment),
    }
    if start.heads_text:
        package[files.HEADS_FILE] = start.heads_text
    if start.whole.format == "onnx":
        package[files.SCRIPT_FILE] = script_text(files.SCRIPT_FILE)
        package[files.SCRIPT_OPTIONS_FILE] = _script_options(deployment)
    if deployment.calibration.pictures:
        package[files.PICTURE_LIST_FILE] = "".join(f"{name}\n" for name in deployment.calibration.pictures)
    if deployment.device_file:
        package[files.DEVICE_FILE] = read_bytes(deployment.device_file, limits.YAML_FILE_BYTES)
    for key, path in _own_files(asked, deployment.own).items():
        package[_COPY_NAMES[key]] = read_bytes(path, limits.MODEL_FILE_BYTES)
    for name, path in deployment.calibration.frames.items():
        package[name] = read_bytes(path, limits.MODEL_FILE_BYTES)
    return package


def _model_bytes(fixed: FixedModel) -> bytes:
    start = fixed.start
    if start.whole.format != "onnx":
        return read_bytes(Path(start.whole.origin), limits.MODEL_FILE_BYTES)
    proto = fixed.proto
    if start.detector:
        proto = deepcopy(proto)
        append_detection(proto, start.detector)
    return bytes(proto.SerializeToString())


def _script_options(deployment: Deployment) -> str:
    calibration, request = deployment.calibration, deployment.request
    model = {
        "name": "model",
        "model": deployment.model_file,
        "artifacts": "artifacts",
        "options": runtime_options(deployment),
        "calibration": {
            "images": files.FRAMES_FOLDER,
            "mean": calibration.mean,
            "scale": calibration.scale,
            "reverse_channels": bool(request.options.reverse_channels),
        },
    }
    return compile_json(request.target.device.chip, request.target.sdk.with_patch, [model])


def _own_files(asked: Request, own: OwnConfig) -> dict[str, Path]:
    """Return the files besides the model that the user's import config names, by their keys."""
    found = {"inputParamsFile": own.file("inputParamsFile") if asked.network.model.format == "caffe" else None}
    if asked.options.device == str(own.file("perfSimConfig")):  # otherwise another device was chosen
        found["perfSimConfig"] = own.file("perfSimConfig")
    return {key: path for key, path in found.items() if path}


def _device_file_to_copy(request: Request) -> Path | None:
    """Return the user's device YAML, if a copy of it would mean the same in another folder."""
    path = Path(request.options.device or "")
    if path.suffix not in (".yaml", ".yml") or not is_file(path):
        return None
    document = read_yaml(path)
    extends_a_file = "extends" in document and is_file(path.parent / str(document["extends"]))
    return path if "name" in document and not extends_a_file else None


def _imported_outputs(start: Start, request: Request) -> tuple[str, ...]:
    """Return where the import ends. TIDL-RT has no deny list, so a box decoding is cut off."""
    if start.decoding is None:
        tensors = tensor_named(start.whole)  # a node's name may not outlast a rewrite, but its output's does
        return tuple(tensors.get(name, name) for name in request.options.output_names or ())
    graph = pipeline.resize(request)
    decoding = box_decoding(graph)
    return outputs_before(graph, decoding) if decoding else graph.outputs


def _past(outputs: tuple[str, ...], request: Request) -> frozenset[str]:
    """Return the names of the tensors and nodes that these outputs do not need."""
    model = request.network.model
    needed = set(written_by(needed_nodes(model.nodes, outputs)))
    listed = (*(request.options.features_16bit or ()), *(request.options.weights_16bit or ()))
    tensors = tensor_named(model)
    return frozenset(name for name in listed if tensors.get(name) not in needed)


def _deny_list(start: Start, request: Request) -> tuple[str, ...]:
    deny = request.options.deny or ()
    if request.target.flow == "tidlrt" and start.decoding:  # the search saw the network without it
        deny += tuple(name for node in start.decoding.nodes for name in node.sources)
    return deny
