"""A performance simulator of the C7x DSP and matrix accelerator in TI's edge AI processors.

The names in `__all__`, and the attributes of the results that docs/python.md lists, are the public API.
Every submodule is internal.
"""

from c7xsim.analysis.advice import Advice
from c7xsim.analysis.calibration.calibrate import Calibration
from c7xsim.analysis.calibration.validation import Validation
from c7xsim.analysis.compare import Comparison
from c7xsim.analysis.result import Result
from c7xsim.analysis.sweep import Sweep
from c7xsim.analysis.system import SystemResult
from c7xsim.analysis.whatif import Study
from c7xsim.api import (
    advise,
    calibrate,
    check,
    compare,
    devices,
    simulate,
    sweep,
    system,
    validate,
    whatif,
    zoo_networks,
)
from c7xsim.base.errors import InputError
from c7xsim.base.findings import Finding

__all__ = [
    "Advice",
    "Calibration",
    "Comparison",
    "Finding",
    "InputError",
    "Result",
    "Study",
    "Sweep",
    "SystemResult",
    "Validation",
    "advise",
    "calibrate",
    "check",
    "compare",
    "devices",
    "simulate",
    "sweep",
    "system",
    "validate",
    "whatif",
    "zoo_networks",
]
