"""The plots of `calibrate`."""

from collections.abc import Iterator

from c7xsim.report.figure import Plot
from c7xsim.report.plots import validate
from c7xsim.results.calibration import Calibration


def plots(calibration: Calibration) -> Iterator[Plot]:
    """Those of `validate`, with the fitted constants."""
    return validate.plots(calibration.after)
