"""The buffers and transfers of the layers that go plane by plane. Every schedule is this loop nest:

for each bundle of planes:
    for each band of rows:           only where a bundle is one plane
        for each strip of columns:   only where a band is one row
            load, compute, store
"""

from math import ceil, prod

from c7xsim.base.units import KIB, ceil_div
from c7xsim.compiler.program import Dims
from c7xsim.cost.geometry import Budget, Geometry, Operand
from c7xsim.cost.plane_kernels import PlaneCut, PlaneWork, swept_dims
from c7xsim.cost.schedule import BUFFERS, Schedule, WeightPath
from c7xsim.cost.transfers import Move, Route
from c7xsim.graph import layer_kinds as kinds

_RESIDENT_BYTES = 8 * KIB  # larger weights come with each block; this much fits the smallest L2 twice


class PlaneNest:
    """The schedules of one such layer within one budget."""

    def __init__(self, geometry: Geometry, work: PlaneWork, budget: Budget) -> None:
        self._geometry = geometry
        self._work = work
        self._budget = budget
        self.dims = swept_dims(geometry)
        self.planes = self.dims.planes
        self._resident_bytes = geometry.weight_bytes if geometry.weight_bytes <= _RESIDENT_BYTES else 0
        self._prologue = (Move("ddr_read", self._resident_bytes, 1),) if self._resident_bytes else ()
        self._weights = None
        if geometry.weight_bytes:
            self._weights = WeightPath("resident" if self._resident_bytes else "streamed")
        self._loads = _loads(geometry, geometry.weight_bytes - self._resident_bytes)
        self._load_bytes = sum(self._loads.values())
        self._broadcasts = geometry.broadcasts

    @property
    def most_planes(self) -> float:
        """How many planes' input fills L2, in all its buffers. No block of more can fit, unless it is the only one."""
        return self._budget.l2_bytes * self.planes / (BUFFERS * max(1, self._load_bytes))

    def schedule(self, cut: PlaneCut) -> Schedule | None:
        """Return the schedule of this cut, or None if it exceeds the budget."""
        geometry, blocks = self._geometry, cut.blocks
        rereads = cut.strips > 1 and max(geometry.window.reach) > 1
        loads = dict(self._loads)
        for operand in self._broadcasts:
            loads[operand.route] += round(operand.bytes * (self._fetches(operand.dims, cut) - 1))
        input_bytes = self._input_bytes(cut, blocks, sum(loads.values()))
        footprint = self._budget.footprint(geometry, blocks, input_bytes + self._resident_bytes, 0)
        if footprint is None or (rereads and not self._budget.may_reread):
            return None

        rows = max(self.planes, blocks)
        return Schedule(
            blocks=blocks,
            work=self._work(geometry, self.dims, cut),
            prologue=self._prologue,
            loads=tuple([Move(route, size_bytes, rows) for route, size_bytes in loads.items()]),
            result_bytes=geometry.output_bytes,
            store=geometry.store(rows),
            l2_bytes=footprint.l2_bytes,
            l3_work_bytes=footprint.l3_bytes,
            weights=self._weights,
            rereads_halo=rereads,
        )

    def _fetches(self, source: Dims, cut: PlaneCut) -> float:
        """Return how often a broadcast input is fetched. Each block is assumed to bring all that it needs of it."""
        fetches = 1.0
        if source.planes < self.planes:
            planes_needed = ceil_div(self.planes, cut.bundles)
            if source.channels == 1:
                planes_needed = ceil_div(planes_needed, self.dims.channels)
            fetches = max(1, cut.bundles * min(1, planes_needed / source.planes))
        if source.height < self.dims.height:
            fetches *= cut.bands
        if source.width < self.dims.width:
            fetches *= cut.strips
        return fetches

    def _input_bytes(self, cut: PlaneCut, blocks: int, load_bytes: int) -> int:
        """Return the L2 that the input's blocks take."""
        window, height = self._geometry.window, self.dims.height
        strip_bytes = load_bytes / (self.planes * cut.strips)
        block_bytes = strip_bytes * ceil_div(self.planes, cut.bundles) * ceil_div(height, cut.bands) / height
        l2_bytes = min(BUFFERS, blocks) * block_bytes
        if cut.bands > 1:  # the rows that bands share stay in L2
            halo_rows = max(0, window.reach[0] - window.strides[0])
            l2_bytes += strip_bytes * min(1, halo_rows / self._geometry.inputs[0].dims.height)
        return ceil(l2_bytes)


def _loads(geometry: Geometry, streamed_weight_bytes: int) -> dict[Route, int]:
    """Return the bytes that come with the blocks, by each route."""
    loads: dict[Route, int] = {}
    for operand in geometry.inputs:
        loads[operand.route] = loads.get(operand.route, 0) + _bytes_read(geometry, operand)
    if streamed_weight_bytes:
        loads["ddr_read"] = loads.get("ddr_read", 0) + streamed_weight_bytes
    return loads


def _bytes_read(geometry: Geometry, operand: Operand) -> int:
    if geometry.kind is kinds.SLICE:
        return min(operand.bytes, prod(geometry.dims) * operand.element_bytes)
    return operand.bytes
