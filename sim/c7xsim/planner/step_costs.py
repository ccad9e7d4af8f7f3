"""What each step costs, by where its tensors live. Placement asks this of many allocations, so answers are kept."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

from c7xsim.base.units import KIB
from c7xsim.compiler.program import Dims, Layer, Program, dims_of
from c7xsim.compiler.target import Target
from c7xsim.cost.geometry import Budget, Geometry, Operand
from c7xsim.cost.schedule import Schedule
from c7xsim.planner.memory.allocator import Allocation
from c7xsim.planner.parts import needed_dims
from c7xsim.planner.plan import Layout, Part
from c7xsim.planner.tiling import Cheapest, Tiler, Tilings

InL3 = tuple[bool, ...]  # of each input, and then of the output


class StepCosts:
    """Estimated cycles of the steps that run a kernel on the C7x. No allocation changes what the others take."""

    def __init__(
        self,
        layers: Sequence[Layer],
        parts: Sequence[Part],
        program: Program,
        layouts: Mapping[str, Layout],
        buffer_names: Mapping[str, str],
        target: Target,
    ) -> None:
        self._l2_bytes = target.device.l2.size_kib * KIB
        self._l3_bytes = target.device.l3.usable_bytes
        self._steps: dict[int, _Step] = {}
        tiler = Tiler(target)
        for index, (layer, part) in enumerate(zip(layers, parts, strict=True)):
            output = layer.outputs[0]
            if not layer.on_arm and buffer_names[output] == output:
                buffers = [buffer_names[name] for name in (*layer.inputs, output)]
                geometry_with = partial(_geometry_of, layer, part, program, layouts)
                self._steps[index] = _Step(buffers, part.repeats, geometry_with, tiler)

    def at_best(self, in_l3: Container[str]) -> float:
        """Return a floor on the cycles with these tensors in L3, as if each layer still had all of L3 for itself."""
        budget = Budget(self._l2_bytes, self._l3_bytes)
        cycles = 0.0
        for step in self._steps.values():
            cycles += step.tilings(in_l3).cheapest(budget).cycles * step.repeats
        return cycles

    def of_allocation(self, allocation: Allocation) -> float:
        """Return the cycles when each layer has only the L3 that the tensors leave free."""
        cycles = 0.0
        for index, step in self._steps.items():
            cycles += self._cheapest(index, allocation).cycles * step.repeats
        return cycles

    def schedule(self, index: int, allocation: Allocation) -> Schedule:
        """Return the step's cheapest schedule, which is empty if the step runs no kernel."""
        if index not in self._steps:
            return Schedule()
        return self._cheapest(index, allocation).schedule

    def _cheapest(self, index: int, allocation: Allocation) -> Cheapest:
        step = self._steps[index]
        may_reread = step.output not in allocation.in_place
        budget = Budget(self._l2_bytes, allocation.gaps[index].size_bytes, may_reread)
        return step.tilings(allocation.addresses).cheapest(budget)


class _Step:
    def __init__(
        self, buffers: list[str], repeats: int, geometry_with: Callable[[InL3], Geometry], tiler: Tiler
    ) -> None:
        self.output = buffers[-1]
        self.repeats = repeats
        self._buffers = buffers
        self._geometry_with = geometry_with
        self._tiler = tiler
        self._tilings: dict[InL3, Tilings] = {}

    def tilings(self, buffers_in_l3: Container[str]) -> Tilings:
        in_l3 = tuple([name in buffers_in_l3 for name in self._buffers])
        tilings = self._tilings.get(in_l3)
        if tilings is None:
            tilings = self._tilings[in_l3] = self._tiler.tilings(self._geometry_with(in_l3))
        return tilings


def _geometry_of(
    layer: Layer, part: Part, program: Program, layouts: Mapping[str, Layout], in_l3: Sequence[bool]
) -> Geometry:
    """`in_l3` says of each input, and then of the output, whether it lives there."""
    operands = []
    for index, name in enumerate(layer.inputs):
        value = program.values[name]
        dims = _one_turn(needed_dims(layer, part, value.dims), part)
        operands.append(Operand(dims, value.bits // 8, layouts[name].line_pitch, in_l3[index]))

    output = layer.outputs[0]
    result, whole = program.values[output], dims_of(layer.shape)
    padded_bytes = result.bytes * layouts[output].line_pitch // result.dims.width
    part_bytes = padded_bytes * part.channels * part.rows // (whole.channels * whole.height * part.turns)
    return Geometry(
        kind=layer.kind,
        kernel=layer.kernel,
        window=layer.window,
        bits=layer.bits,
        inner=layer.inner,
        slowdown=layer.slowdown,
        scoring=layer.scoring,
        dims=_one_turn(Dims(whole.frames, part.channels, part.rows, whole.width), part),
        inputs=tuple(operands),
        weight_bytes=layer.weight_bytes * part.channels // whole.channels,
        output_bytes=max(1, part_bytes),
        output_in_l3=in_l3[-1],
    )


def _one_turn(dims: Dims, part: Part) -> Dims:
    if part.turns == 1:
        return dims
    return dims._replace(frames=max(1, dims.frames // part.turns))
