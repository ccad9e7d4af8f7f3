"""A performance simulator of the C7x DSP and matrix accelerator in TI's edge AI processors.

The names in `__all__`, and the attributes of results that docs/python.md lists, are the public API.
Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from c7xsim.api.accuracy import calibrate, validate
from c7xsim.api.diff import diff
from c7xsim.api.fixing import advise, fix
from c7xsim.api.listings import devices, zoo_networks
from c7xsim.api.products import choose, system
from c7xsim.api.simulation import check, simulate
from c7xsim.api.studies import compare, sweep, whatif
from c7xsim.base.errors import InputError
from c7xsim.findings.finding import Finding

if TYPE_CHECKING:
    from c7xsim.results.advice import Advice, Suggestion
    from c7xsim.results.calibration import Calibration, FittedConstant
    from c7xsim.results.choice import Candidate, Choice
    from c7xsim.results.comparison import Comparison, LayerPair, Unmatched
    from c7xsim.results.diff import Diff, LayerChange
    from c7xsim.results.fix import Change, Fix
    from c7xsim.results.listing import Listing
    from c7xsim.results.point import Point
    from c7xsim.results.simulation import BufferInfo, Latency, LayerResult, MemoryUse, NodeCount, Result, Traffic
    from c7xsim.results.study import MovedLayer, Sensitivity, Study
    from c7xsim.results.sweep import Sweep
    from c7xsim.results.system import CameraResult, HeapUse, ResourceLoad, StreamResult, SystemResult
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
    "Latency",
    "LayerChange",
    "LayerPair",
    "LayerResult",
    "Listing",
    "MemoryUse",
    "MovedLayer",
    "NodeCount",
    "Point",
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
    "simulate",
    "sweep",
    "system",
    "validate",
    "whatif",
    "zoo_networks",
]

_RESULT_TYPES = {
    "advice": ("Suggestion", "Advice"),
    "calibration": ("FittedConstant", "Calibration"),
    "choice": ("Candidate", "Choice"),
    "comparison": ("LayerPair", "Unmatched", "Comparison"),
    "diff": ("LayerChange", "Diff"),
    "fix": ("Change", "Fix"),
    "listing": ("Listing",),
    "point": ("Point",),
    "simulation": ("Latency", "Traffic", "MemoryUse", "NodeCount", "BufferInfo", "LayerResult", "Result"),
    "study": ("Sensitivity", "MovedLayer", "Study"),
    "sweep": ("Sweep",),
    "system": ("StreamResult", "CameraResult", "ResourceLoad", "HeapUse", "SystemResult"),
    "validation": ("ScoredPoint", "SuspectRow", "Validation"),
}


def __getattr__(name: str) -> Any:
    """The result types load on first use, like the code behind each function."""
    for module, names in _RESULT_TYPES.items():
        if name in names:
            return getattr(import_module(f"c7xsim.results.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
