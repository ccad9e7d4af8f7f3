"""A performance simulator of the C7x DSP and matrix accelerator in TI's edge AI processors.

The names in `__all__`, and the attributes of results that docs/python.md lists, are the public API.
Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding

if TYPE_CHECKING:
    from c7xsim.api.accuracy import calibrate, compare, validate
    from c7xsim.api.diff import diff
    from c7xsim.api.fixing import advise, fix
    from c7xsim.api.listings import devices, zoo_networks
    from c7xsim.api.precision import precision
    from c7xsim.api.probe import probe
    from c7xsim.api.products import choose, system
    from c7xsim.api.simulation import check, simulate
    from c7xsim.api.studies import sweep, whatif
    from c7xsim.results.advice import Advice, Suggestion
    from c7xsim.results.calibration import Calibration, FittedConstant
    from c7xsim.results.choice import Candidate, Choice
    from c7xsim.results.comparison import Comparison, LayerPair, Unmatched
    from c7xsim.results.diff import Diff, LayerChange
    from c7xsim.results.fix import Change, Fix
    from c7xsim.results.listing import Listing
    from c7xsim.results.precision import Precision
    from c7xsim.results.probe import Kit
    from c7xsim.results.simulation import (
        BufferInfo,
        Latency,
        LayerResult,
        MemoryUse,
        NodeCount,
        Result,
        Traffic,
    )
    from c7xsim.results.studies import MovedLayer, Point, Sensitivity, Study, Sweep
    from c7xsim.results.system import CameraResult, HeapUse, ResourceLoad, StreamResult, SystemResult
    from c7xsim.results.system_study import SystemStudy
    from c7xsim.results.validation import ScoredPoint, SuspectRow, Validation

__all__ = [
    "Advice",
    "BufferInfo",
    "Calibration",
    "CameraResult",
    "Candidate",
    "Change",
    "Choice",
    "Comparison",
    "Diff",
    "Finding",
    "FittedConstant",
    "Fix",
    "HeapUse",
    "InputError",
    "Kit",
    "Latency",
    "LayerChange",
    "LayerPair",
    "LayerResult",
    "Listing",
    "MemoryUse",
    "MovedLayer",
    "NodeCount",
    "Point",
    "Precision",
    "ResourceLoad",
    "Result",
    "ScoredPoint",
    "Sensitivity",
    "StreamResult",
    "Study",
    "Suggestion",
    "SuspectRow",
    "Sweep",
    "SystemResult",
    "SystemStudy",
    "Traffic",
    "Unmatched",
    "Validation",
    "advise",
    "calibrate",
    "check",
    "choose",
    "compare",
    "devices",
    "diff",
    "fix",
    "precision",
    "probe",
    "simulate",
    "sweep",
    "system",
    "validate",
    "whatif",
    "zoo_networks",
]

# A public name is looked for in these modules, in this order.
_MODULES = (
    "api.simulation",
    "api.studies",
    "api.fixing",
    "api.precision",
    "api.diff",
    "api.products",
    "api.accuracy",
    "api.probe",
    "api.listings",
    "results.simulation",
    "results.studies",
    "results.advice",
    "results.fix",
    "results.precision",
    "results.diff",
    "results.system",
    "results.system_study",
    "results.choice",
    "results.comparison",
    "results.validation",
    "results.calibration",
    "results.probe",
    "results.listing",
)


def __getattr__(name: str) -> Any:
    """Load a public name when it is first used, because imports are most of a run's time."""
    if name in __all__:
        for module_name in _MODULES:
            module = import_module(f"{__name__}.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
