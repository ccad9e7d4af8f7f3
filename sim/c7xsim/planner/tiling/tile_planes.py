"""Blocks for the layers that go channel by channel. Every schedule is this loop nest:

for each bundle of planes:
    for each band of rows:           only where a bundle is one plane
        for each strip of columns:   only where a band is one row
            load, compute, store
"""

from collections.abc import Iterator
from math import ceil, prod

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import KIB, ceil_div
from c7xsim.compiler.program import Dims
from c7xsim.cost.depthwise import DepthwiseWork
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import BUFFERS, KernelWork, Schedule, WeightPath
from c7xsim.cost.transfers import Move, Route
from c7xsim.cost.vector import VectorWork
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.tiling.choices import Cheapest, piece_sizes, with_output_buffers
from c7xsim.planner.tiling.geometry import Geometry, Operand, Room
from c7xsim.targets import kernels

RESIDENT_BYTES = 8 * KIB  # larger constants come with each block; this much fits the smallest L2 twice
_POOL_TAPS = 9  # the pool kernel's rate is for a 3x3 window


class Cut(Struct, frozen=True):
    """The count of each loop."""

    bundles: int
    bands: int = 1
    strips: int = 1

    @property
    def blocks(self) -> int:
        """In all."""
        return self.bundles * self.bands * self.strips


def tile_planes(geometry: Geometry, room: Room, estimate: Estimator) -> Cheapest:
    """Weigh each size of block."""
    dims = _swept_dims(geometry)
    loads = _loads(geometry)
    best = Cheapest(estimate)
    best.weigh(_schedule(geometry, dims, loads, cut, room) for cut in _cuts(dims, sum(loads.values()), room))
    return best


def _swept_dims(geometry: Geometry) -> Dims:
    """The planes that the kernel walks over."""
    dims = geometry.inputs[0].dims if geometry.kernel.walk == "input" else geometry.dims
    if geometry.kernel is kernels.DEPTHWISE:  # a batch is stitched side by side
        return Dims(1, dims.channels, dims.height, dims.frames * dims.width)
    return dims


def _loads(geometry: Geometry) -> dict[Route, int]:
    """Bytes that come with the blocks, by each route."""
    loads: dict[Route, int] = {}
    for operand in geometry.inputs:
        loads[operand.route] = loads.get(operand.route, 0) + _bytes_read(geometry, operand)
    if geometry.weight_bytes > RESIDENT_BYTES:
        loads["ddr_read"] = loads.get("ddr_read", 0) + geometry.weight_bytes
    return loads


def _bytes_read(geometry: Geometry, operand: Operand) -> int:
    if geometry.kind is kinds.SLICE:
        return min(operand.bytes, prod(geometry.dims) * operand.element_bytes)
    return operand.bytes


def _cuts(dims: Dims, in_bytes: int, room: Room) -> Iterator[Cut]:
    """From the largest blocks that could fit to the smallest. The strips have no end, so some cut always fits."""
    planes = dims.frames * dims.channels
    for size in piece_sizes(planes):
        if in_bytes * size <= room.l2_bytes * planes:
            yield Cut(ceil_div(planes, size))
    for size in piece_sizes(dims.height)[1:]:
        yield Cut(planes, ceil_div(dims.height, size))
    strips = 1
    while True:
        strips *= 2
        yield Cut(planes, dims.height, strips)


