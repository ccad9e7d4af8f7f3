"""Check a plan from scratch, sharing no logic with the code that made it."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator

from c7xsim.base.units import KIB
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.targets.schema import Device


class PlanError(AssertionError):
    """The planner has a bug. No input should be able to cause this."""


def verify(plan: Plan, device: Device) -> None:
    """Raise PlanError unless everything fits, is live when used, and keeps its bytes until it has been read."""
    written: set[str] = set()
    for index, step in enumerate(plan.steps):
        layer = step.layer
        if step.schedule.l2_bytes > device.l2.size_kib * KIB:
            raise PlanError(f"{layer.name} needs {step.schedule.l2_bytes} bytes of L2")
        for name in layer.inputs:
            if name not in written and not plan.program.values[name].shared:
                raise PlanError(f"{layer.name} reads {name} before it is written")
        for name in layer.inputs + layer.outputs:
            buffer = plan.buffer_of(name)
            if not buffer.first_step <= index <= buffer.last_step:
                raise PlanError(f"{layer.name} uses {name} outside its live range")
        written.update(layer.outputs)
    if plan.l3_peak_bytes > device.l3.usable_bytes:
        raise PlanError(f"L3 is used up to {plan.l3_peak_bytes}")

    for memory in ("l3", "ddr"):
        for new, old in _overlaps([buffer for buffer in plan.buffers.values() if buffer.memory == memory]):
            hazard = _hazard(plan, new, old)
            if hazard:
                raise PlanError(f"{new.name} and {old.name} overlap in {memory}: {hazard}")


def _overlaps(buffers: list[Buffer]) -> Iterator[tuple[Buffer, Buffer]]:
    """Yield each buffer with every other that holds one of its addresses when it becomes live."""
    born: defaultdict[int, list[Buffer]] = defaultdict(list)
    dying: defaultdict[int, list[Buffer]] = defaultdict(list)
    for buffer in buffers:
        born[buffer.first_step].append(buffer)
        dying[buffer.last_step].append(buffer)

    live: list[Buffer] = []  # born in earlier steps; by address, and disjoint as long as no hazard has been found
    for step in sorted(born.keys() | dying.keys()):
        for order, new in enumerate(born[step]):
            index = bisect_left(live, new.end, key=_address)
            while index and live[index - 1].end > new.address:
                index -= 1
                yield new, live[index]
            for twin in born[step][:order]:
                if twin.address < new.end and new.address < twin.end:
                    yield new, twin
        for old in dying[step]:
            if old.first_step < step:
                del live[bisect_left(live, old.address, key=_address)]
        for new in born[step]:
            if new.last_step > step:
                insort(live, new, key=_address)


def _address(buffer: Buffer) -> int:
    return buffer.address


def _hazard(plan: Plan, new: Buffer, old: Buffer) -> str | None:
    """Return why writing `new` could spoil a byte of `old` that is still to be read, or None if it cannot."""
    step = plan.steps[new.first_step]
    layer = step.layer
    if new.name not in layer.outputs or old.last_step != new.first_step or old.name not in layer.inputs:
        return "they are not a layer's output and an input that it is the last to read"
    if sum(plan.buffer_of(name) is old for name in layer.inputs) > 1 or step.schedule.rereads_halo:
        return "the input is fetched again after it has been written over"
    if layer.kind is kinds.CONV and layer.window.groups == 1:
        return _hazard_by_positions(plan, new, old)
    if layer.kernel.in_place and layer.kind is not kinds.DECONV:
        return _hazard_by_planes(plan, new, old)
    return "its kernel does not finish with one part of its input before it writes that part of its output"


def _hazard_by_positions(plan: Plan, new: Buffer, old: Buffer) -> str | None:
    """A convolution has fetched a position of every input channel before it writes that position of any output."""
    source, result = plan.program.values[old.name], plan.program.values[new.name]
    read, written = plan.layouts[old.name], plan.layouts[new.name]
    if plan.steps[new.first_step].layer.window.strides != (1, 1) or result.dims.frames > 1:
        return "its positions do not advance together"
    places_match = written.pad_rows == read.pad_rows and written.line_pitch == read.line_pitch
    channels_align = written.channel_pitch_bytes == read.channel_pitch_bytes
    if not places_match or not channels_align or result.bits != source.bits:
        return "a position lies elsewhere in an output plane than in an input plane"
    if (new.address - old.address) % read.channel_pitch_bytes:
        return "a write overtakes the reads: they are not a whole number of channels apart"
    return None


def _hazard_by_planes(plan: Plan, new: Buffer, old: Buffer) -> str | None:
    """Output plane n is written from input plane n, so it may not start or end above that."""
    layer = plan.steps[new.first_step].layer
    read, written = plan.layouts[old.name], plan.layouts[new.name]
    if layer.kind is kinds.CONCAT:
        if old.name != layer.inputs[0] or plan.program.values[new.name].dims.frames > 1:
            return "other inputs' planes are written before these have been read"
    elif read.planes != written.planes:
        return "an input plane is needed for several output planes"
    # Both advance steadily, so the first start and the last end decide.
    last_written = new.address + read.planes * written.channel_pitch_bytes
    last_read = old.address + read.planes * read.channel_pitch_bytes
    if new.address > old.address or last_written > last_read:
        return "a write overtakes the reads"
    return None
