"""config.yaml: the model YAML that TI's runner compiles."""

from pathlib import Path
from typing import Any

import yaml

from c7xsim.fixing.package.calibration import PICTURE_LOADER
from c7xsim.fixing.package.deployment import Deployment
from c7xsim.fixing.package.runtime_options import SCALE_TYPE, runtime_options
from c7xsim.readers.paths import WRITTEN_BY_FIX
from c7xsim.results.fix import CONFIG_FILE, FRAMES_FOLDER, IMPORT_FILE, README_FILE

# These describe an earlier compilation, or are said another way below.
_STALE_SESSION_KEYS = (
    "model_file",
    "model_folder",
    "artifacts_folder",
    "run_dir",
    "tensor_bits",
    "tidl_offload",
    "ext_options",
)


def model_yaml(deployment: Deployment) -> str:
    """Return the text of config.yaml, which keeps any other keys of the user's own YAML."""
    own = deployment.own
    document = dict(own.document) if "session" in own.document else {}
    if deployment.heads:
        document.setdefault("task_type", "detection")
    if deployment.changes_outputs:
        document.pop("postprocess", None)
    document["dataloader"] = _dataloader(deployment, document.get("dataloader"))
    document["preprocess"] = _preprocess(deployment, document.get("preprocess"))
    document["session"] = _session(deployment)
    settings = deployment.simulation_settings()
    if deployment.request.target.flow == "tidlrt":
        settings["import_config"] = IMPORT_FILE
    info = document.get("model_info")
    document["model_info"] = {**(info if isinstance(info, dict) else {}), "c7xsim": settings}
    header = (
        f"{WRITTEN_BY_FIX}. TI's compiler has not checked it. {README_FILE} says what it still lacks.\n"
        f"# Compile with: {runner_command(deployment)}\n"
    )
    return header + yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=float("inf"))


def runner_command(deployment: Deployment) -> str:
    """Return the runner's command. It names the chip, since the runner picks its tools before it reads the YAML."""
    return f"tidlrunner-cli compile --config_path {CONFIG_FILE} --target_device {deployment.chip or 'CHIP'}"


def _dataloader(deployment: Deployment, own: object) -> object:
    """Return a loader even where there are no pictures yet, since without one the runner calibrates on noise."""
    if isinstance(own, dict) and own.get("name") != PICTURE_LOADER and not deployment.calibration.pictures:
        return own
    return {"name": PICTURE_LOADER, "path": FRAMES_FOLDER}


def _preprocess(deployment: Deployment, own: object) -> dict[str, Any]:
    request = deployment.request
    preprocess = dict(own) if isinstance(own, dict) else {}
    if request.size is None:
        return preprocess
    preprocess = {"name": "image_preprocess", **preprocess}
    for key in ("resize", "crop"):
        if request.options.size or request.options.shape or key not in preprocess:
            preprocess[key] = list(request.size)
    preprocess.setdefault("data_layout", "NHWC" if request.network.images[0].channels_last else "NCHW")
    if request.options.reverse_channels:
        preprocess["reverse_channels"] = True
    return preprocess


def _session(deployment: Deployment) -> dict[str, Any]:
    request, calibration = deployment.request, deployment.calibration
    model, options = request.network.model, request.options
    session: dict[str, Any] = {
        "session_name": "tflitert" if model.format == "tflite" else "onnxrt",
        "model_id": Path(request.network.source.name).stem,
        "input_optimization": _is_fed_pixels(deployment),
        "input_mean": None,
        "input_scale": None,
        "input_details": None,
        "output_details": None,
        "num_inputs": len(model.inputs) + len(calibration.unread_inputs),
    }
    session.update({key: value for key, value in deployment.own.session.items() if key not in _STALE_SESSION_KEYS})
    if options.input_type:
        session["input_optimization"] = _is_fed_pixels(deployment)
    if calibration.mean and calibration.scale:
        session.update(input_mean=list(calibration.mean), input_scale=list(calibration.scale))
    if options.size or options.shape or request.network.source.network_given or deployment.changes_outputs:
        session.update(input_details=None, output_details=None)
    session["model_path"] = deployment.model_file
    session.pop("target_device", None)
    if deployment.chip:
        session["target_device"] = deployment.chip
    if model.format == "onnx":  # unsaid, TI's runner would rewrite the model that was timed
        session["model_surgery"] = _surgery(options.model_surgery or False)
    session["runtime_options"] = runtime_options(deployment)
    session["ext_options"] = {SCALE_TYPE: session["runtime_options"][SCALE_TYPE]}  # else the runner passes 4
    return session


def _is_fed_pixels(deployment: Deployment) -> bool:
    """Tell whether the figures are for uint8 pictures, which the runner gives a float model by `input_optimization`."""
    request = deployment.request
    if deployment.input_type:
        return deployment.input_type != request.network.model.inputs[0].dtype
    return any(request.shapes[entry.name][entry.axes[0]] == 3 for entry in request.network.images)


def _surgery(rules: bool | tuple[str, ...]) -> bool | dict[str, bool]:
    if isinstance(rules, bool):
        return rules
    return {rule.removeprefix("-"): not rule.startswith("-") for rule in rules}
