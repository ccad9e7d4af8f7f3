"""Why a layer that is bound by the MMA falls short of its peak."""

from math import prod

from msgspec import Struct

from c7xsim.base.units import bytes_text, counted, round_up, shape_text
from c7xsim.compiler.program import Layer, dims_of
from c7xsim.cost.gemm import GemmWork
from c7xsim.diagnostics.timeline import LayerTotals
from c7xsim.planner.plan import Step
from c7xsim.results.simulation import Build
from c7xsim.targets import kernels

_WELL_FILLED = 0.8
_WELL_USED = 0.6


class _Side(Struct, frozen=True):
    """One side of the GEMM, which the MMA rounds up to whole panels."""

    length: int
    words: str


def mma_cause(step: Step, measured: LayerTotals, build: Build) -> str:
    """Name the side of the GEMM that fills its panels least, or whatever else holds the layer below the peak."""
    layer = step.layer
    panel = build.target.device.mma.panel_at(layer.bits)
    use = f"{measured.mma_utilisation or 0:.0%} of the MMA's peak"
    if layer.kernel is kernels.DEPTHWISE:
        dims = dims_of(layer.shape)
        return (
            f"Depthwise convolution takes its {dims.channels} channels one at a time, "
            f"in rows of {dims.width} on a panel of {panel}, so it reaches {use}."
        )
    emptiest = min(_sides(layer, build), key=lambda side: _fill(side, panel))
    if _fill(emptiest, panel) < _WELL_FILLED:
        return f"Its {emptiest.words} fill {_fill(emptiest, panel):.0%} of panels {panel} wide, so it reaches {use}."
    chunk = _narrow_chunk(step, panel)
    if chunk:
        return (
            f"Its {bytes_text(layer.weight_bytes)} of weights fit on the chip only {chunk} output channels at a time, "
            f"on a panel of {panel}, so it reaches {use}."
        )
    work = f"It does {measured.macs / 1e6:,.1f} M MACs at {use}"
    if layer.bits == 16:
        work += " for 16 bits, which is a quarter of that for 8"
    if (measured.mma_utilisation or 0) >= _WELL_USED:
        return f"{work}."
    waiting = 1 - measured.compute_cycles / measured.cycles
    in_kernel = (measured.mma_utilisation or 0) / (1 - waiting)
    if max(layer.window.strides) > 1 and in_kernel < 1 - waiting:
        return f"{work}: panels are gathered at a stride of {max(layer.window.strides)}."
    return f"{work}: its kernel runs at {in_kernel:.0%}, and set-up and transfers take {waiting:.0%} of its time."


def _narrow_chunk(step: Step, panel: int) -> int | None:
    """Return the output channels of one kernel call, if a lack of memory keeps them well below a panel."""
    work = step.schedule.work
    if isinstance(work, GemmWork) and work.chunk_channels < _WELL_FILLED * min(panel, work.out_channels):
        return work.chunk_channels
    return None


def _fill(side: _Side, panel: int) -> float:
    return side.length / round_up(side.length, panel)


def _sides(layer: Layer, build: Build) -> list[_Side]:
    dims = dims_of(layer.shape)
    if layer.kernel is kernels.MATMUL:
        rows = prod(dims[:-1]) if len(layer.inputs) == 1 else dims.height
        return [
            _Side(dims.width, counted(dims.width, "column")),
            _Side(layer.inner, f"{layer.inner} values a row"),
            _Side(rows, f"rows ({rows})"),
        ]
    window = layer.window
    in_a_group = " a group" if window.groups > 1 else ""
    out_channels = max(1, dims.channels // window.groups)
    in_channels = max(1, build.plan.program.values[layer.inputs[0]].dims.channels // window.groups)
    taps = in_channels * prod(window.kernel)
    positions = dims.frames * dims.height * dims.width
    return [
        _Side(out_channels, f"{out_channels} output channels{in_a_group}"),
        _Side(taps, f"{in_channels} input channels{in_a_group} at {shape_text(window.kernel)}"),
        _Side(positions, f"{positions} output pixels"),
    ]
