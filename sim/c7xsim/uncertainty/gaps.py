"""What no constant's error covers: sizes and modes that were never measured, TI's own plan, and the image."""

from collections.abc import Iterator
from math import log1p, log2

from c7xsim.base.units import bytes_text
from c7xsim.compiler.target import Target
from c7xsim.cost.detection import image_range_cycles
from c7xsim.planner.plan import Plan
from c7xsim.results.simulation import Unknown
from c7xsim.targets.figure import MEASURED
from c7xsim.targets.schema import Device
from c7xsim.targets.uncertainty import Mode
from c7xsim.uncertainty.coverage import coverage_of, output_bytes
from c7xsim.uncertainty.sensitivity import CallSlopes

# These widths are assumed. Each is a logarithm, from the simulated time to either end of the range.
_MODES: dict[Mode, tuple[str, float]] = {
    "transformer": ("A transformer", 0.4),
    "cores_by_layer": ("Running on several cores", 0.3),
    "cores_by_frame": ("Running on several cores", 0.1),
    "batch": ("Running several frames on one core", 0.2),
    "high_res": ("High-resolution optimisation (super-tiling)", 0.2),
}
_WIDTH_OF_A_DOUBLING = 0.08  # of a layer's output, beyond the largest that was measured
_WIDTH_OF_A_NEW_STRUCTURE = 0.15
_WIDTH_OF_ANOTHER_RELEASE = 0.12  # about the unexplained spread of published timings, which mix releases
_STRUCTURAL = ("mma.panel", "core.vector_bits", "l2.size_kib")
LARGER_TENSOR = "size"  # the id of that unknown


def unmeasured_cases(plan: Plan, target: Target, times: CallSlopes) -> Iterator[Unknown]:
    """Yield each way in which the call is unlike all that were measured on the device."""
    measured = target.device.uncertainty.measured
    for mode in sorted(coverage_of(plan, target).modes - measured.modes):
        what, width = _MODES[mode]
        if mode == "high_res":  # it changes only the layers in its chains
            width *= _share(times, [step for chain in plan.chains for step in chain.steps])
        yield Unknown(mode, what, -width, width, probe_settles=True)

    width = _WIDTH_OF_A_DOUBLING * _doublings(plan, times, measured.largest_tensor_bytes)
    if width:
        what = f"A tensor larger than {bytes_text(measured.largest_tensor_bytes)}"
        yield Unknown(LARGER_TENSOR, what, -width, width, probe_settles=True)

    releases = target.device.uncertainty.releases
    if releases and target.sdk.series not in releases:
        width = _WIDTH_OF_ANOTHER_RELEASE
        what = f"Release {target.sdk} (your board was timed on {', '.join(map(str, sorted(releases)))})"
        yield Unknown("release", what, -width, width, probe_settles=True)

    changed = _changed_structure(target)
    if changed:
        width = _WIDTH_OF_A_NEW_STRUCTURE
        yield Unknown("structure", f"A device with a changed {' and '.join(changed)}", -width, width)


def beyond_the_model(plan: Plan, device: Device, times: CallSlopes) -> Iterator[Unknown]:
    """Yield what can change the time even on a board whose every constant is known."""
    call_cycles = times.invoke.ms / device.to_ms(1)
    if plan.first_fit_extra_cycles:
        what = "TI's compiler may fill the crowded L3 less well"
        yield Unknown("plan", what, 0, log1p(plan.first_fit_extra_cycles / call_cycles))

    fewer = more = 0.0
    for step in plan.steps:
        layer = step.layer
        if layer.scoring and not layer.on_arm:
            frames = plan.program.values[layer.inputs[0]].dims.frames
            fewer_cycles, more_cycles = image_range_cycles(layer.scoring, device)
            fewer += frames * fewer_cycles / call_cycles
            more += frames * more_cycles / call_cycles
    if more:
        yield Unknown("image", "How many boxes pass the detection threshold", log1p(-fewer), log1p(more))


def is_calibrated(device: Device) -> bool:
    """Tell whether any of the device's figures was measured on the user's board."""
    return any(figure.status == MEASURED for figure in device.figures.values())


def _share(times: CallSlopes, steps: list[int]) -> float:
    return sum(times.steps[step].ms for step in steps) / times.invoke.ms


def _doublings(plan: Plan, times: CallSlopes, measured_bytes: int) -> float:
    """Return how often the largest measured tensor doubles to a layer's output, as a mean over the call's time."""
    doublings = 0.0
    for index, size_bytes in enumerate(output_bytes(plan)):
        if 0 < measured_bytes < size_bytes:
            doublings += log2(size_bytes / measured_bytes) * _share(times, [index])
    return doublings


def _changed_structure(target: Target) -> list[str]:
    """Return the user's changes to how the core is built, but for those that a calibrated file was measured with."""
    device = target.device
    if is_calibrated(device):
        return [key for key, _ in target.options.overrides or () if key in _STRUCTURAL]
    return [key for key in _STRUCTURAL if device.figures[key].status == "given"]
