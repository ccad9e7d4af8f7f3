"""The main cause of each layer's time, in a sentence."""

from math import prod

from c7xsim.base.units import bytes_text
from c7xsim.compiler.program import Layer
from c7xsim.cost.transfers import DDR_ROUTES
from c7xsim.diagnostics.memory import Spills
from c7xsim.diagnostics.mma_causes import mma_cause
from c7xsim.diagnostics.timeline import LayerTotals
from c7xsim.planner.plan import Plan, Step
from c7xsim.results.simulation import Build
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device

_READ_AGAIN = 1.25  # of the bytes that it needs; less is padding and the rows that blocks share


class Causes:
    """The explanations of the layers of one plan."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self._plan = build.plan
        self._spills = Spills(build.plan, build.target.device.l3.usable_bytes)

    def of(self, step: Step, measured: LayerTotals) -> str:
        """Return the main cause of the step's time. `measured` is what the timeline shows of that step."""
        layer = step.layer
        if layer.on_arm:
            return _on_arm(layer, measured)
        if measured.bound == "ddr" and layer.scoring:
            return f"It scans {bytes_text(measured.ddr_read_bytes)} of heads in DDR, a cache line at a time."
        if measured.bound == "ddr":
            wait = f"It waits for DDR for {_share(measured.ddr_wait_cycles, measured)}"
            return f"{wait}: {self._traffic(step, measured)}.{_short_rows(step, self._build.target.device)}"
        if measured.bound == "on_chip":
            moved_bytes = sum(self._plan.program.values[name].bytes for name in layer.inputs)
            return (
                f"It waits for moves between L3 and L2 for {_share(measured.on_chip_wait_cycles, measured)}: "
                f"it does little work on each byte of its {bytes_text(moved_bytes)} input."
            )
        if measured.bound == "overhead":
            return _overhead(step, measured)
        slowdown = self._build.target.device.timing.slowdown(layer.slowdown)
        if slowdown > 1:
            return f"This release's kernel is about {slowdown:g} times slower than TI's goal for it."
        if layer.unit == "mma":
            return mma_cause(step, measured, self._build)
        return _on_vector_unit(layer, measured, self._plan)

    def _traffic(self, step: Step, measured: LayerTotals) -> str:
        """Name the largest of the layer's streams to and from DDR, and say why it is there."""
        plan, layer = self._plan, step.layer
        in_ddr = [name for name in layer.inputs if plan.buffer_of(name).memory != "l3"]
        input_bytes = sum(plan.buffer_of(name).size_bytes for name in in_ddr) * plan.replicas
        weight_bytes = layer.weight_bytes * plan.replicas
        needed_bytes = input_bytes + weight_bytes
        output_in_l3 = plan.buffer_of(layer.outputs[0]).memory == "l3"
        if self._build.target.splits_layers and measured.ddr_write_bytes and output_in_l3:
            return (
                f"the cores trade parts of its input through DDR, and it moves {bytes_text(measured.ddr_bytes)} in all"
            )
        if measured.ddr_read_bytes > max(_READ_AGAIN * needed_bytes, measured.ddr_write_bytes):
            return (
                f"it reads {bytes_text(measured.ddr_read_bytes)} for {bytes_text(needed_bytes)} of weights and input, "
                "which do not fit on the chip together and are read again "
                f"(weights: {step.schedule.weights_path})"
            )
        if weight_bytes >= max(input_bytes, measured.ddr_write_bytes):
            uses = measured.macs / max(1, layer.weights * plan.replicas)
            each = f", with {uses:,.0f} MACs for each weight" if measured.macs else ""
            return f"it fetches {bytes_text(weight_bytes)} of weights{each}"
        if input_bytes > measured.ddr_write_bytes:
            largest = max(in_ddr, key=lambda name: plan.buffer_of(name).size_bytes)
            return f"it reads {bytes_text(input_bytes)} of input from there, because {self._spills.reason(largest)}"
        reason = self._spills.reason(layer.outputs[0])
        return f"its {bytes_text(measured.ddr_write_bytes)} output goes there, because {reason}"


def _share(cycles: int, measured: LayerTotals) -> str:
    return f"{cycles / measured.cycles:.0%} of its time"


def _short_rows(step: Step, device: Device) -> str:
    """Return a second sentence if part-used bursts take more of DDR than the data does."""
    schedule = step.schedule
    moves = (*schedule.prologue, *schedule.loads, schedule.store)
    ddr_moves = [move for move in moves if move and move.route in DDR_ROUTES]
    data_bytes = sum(move.bytes for move in ddr_moves)
    wasted_bytes = sum(move.link_bytes(device) for move in ddr_moves) - data_bytes
    if wasted_bytes <= data_bytes:
        return ""
    row_bytes = data_bytes / sum(move.rows for move in ddr_moves)
    wasted_share = wasted_bytes / (data_bytes + wasted_bytes)
    return f" Its rows average {row_bytes:,.0f} bytes, so part-used bursts waste {wasted_share:.0%} of the bandwidth."


def _on_arm(layer: Layer, measured: LayerTotals) -> str:
    work = f"moves {bytes_text(measured.ddr_bytes)}"
    if layer.all_macs:
        work = f"does {layer.all_macs / 1e6:,.1f} M MACs in floating point and {work}"
    if layer.refused:
        return f"{layer.op} is not offloaded, so the Arm {work}."
    return f"It is timed on the Arm, where it {work}; a finding says why."


def _overhead(step: Step, measured: LayerTotals) -> str:
    if not step.schedule.blocks:
        return f"It moves no data, but any layer takes {measured.cycles:,} cycles to set up and close."
    return (
        f"Setting up and closing take {measured.overhead_cycles:,} of its {measured.cycles:,} cycles; "
        f"its work takes only {measured.compute_cycles:,}."
    )


def _on_vector_unit(layer: Layer, measured: LayerTotals, plan: Plan) -> str:
    walked = layer.outputs[:1]
    if layer.kernel.paced_by_input:
        walked = layer.inputs
    elements = plan.replicas * sum(prod(plan.program.values[name].shape) for name in walked)
    pace = f"{elements:,} elements at {elements / max(1, measured.compute_cycles):.3g} a cycle"
    if layer.kernel is kernels.LOOKUP_UNAIDED:
        return f"This device does not accelerate look-up tables, so {layer.op} works through {pace}."
    if layer.scoring:
        return f"It scores the heads, then sorts and suppresses boxes: {pace}."
    worker = "It copies" if layer.unit == "dma" else "The vector unit works through"
    return f"{worker} {pace}."
