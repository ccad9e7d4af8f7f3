"""The arguments that the public functions share, and how they become a request."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, Protocol, TypeVar

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.values import as_int, as_number
from c7xsim.targets.options import PARSERS, Options, parse_options

if TYPE_CHECKING:
    from c7xsim.request import Request
    from c7xsim.studies.workers import Workers

File = str | Path


class OnnxModel(Protocol):
    """An onnx.ModelProto, without the cost of importing onnx."""

    def SerializeToString(self) -> bytes: ...


ModelSource = File | bytes | OnnxModel  # a zoo name, a model file or its bytes, a config or a compiled package
Flow = Literal["tidlrt", "osrt"]
PlaneSize = tuple[int, int] | str | int  # height and width: (512, 1024), "512x1024", or 640 for a square
InputSize = PlaneSize | Mapping[str, PlaneSize]  # for every image input, or by input name
Names = str | Sequence[str]
Overrides = Mapping[str, float] | Sequence[str]  # {"l3.size_kib": 2048}, or ["l3.size_kib=2048"]
Progress = Callable[[int, int], None]  # called with the points done, and their total

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

_MOST_JOBS = 1024


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Answer a misspelt keyword with an InputError that suggests the right one."""
    code = function.__code__
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for key in keywords:
            if key not in parameters:
                raise InputError(f"{function.__name__}: unknown option {quoted(key)}.{did_you_mean(key, parameters)}")
        return function(*arguments, **keywords)

    return checked


def options_in(arguments: Mapping[str, Any]) -> Options:
    """The compile options among a public function's arguments, given as its `locals()`."""
    return parse_options({key: value for key, value in arguments.items() if key in PARSERS})


def request_of(model: ModelSource, arguments: Mapping[str, Any]) -> Request:
    """Read the model. `arguments` are a public function's `locals()`."""
    from c7xsim.request import Request

    runtime_options = arguments["runtime_options"]
    if runtime_options is not None and not isinstance(runtime_options, Mapping):
        raise InputError("runtime_options: expected the dictionary that ONNX Runtime's TIDL provider is given.")
    return Request.read(model, options_in(arguments), arguments["network"], runtime_options)


def workers_of(jobs: int | None, scheduler: str | None, progress: Progress | None) -> Workers:
    """Where a study's points run."""
    from c7xsim.studies.workers import Workers

    return Workers(None if jobs is None else as_int(jobs, Option("jobs"), 1, _MOST_JOBS), scheduler, progress)


def rate_of(fps: float | None) -> float | None:
    """A frame rate to hold, checked."""
    return None if fps is None else as_number(fps, Option("fps"), 0.001)
