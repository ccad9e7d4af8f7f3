"""The arguments that the public functions share, and how they become a request."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Literal, ParamSpec, Protocol, TypedDict, TypeVar, get_args

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.values import as_int, as_number
from c7xsim.targets.options import PARSERS, Options, parse_options

if TYPE_CHECKING:
    from c7xsim.request import Request
    from c7xsim.studies.workers import Workers


class OnnxModel(Protocol):
    """This stands for onnx.ModelProto, without the cost of importing onnx."""

    def SerializeToString(self) -> bytes: ...


File = str | Path
ModelSource = File | bytes | OnnxModel  # a zoo name, a model file or its bytes, a config or a compiled package
PlaneSize = tuple[int, int] | str | int  # height and width: (512, 1024), "512x1024", or 640 for a square
WholeShape = Sequence[int] | str  # every side of an input: (1, 16000) or "1x16000"
Names = str | Sequence[str]
Overrides = Mapping[str, float] | Sequence[str]  # {"l3.size_kib": 2048}, or ["l3.size_kib=2048"]
PerChannel = str | float | Sequence[float]  # one number, or one for each channel: (123.7, 116.3, 103.5) or "0,0,0"
Progress = Callable[[int, int], None]  # called with the points done, and their total

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

_MOST_JOBS = 1024
_HIGHEST_SNR_DB = 150


class ReleaseOptions(TypedDict, total=False):
    """These options apply to any device."""

    sdk: str | None
    overrides: Overrides | None


class DeviceOptions(ReleaseOptions, total=False):
    """These options say what to simulate on, and how closely."""

    device: File | None
    exact: bool | None


class CompileOptions(DeviceOptions, total=False):
    """These options say how a network is compiled. The docstring of `simulate` explains each."""

    flow: Literal["tidlrt", "osrt"] | None
    size: PlaneSize | Mapping[str, PlaneSize] | None  # for every image input, or by input name
    shape: WholeShape | Mapping[str, WholeShape] | None  # for inputs that are no images, or by input name
    bits: int | None
    batch: int | None
    cores: int | None
    high_res: bool | None
    input_type: str | None
    data_convert: int | None
    deny: Names | None
    runtime_options: Mapping[str, object] | None


class SimulationOptions(CompileOptions, total=False):
    """A function that takes one model takes all of these options."""

    network: File | None


def public(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Answer a misspelt keyword with an InputError that suggests the right one.

    The function takes its named parameters, and the keys of the TypedDict in its `**options: Unpack[...]`.
    """
    code = function.__code__
    known = list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])
    if "options" in function.__annotations__:
        (shared_options,) = get_args(function.__annotations__["options"])
        known += shared_options.__annotations__

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        for key in keywords:
            if key not in known:
                raise InputError(f"{function.__name__}: unknown option {quoted(key)}.{did_you_mean(key, known)}")
        return function(*arguments, **keywords)

    return checked


def options_in(given: Mapping[str, object]) -> Options:
    """Check and return the compile options among a public function's keywords."""
    return parse_options({key: value for key, value in given.items() if key in PARSERS})


def any_given(options: SimulationOptions) -> bool:
    """Tell whether the caller set any option. The command line passes them all, set or not."""
    return bool(options.get("network") or options.get("runtime_options")) or options_in(options) != Options()


def request_of(model: ModelSource, options: SimulationOptions) -> "Request":
    """Read the model, its config and the device."""
    from c7xsim.request import Request

    runtime_options = options.get("runtime_options")
    if runtime_options is not None and not isinstance(runtime_options, Mapping):
        raise InputError("runtime_options: expected the dictionary that ONNX Runtime's TIDL provider is given.")
    return Request.read(model, options_in(options), options.get("network"), runtime_options)


def workers_of(jobs: int | None, scheduler: str | None, progress: Progress | None) -> "Workers":
    """Return the processes or the cluster that will simulate a study's points."""
    from c7xsim.studies.workers import Workers

    return Workers(None if jobs is None else as_int(jobs, Option("jobs"), 1, _MOST_JOBS), scheduler, progress)


def rate_of(fps: float | None) -> float | None:
    """Check the frame rate that the caller wants held."""
    return None if fps is None else as_number(fps, Option("fps"), 0.001)


def threshold_of(min_snr: float | None) -> float | None:
    """Check the signal-to-noise ratio that the caller wants kept."""
    return None if min_snr is None else as_number(min_snr, Option("min_snr"), 0, _HIGHEST_SNR_DB)


def normalisation_of(mean: PerChannel | None, scale: PerChannel | None) -> Options:
    """Check how the caller wants pictures normalised, and return that as options."""
    scales = _numbers(scale, Option("scale"))
    if scales and 0 in scales:
        raise InputError(Option("scale"), ": a scale of 0 would blank the pictures.")
    return Options(input_mean=_numbers(mean, Option("mean")), input_scale=scales)


def _numbers(given: PerChannel | None, place: Option) -> tuple[float, ...] | None:
    if given is None:
        return None
    if isinstance(given, str):
        return tuple(as_number(word, place) for word in given.strip("[]() ").replace(",", " ").split() or [""])
    return tuple(as_number(value, place) for value in (given if isinstance(given, Iterable) else [given]))
