"""Blocks for the layers that go channel by channel: whole planes if they fit L2, else bands of rows."""

from math import ceil, prod

from c7xsim.base.units import ceil_div
from c7xsim.compiler.program import Dims
from c7xsim.cost.depthwise import DepthwiseCall
from c7xsim.cost.detection import DetectionCall
from c7xsim.cost.vector import VectorCall
from c7xsim.graph import layer_kinds as kinds
from c7xsim.planner.plan import KernelCall, Move, Schedule
from c7xsim.planner.work import Operand, Work, pieces
from c7xsim.targets import kernels


def tile_planes(work: Work) -> Schedule:
    dims = _swept_dims(work)
    planes = dims.frames * dims.channels
    resident_bytes = work.weight_bytes if work.weight_bytes <= work.l2_bytes // 4 else 0
    streams = [(operand.route, _bytes_read(work, operand)) for operand in work.inputs]
    streams.append(("ddr_read", work.weight_bytes - resident_bytes))
    in_bytes, budget = sum(size for _, size in streams), work.l2_bytes - resident_bytes
    layer = work.layer
    halo_rows = max(0, layer.window.reach[0] - layer.window.strides[0]) / layer.window.strides[0]

    share = 1.0 if in_bytes <= budget else budget // 2 / in_bytes
    staged = work.staged_share(share, 1 / (planes * dims.height), work.l3_room_bytes)
    if staged and staged < share:
        share = min(staged, budget // 2 / in_bytes)
    if share * planes >= 1:
        shapes = [(count, dims.height, 1, repeats) for count, repeats in pieces(planes, int(share * planes))]
    else:
        rows = max(1, int(share * planes * dims.height - halo_rows))
        columns = ceil((rows + halo_rows) / (share * planes * dims.height))
        shapes = [(1, count, columns, repeats * planes * columns) for count, repeats in pieces(dims.height, rows)]

    runs = []
    for count, rows, columns, repeats in shapes:
        part = count * rows / (planes * dims.height * columns)
        overlap = 1 if rows == dims.height else (rows + halo_rows) / rows  # bands fetch their shared rows twice
        loads = [Move(route, size * part * overlap, count) for route, size in streams]
        runs.append(work.run(loads, _call(work, dims, count, rows, columns, part), part, count, repeats))
    buffers = min(2, sum(run.repeats for run in runs))
    return Schedule(
        prologue=(Move("ddr_read", resident_bytes, 1),) if resident_bytes else (),
        runs=tuple(runs),
        l2_bytes=resident_bytes + buffers * max(int(sum(move.bytes for move in run.block.loads)) for run in runs),
        l3_work_bytes=work.staging_bytes(staged, runs),
        weights_path="none"
        if not work.weight_bytes
        else "DDR to L2, once"
        if resident_bytes
        else "DDR to L2, with each block",
        stores_directly=staged is None,
    )


def _swept_dims(work: Work) -> Dims:
    """The planes that the kernel walks over."""
    if work.layer.kernel is kernels.DETECTION:
        return Dims(1, ceil_div(sum(prod(operand.dims) for operand in work.inputs), 1024), 1, 1024)
    dims = work.inputs[0].dims if work.layer.kernel.walk == "input" else work.dims
    if work.layer.kernel is kernels.DEPTHWISE:  # a batch is stitched side by side
        return Dims(1, dims.channels, dims.height, dims.frames * dims.width)
    return dims


def _bytes_read(work: Work, operand: Operand) -> int:
    return (
        min(operand.bytes, prod(work.dims) * operand.element_bytes) if work.layer.kind is kinds.SLICE else operand.bytes
    )


def _call(work: Work, dims: Dims, planes: int, rows: int, columns: int, share: float) -> KernelCall:
    layer, source = work.layer, work.inputs[0].dims
    window = layer.window
    if layer.kernel is kernels.DETECTION:
        return DetectionCall(planes * ceil_div(dims.width, columns), layer.bits, share)
    if layer.kernel is kernels.DEPTHWISE:
        if layer.kind is kinds.DECONV:
            return DepthwiseCall(planes, rows, ceil_div(dims.width, columns), ceil_div(window.kernel[0], 2), layer.bits)
        width = ceil_div(source.frames * source.width, columns)
        return DepthwiseCall(planes, rows, width, window.reach[0], layer.bits, max(window.strides) > 1)
    if layer.kernel is kernels.POOL:
        passes = window.strides[0] * max(1, prod(window.kernel) / 9)
        return VectorCall(kernels.POOL, planes * rows, ceil_div(source.width, columns), layer.bits, passes)
    kernel = layer.kernel
    width = ceil_div(dims.width, columns)
    if kernel.walk == "rows":
        return VectorCall(kernel, planes * rows, width, layer.bits)
    widest_bytes = max(work.output_bytes // prod(work.dims), *(operand.element_bytes for operand in work.inputs))
    bits = min(32, 8 * widest_bytes) if kernel in (kernels.CONVERT, kernels.REFORMAT) else layer.bits
    return VectorCall(
        kernel, planes, rows * width, bits, max(1, len(work.inputs) - 1) if kernel is kernels.ELTWISE else 1
    )
