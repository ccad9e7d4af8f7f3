"""The planner: order, shares, padding, live ranges, then for each layer its addresses and blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from c7xsim.base.units import KIB
from c7xsim.compiler.program import Layer, Program, dims_of
from c7xsim.compiler.target import Target
from c7xsim.planner import core_split
from c7xsim.planner.layout import carried_padding, layout_of, needed_padding
from c7xsim.planner.order import buffer_homes, execution_order, live_ranges
from c7xsim.planner.placement import Placer
from c7xsim.planner.plan import Chain, Layout, Part, Plan, Schedule, Step
from c7xsim.planner.priority import yielding_tensors
from c7xsim.planner.supertiles import slice_rows
from c7xsim.planner.tile_planes import tile_planes
from c7xsim.planner.tile_products import tile_products
from c7xsim.planner.verifier import verify
from c7xsim.planner.weights import streams_weights
from c7xsim.planner.work import Operand, Work
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device


def make_plan(program: Program, target: Target, chains: Sequence[Chain] = ()) -> Plan:
    device = target.device
    layers = execution_order(program)
    parts = _parts(layers, program, target, chains)
    needs = needed_padding(layers, device, target.rules)
    layouts = _layouts(layers, parts, program, carried_padding(layers, program, needs), chains, device)
    homes = buffer_homes(layers, program)
    ranges = live_ranges(layers, homes, chains)
    yielding = yielding_tensors(layers, program, layouts, ranges, target)
    placer = Placer(program, layouts, ranges, device.l3.usable_bytes)

    chain_outputs = {first: layers[last].outputs[0] for first, last, _ in chains}
    written: dict[str, Part] = {}
    steps = []
    for index, (layer, part) in enumerate(zip(layers, parts, strict=True)):
        placer.advance(index)
        if index in chain_outputs:
            placer.place(chain_outputs[index], in_ddr=chain_outputs[index] in yielding)
        for name in layer.inputs + layer.outputs:
            writer = layer if name in layer.outputs and not streams_weights(layer, device) else None
            placer.place(homes[name], writer, name in yielding)
        in_l3 = {name: placer.buffers[homes[name]].memory == "l3" for name in layer.inputs + layer.outputs}
        schedule = Schedule()
        if layer.kernel is not kernels.ARM and homes[layer.outputs[0]] == layer.outputs[0]:
            work = _work(layer, part, program, layouts, in_l3, device.l2.size_kib * KIB, placer.free_l3_bytes())
            schedule = (
                tile_products(work, device, target.rules) if layer.kernel.walk == "products" else tile_planes(work)
            )
            placer.reserve_work(index, schedule.l3_work_bytes)
        if target.splits_layers:
            local = (name for name in dict.fromkeys(layer.inputs) if in_l3[name])
            trades = (core_split.exchange(layer, part, name, written[name], program, target.cores) for name in local)
            schedule = replace(schedule, prologue=(*(move for moves in trades for move in moves), *schedule.prologue))
        written.update(dict.fromkeys(layer.outputs, part))
        steps.append(Step(layer, part, schedule, layer.outputs[0] in needs, target.splits_layers))
    plan = Plan(program, tuple(steps), layouts, placer.finish(), homes, tuple(chains), target.replicas)
    verify(plan, device)
    return plan


def _parts(layers: Sequence[Layer], program: Program, target: Target, chains: Sequence[Chain]) -> list[Part]:
    if target.splits_layers:
        return [core_split.split(layer, program, target.cores) for layer in layers]
    parts = [core_split.whole(layer) for layer in layers]
    for first, last, slices in chains:
        for index, rows in enumerate(slice_rows(layers[first : last + 1], program, slices), first):
            parts[index] = parts[index]._replace(rows=rows, slices=slices)
    return parts


def _layouts(
    layers: Sequence[Layer],
    parts: Sequence[Part],
    program: Program,
    pads: Mapping[str, int],
    chains: Sequence[Chain],
    device: Device,
) -> dict[str, Layout]:
    held = core_split.held_dims(layers, parts, program)
    for _, last, _ in chains:  # a chain's slices add up to its whole output
        held[layers[last].outputs[0]] = program.values[layers[last].outputs[0]].dims
    return {name: layout_of(program.values[name], dims, pads.get(name, 0), device) for name, dims in held.items()}


def _work(
    layer: Layer,
    part: Part,
    program: Program,
    layouts: Mapping[str, Layout],
    in_l3: Mapping[str, bool],
    l2_bytes: int,
    room_bytes: int,
) -> Work:
    full, result = dims_of(layer.shape), program.values[layer.outputs[0]]
    operands = []
    for name in layer.inputs:
        value = program.values[name]
        dims = core_split.needed_dims(layer, part, value.dims)
        operands.append(Operand(dims, value.bits // 8, layouts[name].line_pitch, in_l3[name]))
    padded_bytes = result.bytes * layouts[layer.outputs[0]].line_pitch // result.dims.width
    return Work(
        layer=layer,
        dims=full._replace(channels=part.channels, height=part.rows),
        inputs=tuple(operands),
        output_bytes=max(1, padded_bytes * part.channels * part.rows // (full.channels * full.height)),
        output_in_l3=in_l3[layer.outputs[0]],
        weight_bytes=layer.weight_bytes * part.channels // full.channels,
        l2_bytes=l2_bytes,
        l3_room_bytes=room_bytes,
    )
