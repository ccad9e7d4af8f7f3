"""A performance simulator of the C7x DSP and matrix accelerator in TI's edge AI processors.

The names in `__all__`, and the attributes of results that docs/python.md lists, are the public API.
Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from c7xsim.api.accuracy import calibrate, validate
from c7xsim.api.fixing import advise
from c7xsim.api.listings import devices, zoo_networks
from c7xsim.api.products import system
from c7xsim.api.simulation import check, simulate
from c7xsim.api.studies import compare, sweep, whatif
from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding

if TYPE_CHECKING:
    from c7xsim.results.advice import Advice
    from c7xsim.results.calibration import Calibration
    from c7xsim.results.comparison import Comparison
    from c7xsim.results.simulation import Result
    from c7xsim.results.study import Study
    from c7xsim.results.sweep import Sweep
    from c7xsim.results.system import SystemResult
    from c7xsim.results.validation import Validation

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
    "Calibration": "calibration",
    "Comparison": "comparison",
    "Result": "simulation",
    "Study": "study",
    "Sweep": "sweep",
    "SystemResult": "system",
    "Validation": "validation",
}


def __getattr__(name: str) -> Any:
    """The result classes load on first use, like the code behind each function."""
    if name not in _RESULT_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"c7xsim.results.{_RESULT_MODULES[name]}"), name)
