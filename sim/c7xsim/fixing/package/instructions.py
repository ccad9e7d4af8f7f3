"""What a colleague must do to compile the package. The README, the terminal and the page all show these words."""

from collections.abc import Iterator

from c7xsim.base.errors import Option
from c7xsim.base.units import listed
from c7xsim.compiler.precision_scales import FROM_TFLITE
from c7xsim.findings.finding import is_fault
from c7xsim.fixing.package.deployment import Deployment
from c7xsim.fixing.package.folder import PackageFolder
from c7xsim.fixing.package.import_config import TOOL_KEYS
from c7xsim.fixing.package.model_yaml import runner_command
from c7xsim.fixing.package.runtime_options import HEADS_KEY, SCALE_TYPE, is_quantised, runtime_options
from c7xsim.quantisation.scheme import scheme_of
from c7xsim.readers.frames import notes_on_mean
from c7xsim.results.fix import (
    CAFFE_WEIGHTS_FILE,
    CONFIG_FILE,
    FRAMES_FOLDER,
    IMPORT_FILE,
    MODEL_FILE,
    SCRIPT_FILE,
    SCRIPT_OPTIONS_FILE,
)
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

_SAME_TIME = 0.005  # as a share of the time


def commands_of(deployment: Deployment) -> tuple[str, ...]:
    """Return the commands that compile the package, each of which is enough by itself."""
    if _is_imported(deployment):
        return (f'"$TIDL_TOOLS_PATH/tidl_model_import.out" {IMPORT_FILE}',)
    commands = []
    if deployment.calibration.suits_ti_loaders or not _is_onnx(deployment):
        commands.append(runner_command(deployment))
    if _is_onnx(deployment):
        commands.append(f"python3 {SCRIPT_FILE}")
    return tuple(commands)


def to_fill_in(deployment: Deployment) -> tuple[str, ...]:
    """Return a sentence or two for each thing that the package still lacks."""
    lacking = _lacking_for_import(deployment) if _is_imported(deployment) else _lacking_for_runtimes(deployment)
    return tuple(lacking)


def warnings_on(deployment: Deployment, folder: PackageFolder) -> Iterator[str]:
    """Yield the ways in which a deployment could differ from what was timed."""
    calibration, model = deployment.calibration, deployment.request.network.model
    yield from notes_on_mean(deployment.request.options)
    if _is_imported(deployment):
        return
    if model.format == "tflite" and is_quantised(model) and runtime_options(deployment)[SCALE_TYPE] != FROM_TFLITE:
        yield "TIDL will not keep this model's own scales, which takes scale type 3 and a chip that has it."
    if not _is_onnx(deployment):
        return
    if not calibration.suits_ti_loaders:
        yield f"Do not give {CONFIG_FILE} to TI's runner: it calibrates on pictures or on noise, and not on arrays."
    yield from _on_the_model_alone(deployment, folder)
    yield from _on_the_script(deployment, folder)
    yield (
        "In the application, turn ONNX Runtime's graph optimisation off (ORT_DISABLE_ALL), as it is while compiling. "
        "A transformer must have it off."
    )


def _is_imported(deployment: Deployment) -> bool:
    return deployment.request.target.flow == "tidlrt"


def _is_onnx(deployment: Deployment) -> bool:
    return deployment.request.network.model.format == "onnx"


def _lacking_for_runtimes(deployment: Deployment) -> Iterator[str]:
    calibration, request = deployment.calibration, deployment.request
    images = Option("images", "DIR")
    if not _is_onnx(deployment) and not calibration.suits_ti_loaders:
        yield (
            f"A `dataloader` in {CONFIG_FILE} that reads this network's inputs. The one there reads only pictures, "
            "and with none the runner calibrates on noise."
        )
    elif not calibration.frames:
        frames = scheme_of(request.target).calibration_frames
        kind = "pictures" if calibration.takes_pictures else "inputs, as .npy files,"
        by_input = " with a subfolder for each input" if len(request.network.model.inputs) > 1 else ""
        yield (
            f"Frames to calibrate on. Put {frames} or more real {kind} in a folder `{FRAMES_FOLDER}` in the package"
            f"{by_input}, or run fix with `{images}`. Calibrated on noise, the network would give wrong results."
        )
    if calibration.unread_inputs and _is_onnx(deployment):
        yield (
            f"Frames for {listed(calibration.unread_inputs)}, which the model takes and never reads, so zeros will do. "
            f"{SCRIPT_FILE} looks for each input's frames in a subfolder of its name."
        )
    if calibration.lacks_normalisation:
        in_script = f", and `mean` and `scale` in {SCRIPT_OPTIONS_FILE}" if _is_onnx(deployment) else ""
        yield _normalisation(f"`input_mean` and `input_scale` in {CONFIG_FILE}{in_script}")
    if deployment.chip is None:
        yield f"The chip, which the device file does not name. Fill in target_device in {CONFIG_FILE}, and CHIP below."


