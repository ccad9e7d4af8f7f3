"""The cheapest schedule of any layer, worked out once for each geometry."""

from math import prod

from c7xsim.base.units import ceil_div
from c7xsim.compiler.target import Target
from c7xsim.cost.detection import DetectionWork
from c7xsim.cost.estimate import Estimator
from c7xsim.cost.schedule import Schedule
from c7xsim.cost.transfers import Move
from c7xsim.planner.tiling.choices import BUFFERS, Cheapest
from c7xsim.planner.tiling.geometry import Geometry, Room
from c7xsim.planner.tiling.tile_planes import tile_planes
from c7xsim.planner.tiling.tile_products import ProductTiler
from c7xsim.targets import performance


class Tiler:
    """For one target."""

    def __init__(self, target: Target) -> None:
        self._estimate = Estimator(target.device, target.cores)
        self._groups_share_a_call = performance.GROUPS_SHARE_A_CALL.on(target.rules)
        self._searches: dict[Geometry, list[tuple[Room, Cheapest]]] = {}

    def cheapest(self, geometry: Geometry, room: Room) -> Cheapest:
        """What was best in a larger room is best in any smaller one that it fits."""
        searches = self._searches.setdefault(geometry, [])
        for searched, best in searches:
            was_larger = searched.l3_bytes >= room.l3_bytes and searched.may_reread >= room.may_reread
            schedule = best.schedule
            if was_larger and schedule.l3_work_bytes <= room.l3_bytes and schedule.rereads_halo <= room.may_reread:
                return best
        best = self._search(geometry, room)
        searches.append((room, best))
        return best

    def _search(self, geometry: Geometry, room: Room) -> Cheapest:
        if geometry.scoring:
            best = Cheapest(self._estimate)
            best.offer(_detection(geometry, room))
            return best
        if geometry.kernel.walk == "products":
            return ProductTiler(geometry, room, self._estimate, self._groups_share_a_call).cheapest()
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
