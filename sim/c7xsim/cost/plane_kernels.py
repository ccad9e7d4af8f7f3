"""The work of the kernels that go plane by plane: depthwise convolution on the MMA, and the vector unit's kernels."""

from collections.abc import Callable
from math import prod
from typing import ClassVar

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims
from c7xsim.cost.geometry import Geometry
from c7xsim.cost.schedule import KernelWork
from c7xsim.graph import layer_kinds as kinds
from c7xsim.targets import kernels
from c7xsim.targets.kernels import Kernel
from c7xsim.targets.schema import Device

_POOL_TAPS = 9  # the pool kernel's rate is for a 3x3 window
_LARGEST_DEPTHWISE_WINDOW = 7  # in MMALIB; a larger one is assumed to be done in tiles of this size


class PlaneCut(Struct, frozen=True):
    """A cut of a layer's planes into blocks: so many bundles of planes, bands of rows and strips of columns."""

    bundles: int
    bands: int = 1
    strips: int = 1

    @property
    def blocks(self) -> int:
        return self.bundles * self.bands * self.strips


class VectorWork(Struct, frozen=True):
    """The work of a vector kernel on `rows` runs of elements."""

    on_mma: ClassVar[bool] = False

    kernel: Kernel
    rows: int
    width: int  # elements in a row; a part-filled vector costs as much as a full one
    bits: int
    passes: float = 1
    strided: bool = False  # it is a pool that must also drop columns
    calls: int = 1
    slowdown: str = ""

    def cycles(self, device: Device) -> float:
        """Return the cycles of all the kernel's calls."""
        kernel, timing = self.kernel, device.timing
        rate = kernel.rate
        assert rate is not None, f"The kernel {kernel.name} has no rate."
        passes = max(self.passes, timing.strided_pool_factor) if self.strided else self.passes
        vector_cycles = device.figures[kernel.rate_key].value * passes
        row_cycles = vectors(self.width, self.bits, device) * vector_cycles
        if rate.per_row:
            row_cycles += device.figures[kernel.row_key].value
        if rate.scaled_by:
            row_cycles *= getattr(timing, rate.scaled_by)
        return (self.rows * row_cycles + self.calls * timing.vector_call_cycles) * timing.slowdown(self.slowdown)


class DepthwiseWork(Struct, frozen=True):
    """The work of a depthwise convolution. The MMA slides down each plane in columns one panel wide."""

    on_mma: ClassVar[bool] = True

    planes: int  # each is a channel, or a piece of one
    rows: float  # of the output, in each plane
    in_width: int
    kernel_rows: int  # once dilated
    taps: int
    bits: int
    strided: bool = False
    calls: int = 1
    slowdown: str = ""

    def cycles(self, device: Device) -> float:
        """Return the cycles of all the kernel's calls."""
        timing = device.timing
        passes = self.kernel_rows
        if device.mma.depthwise_one_pass and not self.strided:
            passes = ceil_div(self.kernel_rows, _LARGEST_DEPTHWISE_WINDOW) ** 2
        panel = device.mma.panel_at(self.bits)
        passes = max(passes, ceil_div(self.taps, panel))  # a pass has a panel's worth of multipliers for each output
        columns = ceil_div(self.in_width, panel)
        plane_cycles = self.rows * columns * passes * timing.depthwise_factor + timing.depthwise_channel_cycles
        return (self.planes * plane_cycles + self.calls * timing.depthwise_call_cycles) * timing.slowdown(self.slowdown)


def vectors(elements: int, bits: int, device: Device) -> int:
    """Return how many vectors hold so many elements."""
    return ceil_div(elements * bits, device.core.vector_bits)


def swept_dims(geometry: Geometry) -> Dims:
    """Return the planes that the kernel goes over, and that a cut divides."""
    dims = geometry.inputs[0].dims if geometry.kernel.paced_by_input else geometry.dims
    if geometry.kernel is kernels.DEPTHWISE:  # a batch is stitched side by side
        return Dims(1, dims.channels, dims.height, dims.frames * dims.width)
    return dims


