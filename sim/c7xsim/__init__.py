"""A performance simulator of the C7x DSP and matrix accelerator in TI's edge AI processors.

The names in `__all__`, and the attributes of results that docs/python.md lists, are the public API.
Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

if TYPE_CHECKING:
    from c7xsim.analysis.advice import Advice
    from c7xsim.analysis.calibration.calibrate import Calibration
    from c7xsim.analysis.calibration.validation import Validation
    from c7xsim.analysis.compare import Comparison
    from c7xsim.analysis.result import Result
    from c7xsim.analysis.sweep import Sweep
    from c7xsim.analysis.system import SystemResult
    from c7xsim.analysis.whatif import Study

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

_RESULT_MODULES = {
    "Advice": "advice",
    "Calibration": "calibration.calibrate",
    "Comparison": "compare",
    "Result": "result",
    "Study": "whatif",
    "Sweep": "sweep",
    "SystemResult": "system",
    "Validation": "calibration.validation",
}


def __getattr__(name: str) -> Any:
    """The result classes load on first use, like the code behind each function."""
    if name not in _RESULT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"c7xsim.analysis.{_RESULT_MODULES[name]}"), name)
