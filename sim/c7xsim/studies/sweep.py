"""The same network at many input sizes."""

from collections.abc import Sequence

from c7xsim.base.values import Size
from c7xsim.request import Request
from c7xsim.results.sweep import Sweep
from c7xsim.studies.points import check_point_count, run_points
from c7xsim.studies.remedies import simulate_with_remedies
from c7xsim.studies.workers import Workers


def sweep(request: Request, sizes: Sequence[Size], workers: Workers, fps: float | None = None) -> Sweep:
    """One point for each size, in the order given."""
    check_point_count(len(sizes), "--sizes")
    request.at_size(sizes[0]).check()
    work = [({"size": size}, request.at_size(size)) for size in sizes]
    points, interrupted = run_points(work, workers, simulate_with_remedies)
    return Sweep(points, interrupted, fps)
