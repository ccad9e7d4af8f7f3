"""Give each output an address: in L3 if it fits, over a dying input if that is safe, else in DDR."""

from collections.abc import Mapping
from dataclasses import replace

from c7xsim.compiler.program import Layer, Program
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.allocator import Arena, InPlaceRule, packed
from c7xsim.planner.plan import Buffer, Layout
from c7xsim.targets import kernels


def may_run_in_place(layer: Layer) -> bool:
    """Its kind allows it; whether its buffers do is another matter."""
    row_by_row = layer.kind is kinds.CONV and layer.window.strides == (1, 1) and layer.window.groups == 1
    return row_by_row or (layer.kernel.in_place and layer.kind is not kinds.DECONV)


class Placer:
    def __init__(
        self, program: Program, layouts: Mapping[str, Layout], ranges: Mapping[str, tuple[int, int]], l3_bytes: int
    ) -> None:
        self._program, self._layouts, self._ranges = program, layouts, ranges
        self._l3 = Arena(l3_bytes)
        self._shared_end = 0
        self.buffers: dict[str, Buffer] = {}

    def advance(self, step: int) -> None:
        self._l3.release_before(step)

    def place(self, name: str, writer: Layer | None = None, in_ddr: bool = False) -> None:
        """With a `writer`, the tensor may go over that layer's inputs."""
        if name in self.buffers:
            return
        size_bytes = self._layouts[name].size_bytes
        buffer = Buffer(name, "shared", self._shared_end, size_bytes, *self._ranges[name])
        if self._program.values[name].shared:
            self._shared_end = buffer.end
        else:
            dying, rule = self._in_place(writer, buffer) if writer and may_run_in_place(writer) else ([], None)
            address = None if in_ddr else self._l3.find(size_bytes, dying, rule)
            if address is None:
                buffer = replace(buffer, memory="ddr")
            else:
                under = tuple(old.name for old in dying if old.address < address + size_bytes and address < old.end)
                buffer = replace(buffer, memory="l3", address=address, overwrites=under)
                self._l3.add(buffer)
        self.buffers[name] = buffer

    def finish(self) -> dict[str, Buffer]:
        """Every buffer. Those in DDR get their addresses last, since no decision waits on them."""
        spilled = packed([buffer for buffer in self.buffers.values() if buffer.memory == "ddr"])
        return self.buffers | {buffer.name: buffer for buffer in spilled}

    def free_l3_bytes(self) -> int:
        return self._l3.largest_gap()

    def reserve_work(self, step: int, size_bytes: int) -> None:
        if size_bytes:
            name = f"work of step {step}"
            self.buffers[name] = Buffer(name, "l3", self._l3.find(size_bytes) or 0, size_bytes, step, step, "work")

    def _in_place(self, layer: Layer, output: Buffer) -> tuple[list[Buffer], InPlaceRule | None]:
        """Inputs are copied to L2 before the results that replace them are stored, so a write may trail its read."""
        names = layer.inputs[:1] if layer.kernel is kernels.CONCAT else layer.inputs
        inputs = [self.buffers[name] for name in dict.fromkeys(names) if name in self.buffers]
        dying = [old for old in inputs if old.memory == "l3" and old.last_step == output.first_step]
        pitch = self._layouts[output.name].channel_pitch_bytes
        if layer.kernel.in_place:
            channels = self._program.values[output.name].dims.channels
            dying = [
                old
                for old in dying
                if pitch <= self._layouts[old.name].channel_pitch_bytes
                and (layer.kernel is kernels.CONCAT or self._program.values[old.name].dims.channels == channels)
            ]
            lowest = min((old.address for old in dying), default=0)
            return dying, lambda start: start if start <= lowest else None
        if dying and self._layouts[dying[0].name].channel_pitch_bytes == pitch:
            # All channels advance together, so the two may overlap by any whole number of channels.
            return dying, lambda start: start + (dying[0].address - start) % pitch
        return [], None
