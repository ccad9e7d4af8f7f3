"""The way from a kernel to its cost. A loop nest gives the schedule of any cut; the planner searches the cuts."""

from c7xsim.cost.detection import DetectionNest
from c7xsim.cost.gemm import AS_GEMM
from c7xsim.cost.gemm_nest import GemmNest
from c7xsim.cost.geometry import Budget, Geometry
from c7xsim.cost.plane_kernels import PLANE_WORK
from c7xsim.cost.plane_nest import PlaneNest
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device

LoopNest = GemmNest | PlaneNest | DetectionNest


def loop_nest(geometry: Geometry, budget: Budget, device: Device, groups_share_a_call: bool) -> LoopNest:
    """Return the loop nest of the layer's kernel. A kernel with no formula raises, and is never costed as another."""
    kernel = geometry.kernel
    if kernel in AS_GEMM:
        return GemmNest(geometry, AS_GEMM[kernel](geometry), budget, device, groups_share_a_call)
    if kernel in PLANE_WORK:
        return PlaneNest(geometry, PLANE_WORK[kernel], budget)
    if kernel is kernels.DETECTION:
        return DetectionNest(geometry, budget)
    raise NotImplementedError(
        f"The kernel {kernel.name} has no formula. Add it to AS_GEMM in cost/gemm.py, "
        "or to PLANE_WORK in cost/plane_kernels.py."
    )