def _schedule(geometry: Geometry, dims: Dims, loads: dict[Route, int], cut: Cut, room: Room) -> Schedule | None:
    """None if it does not fit."""
    window = geometry.window
    planes = dims.frames * dims.channels
    blocks = cut.blocks
    in_bytes = sum(loads.values())
    strip_bytes = in_bytes / (planes * cut.strips)
    block_bytes = strip_bytes * ceil_div(planes, cut.bundles) * ceil_div(dims.height, cut.bands) / dims.height
    l2_bytes = min(BUFFERS, blocks) * block_bytes
    halo_rows = max(0, window.reach[0] - window.strides[0])
    if cut.bands > 1:  # the rows that bands share stay in L2
        l2_bytes += strip_bytes * min(1, halo_rows / geometry.inputs[0].dims.height)
    rereads = cut.strips > 1 and max(window.reach) > 1
    resident_bytes = geometry.weight_bytes if geometry.weight_bytes <= RESIDENT_BYTES else 0
    use = with_output_buffers(geometry, blocks, ceil(l2_bytes) + resident_bytes, 0, room)
    if use is None or (rereads and not room.may_reread):
        return None

    rows = max(planes, blocks)
    weights = None
    if geometry.weight_bytes:
        weights = WeightPath("resident" if resident_bytes else "streamed")
    return Schedule(
        blocks=blocks,
        work=_work(geometry, dims, cut),
        prologue=(Move("ddr_read", resident_bytes, 1),) if resident_bytes else (),
        loads=tuple([Move(route, size_bytes, rows) for route, size_bytes in loads.items()]),
        result_bytes=geometry.output_bytes,
        store=None if geometry.output_in_l3 else Move("ddr_write", geometry.output_bytes, rows),
        l2_bytes=use.l2_bytes,
        l3_work_bytes=use.l3_bytes,
        weights=weights,
        rereads_halo=rereads,
    )


def _work(geometry: Geometry, dims: Dims, cut: Cut) -> KernelWork:
    kernel, window, source = geometry.kernel, geometry.window, geometry.inputs[0].dims
    bits, slowdown = geometry.bits, geometry.slowdown
    calls = cut.blocks
    strips = dims.frames * dims.channels * cut.strips  # of all planes
    width = ceil_div(dims.width, cut.strips)
    strided = max(window.strides) > 1

    if kernel is kernels.DEPTHWISE:
        return _depthwise_work(geometry, dims, cut)
    if kernel is kernels.POOL:
        in_rows = strips * dims.height * window.strides[0]
        passes = max(1, prod(window.kernel) / _POOL_TAPS)
        return VectorWork(kernel, in_rows, ceil_div(source.width, cut.strips), bits, passes, strided, calls, slowdown)
    if kernel.walk == "rows":
        return VectorWork(kernel, strips * dims.height, width, bits, calls=calls, slowdown=slowdown)

    if kernel in (kernels.CONVERT, kernels.REFORMAT):
        bits = _widest_bits(geometry)
    passes = max(1, len(geometry.inputs) - 1) if kernel is kernels.ELTWISE else 1
    run = ceil_div(dims.height * width, cut.bands)
    return VectorWork(kernel, strips * cut.bands, run, bits, passes, calls=calls, slowdown=slowdown)


def _depthwise_work(geometry: Geometry, dims: Dims, cut: Cut) -> DepthwiseWork:
    window, source = geometry.window, geometry.inputs[0].dims
    work = DepthwiseWork(
        planes=dims.channels * cut.bands * cut.strips,
        rows=dims.height / cut.bands,
        in_width=ceil_div(source.frames * source.width, cut.strips),
        kernel_rows=window.reach[0],
        taps=prod(window.kernel),
        bits=geometry.bits,
        strided=max(window.strides) > 1,
        calls=cut.blocks,
        slowdown=geometry.slowdown,
    )
    if geometry.kind is not kinds.DECONV:
        return work
    # Each phase of the output sees only some of the kernel.
    kernel_rows = ceil_div(window.kernel[0], window.strides[0])
    taps = kernel_rows * ceil_div(window.kernel[1], window.strides[1])
    return replace(work, in_width=ceil_div(dims.width, cut.strips), kernel_rows=kernel_rows, taps=taps, strided=False)


def _widest_bits(geometry: Geometry) -> int:
    """A conversion goes at the pace of its wider side."""
    element_bytes = geometry.output_bytes // prod(geometry.dims)
    for operand in geometry.inputs:
        element_bytes = max(element_bytes, operand.element_bytes)
    return min(32, 8 * element_bytes)
