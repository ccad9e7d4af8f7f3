"""Whole products: cameras and networks on one chip, and which chip to choose."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from c7xsim.api.arguments import DeviceOptions, File, Progress, ReleaseOptions, options_in, public, workers_of
from c7xsim.base import limits
from c7xsim.base.errors import InputError, Option, quoted
from c7xsim.base.files import is_file, read_bytes, text_of
from c7xsim.base.values import as_names, as_number
from c7xsim.readers.sniff import START_BYTES, binary_format, is_workload_text

if TYPE_CHECKING:
    from c7xsim.results.choice import Choice
    from c7xsim.results.system import SystemResult
    from c7xsim.results.system_study import SystemStudy
    from c7xsim.studies.workers import Workers

WorkloadSource = File | Mapping[str, Any]  # a workload file, one of TI's pipeline files, or the content of either


@public
def system(workload: WorkloadSource, **options: Unpack[DeviceOptions]) -> "SystemResult":
    """Find whether cameras, networks and a display keep their rates on one chip.

    `device`, `sdk` and `overrides` take precedence over the workload's own. With `exact`, every block of every frame
    is simulated. In a dictionary, a network's `model` may also be an onnx.ModelProto or a file's bytes.
    """
    from c7xsim.products.system import simulate_system
    from c7xsim.products.workloads.reading import read_workload

    given = options_in(options)
    return simulate_system(read_workload(workload), given)


@public
def choose(
    workload: WorkloadSource,
    *,
    device: File | Sequence[File] | None = None,
    price: Mapping[str, float] | Sequence[str] | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Unpack[ReleaseOptions],
) -> "Choice":
    """Run the workload on each chip with its best alternatives and placement, and name the smallest that holds it.

    `device` lists the devices to compare, built-in or your own; by default they are all the built-in chips. With
    `price`, as in {"am62a": 30}, the cheapest is named. The workload's own `device` and cores are ignored, and `sdk`
    and `overrides` apply to every chip. `jobs` and `scheduler` are as for `sweep`.
    """
    from c7xsim.products.choose import choose_chip
    from c7xsim.products.workloads.reading import read_workload

    given = options_in(options)
    workers = workers_of(jobs, scheduler, progress)
    return choose_chip(read_workload(workload), given, workers, _devices(device), _prices(price))


def is_workload_file(source: object) -> bool:
    """Return whether what was given in a model's place is the path of a workload."""
    if not isinstance(source, str | Path):
        return False
    path = Path(source)
    if not is_file(path) or path.stat().st_size > limits.YAML_FILE_BYTES:
        return False
    start = read_bytes(path, limits.YAML_FILE_BYTES)
    return binary_format(start[:START_BYTES], path) is None and is_workload_text(text_of(start))


def whatif_of_workload(
    workload: Any, axes: Mapping[str, Sequence[Any]], sensitivity: bool, workers: "Workers", options: Mapping[str, Any]
) -> "SystemStudy":
    """Do what `whatif` does when it is given a workload. `options` holds the rest of its keywords."""
    from c7xsim.products.whatif import study_system
    from c7xsim.products.workloads.reading import read_workload

    for key in ("fps", "network", "runtime_options"):
        if options.get(key):
            raise InputError(Option(key), " is for one network. A workload states its own, for each of its networks.")
    return study_system(read_workload(workload), options_in(options), axes, sensitivity, workers)


def _devices(given: object) -> list[str]:
    """Read one device or several. Commas separate names, unless they are part of a file's path."""
    devices: list[str] = []
    for device in given if isinstance(given, list | tuple) else [given] if given else []:
        devices += [str(device)] if is_file(Path(str(device))) else as_names(str(device))
    return devices


def _prices(given: Mapping[str, float] | Sequence[str] | None) -> list[tuple[str, float]]:
    """Read each name and its price from a mapping, or from texts such as am62a=29.5."""
    pairs: list[tuple[str, object]] = []
    if isinstance(given, Mapping):
        pairs += given.items()
    else:
        for text in as_names(given):
            name, equals, number = text.rpartition("=")
            if not equals:
                raise InputError(Option("price"), f": {quoted(text)} is not NAME=N, as in am62a=29.5.")
            pairs.append((name.strip(), number))
    return [(str(name), as_number(price, Option("price", name), 0)) for name, price in pairs]
