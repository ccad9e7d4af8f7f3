"""Padding and pitch, as TI's compiled plans show them."""

from collections.abc import Sequence

from c7xsim.compiler.program import Dims, Layer, Program, Value
from c7xsim.cost.transfers import bank_pitch
from c7xsim.graph.topology import depth_first
from c7xsim.planner.plan import Layout
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Device
from c7xsim.targets.timing import PADS_ON_THE_FLY

_GUARD_BYTES = 128


def needed_padding(layers: Sequence[Layer], device: Device, release: Release) -> dict[str, int]:
    """Return the zeros that each tensor's readers need around it. On later releases newer cores pad on the fly."""
    needs: dict[str, int] = {}
    if PADS_ON_THE_FLY.on(release) and not device.mma.pads_in_memory:
        return needs
    for layer in layers:
        need = layer.kind.border or max(layer.window.pads)
        if need:
            needs[layer.inputs[0]] = max(need, needs.get(layer.inputs[0], 0))
    return needs


def carried_padding(layers: Sequence[Layer], program: Program, needs: dict[str, int]) -> dict[str, int]:
    """Return each tensor's padding. It spreads both ways across a kernel that treats a plane as one flat run."""
    linked: dict[str, list[str]] = {}
    for layer in layers:
        if layer.keeps_pitch:
            result = layer.outputs[0]
            plane = program.values[result].dims[2:]
            for name in layer.inputs:
                if program.values[name].dims[2:] == plane:
                    linked.setdefault(name, []).append(result)
                    linked.setdefault(result, []).append(name)
    pads: dict[str, int] = {}
    for start in sorted(needs, key=lambda name: -needs[name]):
        if start not in pads:
            for name in depth_first([start], lambda name: linked.get(name, ())):
                pads[name] = needs[start]
    return pads


def layout_of(value: Value, dims: Dims, pad: int, device: Device) -> Layout:
    """Return the layout of a buffer that holds `dims` of the value."""
    columns = pad if device.mma.pads_in_memory else 0
    line_pitch = dims.width + columns
    pitch_bytes = (line_pitch * (dims.height + 2 * pad) + columns) * value.bits // 8
    if not value.shared:
        pitch_bytes = bank_pitch(pitch_bytes)
    return Layout(pad, columns, line_pitch, pitch_bytes, dims.planes, dims.planes * pitch_bytes + _GUARD_BYTES)
