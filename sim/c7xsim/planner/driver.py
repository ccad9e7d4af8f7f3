"""The planner: it fixes order, parts, padding and live ranges, then chooses addresses and blocks together by cost."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from c7xsim.compiler.program import Layer, Program
from c7xsim.compiler.target import Target
from c7xsim.cost.schedule import Schedule, pays_for_channels
from c7xsim.cost.transfers import Move
from c7xsim.planner.layout import carried_padding, layout_of, needed_padding
from c7xsim.planner.memory.allocator import Allocation, Allocator
from c7xsim.planner.memory.ddr_packing import packed
from c7xsim.planner.memory.in_place import in_place_outputs
from c7xsim.planner.memory.placement import Costs, cheapest_allocation, priorities
from c7xsim.planner.order import buffer_lives, execution_order, shared_buffer_names
from c7xsim.planner.parts import exchange, held_dims, slice_rows, split, whole
from c7xsim.planner.plan import Buffer, Chain, Layout, Part, Plan, Step
from c7xsim.planner.step_costs import StepCosts
from c7xsim.planner.verifier import verify


def make_plan(program: Program, target: Target, chains: Sequence[Chain] = ()) -> Plan:
    """Return the cheapest plan that has these super-tiled chains, once it has been verified."""
    plan = _Planner(program, target, chains).plan()
    verify(plan, target.device)
    return plan


class _Planner:
    def __init__(self, program: Program, target: Target, chains: Sequence[Chain]) -> None:
        self._program = program
        self._target = target
        self._chains = tuple(chains)
        self._layers = execution_order(program)
        self._parts = _parts(self._layers, program, target, chains)
        self._padding = needed_padding(self._layers, target.device, target.rules)
        self._layouts = self._lay_out()
        self._buffer_names = shared_buffer_names(self._layers, program)
        self._lives = buffer_lives(self._layers, self._buffer_names, chains)
        self._costs = StepCosts(self._layers, self._parts, program, self._layouts, self._buffer_names, target)

    def plan(self) -> Plan:
        program = self._program
        sizes = {}
        for name in self._lives:
            if not program.values[name].shared:
                sizes[name] = self._layouts[name].size_bytes
        allocation, first_fit_extra_cycles = self._allocate(sizes)

        steps = self._steps(allocation)
        buffers = self._tensor_buffers(allocation, sizes)
        for index, step in enumerate(steps):
            if step.schedule.l3_work_bytes:
                name, address = f"work of step {index}", allocation.gaps[index].address
                buffers[name] = Buffer(name, "l3", address, step.schedule.l3_work_bytes, index, index, "work")
        return Plan(
            program=program,
            steps=steps,
            layouts=self._layouts,
            buffers=buffers,
            buffer_names=self._buffer_names,
            chains=self._chains,
            replicas=self._target.replicas,
            first_fit_extra_cycles=first_fit_extra_cycles,
        )

    def _lay_out(self) -> dict[str, Layout]:
        program = self._program
        padding = carried_padding(self._layers, program, self._padding)
        held = held_dims(self._layers, self._parts, program)
        for chain in self._chains:  # its slices add up to its whole output
            output = self._layers[chain.last_step].outputs[0]
            held[output] = program.values[output].dims
        layouts = {}
        for name, dims in held.items():
            layouts[name] = layout_of(program.values[name], dims, padding.get(name, 0), self._target.device)
        return layouts

    def _allocate(self, sizes: Mapping[str, int]) -> tuple[Allocation, float]:
        """Return the cheapest allocation, and the cycles that plain first fit of every tensor would add to it."""
        layers, device = self._layers, self._target.device
        overlaps = in_place_outputs(layers, self._program, self._layouts, self._buffer_names, self._lives, device)
        overwritten: set[str] = set()
        for overlap in overlaps.values():
            overwritten.update(overlap.inputs)
        heads: set[str] = set()
        for layer in layers:
            if layer.scoring:
                heads.update(self._buffer_names[name] for name in layer.inputs)
        allocator = Allocator(sizes, self._lives, overlaps, len(layers))
        l3_bytes = device.l3.usable_bytes
        costs = Costs(self._costs.of_allocation, self._costs.at_best)
        best = cheapest_allocation(allocator, priorities(sizes, self._lives, overwritten, heads), l3_bytes, costs)
        if len(best.addresses) == len(sizes):
            return best, 0
        first_fit = allocator.allocate(sizes, l3_bytes, l3_bytes)
        return best, max(0, costs.of_allocation(first_fit) - costs.of_allocation(best))

    def _steps(self, allocation: Allocation) -> tuple[Step, ...]:
        target = self._target
        written: dict[str, Part] = {}
        steps = []
        for index, (layer, part) in enumerate(zip(self._layers, self._parts, strict=True)):
            schedule = self._costs.schedule(index, allocation)
            if pays_for_channels(layer, target):
                schedule = replace(schedule, extra_channels=part.channels)
            if target.splits_layers:
                schedule = self._with_exchanges(schedule, layer, part, written, allocation)
                written.update(dict.fromkeys(layer.outputs, part))
            steps.append(Step(layer, part, schedule, layer.outputs[0] in self._padding, target.splits_layers))
        return tuple(steps)

    def _with_exchanges(
        self, schedule: Schedule, layer: Layer, part: Part, written: Mapping[str, Part], allocation: Allocation
    ) -> Schedule:
        """Cores that share a layer first trade what each lacks of the inputs in their own L3."""
        moves: list[Move] = []
        for name in dict.fromkeys(layer.inputs):
            if self._buffer_names[name] in allocation.addresses:
                moves += exchange(layer, part, self._program.values[name], written[name], self._target.cores)
        return replace(schedule, prologue=(*moves, *schedule.prologue))

    def _tensor_buffers(self, allocation: Allocation, sizes: Mapping[str, int]) -> dict[str, Buffer]:
        spilled = {name: size for name, size in sizes.items() if name not in allocation.addresses}
        ddr_addresses = packed(spilled, self._lives)
        buffers = {}
        shared_end = 0
        for name, life in self._lives.items():
            size_bytes = self._layouts[name].size_bytes
            if name in allocation.addresses:
                buffers[name] = Buffer(name, "l3", allocation.addresses[name], size_bytes, *life)
            elif name in ddr_addresses:
                buffers[name] = Buffer(name, "ddr", ddr_addresses[name], size_bytes, *life)
            else:
                buffers[name] = Buffer(name, "shared", shared_end, size_bytes, *life)
                shared_end += size_bytes
        return buffers


def _parts(layers: Sequence[Layer], program: Program, target: Target, chains: Sequence[Chain]) -> list[Part]:
    if target.splits_layers:
        parts = [split(layer, program, target) for layer in layers]
    else:
        parts = [whole(layer) for layer in layers]
    for chain in chains:
        rows = slice_rows(layers[chain.first_step : chain.last_step + 1], program, chain.slices)
        for step, step_rows in zip(chain.steps, rows, strict=True):
            parts[step] = replace(parts[step], rows=step_rows, slices=chain.slices)
    frames = target.batch // target.replicas
    for step, layer in enumerate(layers):
        if frames == 1 or layer.on_arm or layer.shape[:1] != (frames,):
            continue
        if not target.stitches_frames and len(layer.shape) >= 4:
            parts[step] = replace(parts[step], turns=frames)
        else:
            parts[step] = replace(parts[step], stitched=frames)
    return parts
