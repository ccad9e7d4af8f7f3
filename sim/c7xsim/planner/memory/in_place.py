"""Which inputs a layer may write its output over. A block is in L2 before its result is stored, so a write may trail
its read."""

from collections.abc import Mapping, Sequence
from math import prod

from msgspec import Struct

from c7xsim.base.units import KIB
from c7xsim.compiler.program import Layer, Program
from c7xsim.cost.transfers import bank_pitch
from c7xsim.planner.plan import Layout, Life
from c7xsim.targets.schema import Device


class InPlace(Struct, frozen=True):
    """The inputs that a layer is the last to read, and that its output may overlap."""

    inputs: tuple[str, ...]
    # 0: the output starts no higher than they do. Otherwise all channels advance together, so the two may be any
    # whole number of channels apart.
    channel_pitch_bytes: int = 0


def in_place_outputs(
    layers: Sequence[Layer],
    program: Program,
    layouts: Mapping[str, Layout],
    buffer_names: Mapping[str, str],
    lives: Mapping[str, Life],
    device: Device,
) -> dict[str, InPlace]:
    """Return, for each output that may overlap an input, which inputs it may overlap and how."""
    overlaps = {}
    for step, layer in enumerate(layers):
        output = layer.outputs[0]
        by_rows = layer.overwrites_by_rows
        if not (by_rows or layer.overwrites_by_planes) or lives[output].first_step != step:
            continue

        read = [buffer_names[name] for name in layer.inputs]
        inputs = []
        for name in layer.inputs[:1] if layer.kind.joins_inputs else layer.inputs:
            dies = name in lives and lives[name].last_step == step and read.count(name) == 1
            if dies and _layouts_allow(layer, program, layouts, name) and _halo_fits(layer, program, layouts, device):
                inputs.append(name)
        if inputs:
            overlaps[output] = InPlace(tuple(inputs), layouts[output].channel_pitch_bytes if by_rows else 0)
    return overlaps


def _layouts_allow(layer: Layer, program: Program, layouts: Mapping[str, Layout], name: str) -> bool:
    old, new = layouts[name], layouts[layer.outputs[0]]
    source, result = program.values[name], program.values[layer.outputs[0]]
    if layer.overwrites_by_rows:
        same_places = (old.pad_rows, old.line_pitch, source.bits) == (new.pad_rows, new.line_pitch, result.bits)
        return same_places and old.channel_pitch_bytes == new.channel_pitch_bytes and result.dims.frames == 1
    if new.channel_pitch_bytes > old.channel_pitch_bytes:
        return False
    if layer.kind.joins_inputs:  # the first input's planes are the output's first
        return result.dims.frames == 1
    return old.planes == new.planes


def _halo_fits(layer: Layer, program: Program, layouts: Mapping[str, Layout], device: Device) -> bool:
    """Input that is written over cannot be fetched again, so half of L2 must do for what blocks share."""
    window, source = layer.window, program.values[layer.inputs[0]]
    line_pitch = layouts[layer.inputs[0]].line_pitch
    element_bytes = max(source.bits, layer.bits) // 8
    if layer.overwrites_by_rows:
        halo_elements = (window.reach[0] - 1) * line_pitch + window.reach[1] + 1
        channel_bytes = bank_pitch(halo_elements * element_bytes) + 2 * prod(window.kernel) * element_bytes
        kept_bytes = source.dims.channels * channel_bytes
    elif max(window.reach) > 1:
        kept_bytes = 2 * (window.reach[0] + window.strides[0]) * line_pitch * source.dims.frames * element_bytes
    else:
        return True
    return kept_bytes <= device.l2.size_kib * KIB / 2
