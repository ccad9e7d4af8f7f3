"""The cheapest schedule of any layer, worked out once for each geometry."""

from math import prod

from c7xsim.base.units import ceil_div
from c7xsim.compiler.target import Target
from c7xsim.cost.detection import DetectionWork
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import BUFFERS, Schedule
from c7xsim.cost.transfers import Move
from c7xsim.planner.tiling.choices import Cheapest
from c7xsim.planner.tiling.geometry import Geometry, Room
from c7xsim.planner.tiling.tile_planes import tile_planes
from c7xsim.planner.tiling.tile_products import tile_products
from c7xsim.targets import performance


class Tiler:
    """For one target."""

    def __init__(self, target: Target) -> None:
        self._estimate = Estimator(target.device, target.cores)
        self._groups_share_a_call = performance.GROUPS_SHARE_A_CALL.on(target.rules)
        self._tilings: dict[Geometry, Tilings] = {}

    def tilings(self, geometry: Geometry) -> "Tilings":
        """Shared by all layers of this geometry."""
        tilings = self._tilings.get(geometry)
        if tilings is None:
            tilings = self._tilings[geometry] = Tilings(geometry, self._estimate, self._groups_share_a_call)
        return tilings


class Tilings:
    """One geometry's cheapest schedules, in the rooms that have been asked about."""

    def __init__(self, geometry: Geometry, estimate: Estimator, groups_share_a_call: bool) -> None:
        self._geometry = geometry
        self._estimate = estimate
        self._groups_share_a_call = groups_share_a_call
        self._found: list[tuple[Room, Cheapest]] = []

    def cheapest(self, room: Room) -> Cheapest:
        """What was best in a larger room is best in any smaller one that it fits."""
        for searched, best in self._found:
            if best.schedule.l3_work_bytes <= room.l3_bytes <= searched.l3_bytes:
                if room.may_reread and not searched.may_reread:
                    continue
                if room.may_reread or not best.schedule.rereads_halo:
                    return best
        best = self._search(room)
        self._found.append((room, best))
        return best

    def _search(self, room: Room) -> Cheapest:
        geometry = self._geometry
        if geometry.scoring:
            best = Cheapest(self._estimate)
            best.weigh([_detection(geometry, room)])
            return best
        if geometry.kernel.walk == "products":
            return tile_products(geometry, room, self._estimate, self._groups_share_a_call)
        return tile_planes(geometry, room, self._estimate)


def _detection(geometry: Geometry, room: Room) -> Schedule:
    """The kernel reads the heads where they lie. For those in DDR it waits on every cache line."""
    assert geometry.scoring is not None
    scores = ddr_bytes = 0
    for head in geometry.inputs:
        scores += prod(head.dims)
        if not head.in_l3:
            ddr_bytes += head.bytes
    blocks = ceil_div(geometry.output_bytes, room.l2_bytes // BUFFERS)
    return Schedule(
        blocks=blocks,
        work=DetectionWork(scores, geometry.bits, geometry.scoring, geometry.inputs[0].dims.frames),
        prologue=(Move("ddr_fetch", ddr_bytes),) if ddr_bytes else (),
        result_bytes=geometry.output_bytes,
        store=None if geometry.output_in_l3 else Move("ddr_write", geometry.output_bytes, blocks),
        l2_bytes=min(BUFFERS, blocks) * ceil_div(geometry.output_bytes, blocks),
    )