def _lacking_for_import(deployment: Deployment) -> Iterator[str]:
    calibration, own = deployment.calibration, deployment.own
    if not calibration.pictures and not own.file("inData"):
        by_fix = f", or run fix with `{Option('images', 'DIR')}`" if calibration.suits_ti_loaders else ""
        yield (
            f"Frames to calibrate on. Set `inData` and `inFileFormat` in {IMPORT_FILE} to real inputs{by_fix}. "
            "Calibrated on noise, the network would give wrong results."
        )
    if calibration.lacks_normalisation and not own.settings:
        yield _normalisation(f"`inDataNorm = 1`, `inMean` and `inScale` in {IMPORT_FILE}")
    if deployment.request.network.model.format == "caffe" and CAFFE_WEIGHTS_FILE not in deployment.copies.values():
        yield f"The weights. Set `inputParamsFile` in {IMPORT_FILE} to the network's .caffemodel."
    tools = [f"`{key}`" for key in TOOL_KEYS if not own.setting(key)]
    if tools:
        yield f"The paths of TI's tools. Set {listed(tools)} in {IMPORT_FILE}."


def _normalisation(keys: str) -> str:
    return (
        f"The mean and the scale that the network was trained with, for pixels of 0 to 255. Set {keys}, "
        f"or run fix with `{Option('mean')}` and `{Option('scale')}`."
    )


def _on_the_model_alone(deployment: Deployment, folder: PackageFolder) -> Iterator[str]:
    """Say what is lost if someone compiles the model and leaves its options behind."""
    after = folder.result
    alone = _simulated(deployment, folder, None, after.inputs[0].element_type if len(after.inputs) == 1 else None)
    is_faster = alone.latency_ms and after.latency_ms and alone.latency_ms.invoke < after.latency_ms.invoke
    outcome = _difference(alone, after)
    if is_faster and alone.verdict == "runs":  # the options are there for the signal, and not for the time
        outcome = ""
    lost = f": by itself it {outcome}" if outcome else ", which hold its precision and its kind of scales"
    yield f"Do not compile {MODEL_FILE} without the options in {CONFIG_FILE} or {SCRIPT_OPTIONS_FILE}{lost}."


def _on_the_script(deployment: Deployment, folder: PackageFolder) -> Iterator[str]:
    """Say how compile.py's result differs, since the runner changes a model before it compiles it."""
    options = runtime_options(deployment)
    if deployment.heads:
        options[HEADS_KEY] = str(folder.path / options[HEADS_KEY])
    inputs = deployment.request.network.model.inputs
    own_types = {entry.dtype for entry in inputs}
    own_type = own_types.pop() if len(own_types) == 1 else None
    outcome = _difference(_simulated(deployment, folder, options, own_type), folder.result)
    if outcome:
        takes = f", with {own_type} input" if own_type else ""
        yield (
            f"{SCRIPT_FILE} compiles {MODEL_FILE} as it is{takes}, so there it {outcome}. "
            f"The figures are for the model as TI's runner changes it, by {CONFIG_FILE}."
        )


def _simulated(
    deployment: Deployment, folder: PackageFolder, options: dict[str, object] | None, input_type: str | None
) -> Result:
    """Simulate model.onnx on the package's device, with these runtime options or with none."""
    given = deployment.request.options
    on_target = Options(
        device=given.device,
        sdk=deployment.request.target.sdk,
        batch=given.batch,
        input_type=input_type,
        overrides=given.overrides,
        exact=given.exact,
    )
    return folder.judged(MODEL_FILE, on_target, options)


def _difference(other: Result, after: Result) -> str:
    """Return how another deployment is worse, as the end of a sentence, or nothing if it is the same."""
    if other.verdict != after.verdict and other.verdict in ("at_risk", "fails"):
        state = "fails" if other.verdict == "fails" else "is at risk"
        return f"{state} ({next(finding.id for finding in other.findings if is_fault(finding))})"
    if (
        other.latency_ms
        and after.latency_ms
        and abs(other.latency_ms.invoke / after.latency_ms.invoke - 1) > _SAME_TIME
    ):
        return f"takes {other.latency_ms.invoke:.3g} ms a call, and not {after.latency_ms.invoke:.3g}"
    return ""