def _by_rows(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """Each row of each strip is a run of its own."""
    rows = dims.planes * cut.strips * dims.height
    width = ceil_div(dims.width, cut.strips)
    return VectorWork(geometry.kernel, rows, width, geometry.bits, calls=cut.blocks, slowdown=geometry.slowdown)


def _flat(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """All that a block holds of a plane is one run."""
    runs = dims.planes * cut.strips * cut.bands
    length = ceil_div(dims.height * ceil_div(dims.width, cut.strips), cut.bands)
    return VectorWork(geometry.kernel, runs, length, geometry.bits, calls=cut.blocks, slowdown=geometry.slowdown)


def _eltwise(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """Each input after the first takes a pass. A broadcast row or column starts anew in each row of the output."""
    flat_planes = ((1, 1), (dims.height, dims.width))
    restarts = any((each.dims.height, each.dims.width) not in flat_planes for each in geometry.broadcasts)
    work = _by_rows(geometry, dims, cut) if restarts else _flat(geometry, dims, cut)
    return replace(work, passes=max(1, len(geometry.inputs) - 1))


def _reduction(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """A reduction that leaves one value of each row must fold a vector for each row."""
    is_along_rows = dims.width > 1 and prod(geometry.dims) * dims.width == prod(dims)
    return _by_rows(geometry, dims, cut) if is_along_rows else _flat(geometry, dims, cut)


def _conversion(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """A conversion goes at the pace of its wider side."""
    element_bytes = geometry.output_bytes // prod(geometry.dims)
    for operand in geometry.inputs:
        element_bytes = max(element_bytes, operand.element_bytes)
    return replace(_flat(geometry, dims, cut), bits=min(32, 8 * element_bytes))


def _pool(geometry: Geometry, dims: Dims, cut: PlaneCut) -> VectorWork:
    """A pool goes over the rows of its input, and takes further passes for a window above 3x3."""
    work = _by_rows(geometry, dims, cut)
    return replace(
        work,
        rows=work.rows * geometry.window.strides[0],
        width=ceil_div(geometry.inputs[0].dims.width, cut.strips),
        passes=max(1, prod(geometry.window.kernel) / _POOL_TAPS),
        strided=geometry.strided,
    )


def _depthwise(geometry: Geometry, dims: Dims, cut: PlaneCut) -> DepthwiseWork:
    window, source = geometry.window, geometry.inputs[0].dims
    work = DepthwiseWork(
        planes=dims.channels * cut.bands * cut.strips,
        rows=dims.height / cut.bands,
        in_width=ceil_div(source.frames * source.width, cut.strips),
        kernel_rows=window.reach[0],
        taps=prod(window.kernel),
        bits=geometry.bits,
        strided=geometry.strided,
        calls=cut.blocks,
        slowdown=geometry.slowdown,
    )
    if geometry.kind is not kinds.DECONV:
        return work
    # Each phase of a deconvolution's output sees only some of the window.
    kernel_rows = ceil_div(window.kernel[0], window.strides[0])
    taps = kernel_rows * ceil_div(window.kernel[1], window.strides[1])
    return replace(work, in_width=ceil_div(dims.width, cut.strips), kernel_rows=kernel_rows, taps=taps, strided=False)


PlaneWork = Callable[[Geometry, Dims, PlaneCut], KernelWork]  # the dims are the swept ones

PLANE_WORK: dict[Kernel, PlaneWork] = {
    kernels.ARGMAX: _flat,
    kernels.BATCHNORM: _flat,
    kernels.CONCAT: _flat,
    kernels.CONVERT: _conversion,
    kernels.COPY: _flat,
    kernels.DEPTHWISE: _depthwise,
    kernels.DIVIDE: _eltwise,
    kernels.ELTWISE: _eltwise,
    kernels.LAYERNORM: _by_rows,
    kernels.LOOKUP: _flat,
    kernels.LOOKUP_UNAIDED: _flat,
    kernels.POOL: _pool,
    kernels.REDUCE: _reduction,
    kernels.REFORMAT: _conversion,
    kernels.RESIZE_LINEAR: _by_rows,
    kernels.RESIZE_NEAREST: _by_rows,
    kernels.SOFTMAX: _by_rows,
    kernels.TRANSPOSE: _flat,
    kernels.VIEW: _flat,
}
