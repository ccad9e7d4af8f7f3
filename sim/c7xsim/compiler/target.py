"""The device, release and modes to compile for, with every default filled in."""

from msgspec import Struct

from c7xsim.base.errors import InputError, Option
from c7xsim.base.units import counted
from c7xsim.graph.ir import Model
from c7xsim.targets.files import Description
from c7xsim.targets.loading import build_device
from c7xsim.targets.options import CONVERT_BOTH_WAYS, HIGH_THROUGHPUT, LOW_LATENCY, Options
from c7xsim.targets.releases import NEWEST, RELEASES, Release, nearest_release
from c7xsim.targets.schema import Device


class Target(Struct, frozen=True):
    """The device, release and modes that a network is compiled for."""

    device: Device
    sdk: Release  # as asked for, with its patch
    rules: Release  # the nearest release whose rules are known
    flow: str
    bits: int
    batch: int
    model_batch: int
    cores: int
    high_res: bool
    data_convert: int
    options: Options

    @property
    def splits_layers(self) -> bool:
        """Cores take whole frames if the batch divides among them; otherwise they share every layer."""
        return self.batch % self.cores != 0

    @property
    def inference_mode(self) -> int:
        """Return TI's number for the way in which several cores share the work."""
        return LOW_LATENCY if self.splits_layers else HIGH_THROUGHPUT

    @property
    def panel_channels(self) -> int:
        """Return the number of output channels that the MMA works on at once."""
        return self.device.mma.panel_at(min(self.bits, 16))

    @property
    def replicas(self) -> int:
        """Return the number of cores that each run the whole network on their own frames."""
        return 1 if self.splits_layers else self.cores

    @property
    def stitches_frames(self) -> bool:
        """A core's frames go through each layer as one tensor, unless TI's batch_mode is off."""
        return self.options.stitch_batch is not False


def resolve_target(model: Model, options: Options, description: Description) -> Target:
    """Fill in every default. Raise InputError if the device lacks the release or the cores."""
    sdk = options.sdk or _default_sdk(options, description)
    rules = nearest_release(sdk)
    device = build_device(description, rules, options.overrides or ())
    if sdk.series < device.first_sdk:
        raise InputError(
            Option("sdk", sdk), f" is older than {device.name}, which TIDL supports from {device.first_sdk}."
        )
    flow = options.flow or ("tidlrt" if model.format == "caffe" else "osrt")
    model_batch = _batch_of(model, options)
    return Target(
        device=device,
        sdk=sdk,
        rules=rules,
        flow=flow,
        bits=options.bits or 8,
        batch=options.batch or model_batch,
        model_batch=model_batch,
        cores=_cores(options, device),
        high_res=bool(options.high_res),
        data_convert=_data_convert(options, flow),
        options=options,
    )


def _default_sdk(options: Options, description: Description) -> Release:
    """Return a config's `version` if it is plausible, or else the newest release.

    TI's examples always write 7.2 there.
    """
    version = options.likely_sdk
    if version and version.series in RELEASES and version.series >= build_device(description).first_sdk:
        return version
    return NEWEST


def _batch_of(model: Model, options: Options) -> int:
    """Return the model's own batch. An input of fewer than four axes has none: [77, 512] is one sequence."""
    first = model.inputs[0]
    given = dict(options.shape or ())
    unnamed = given.get("") if len(model.inputs) == 1 else None
    shape = given.get(first.name) or unnamed or first.shape
    if len(shape) < 4:
        return 1
    return shape[0] or 1


def _cores(options: Options, device: Device) -> int:
    cores = options.cores or 1
    has = f"{device.name} has {counted(device.core.count, 'C7x core')} with an MMA"
    if cores > device.core.count:
        raise InputError(Option("cores", cores), f": {has}.")
    if cores == 1 and (options.core_number or 1) > device.core.count:
        raise InputError(f"core_number is {options.core_number} in the runtime options, but {has}.")
    if cores > 1 and (options.first_core or 1) + cores - 1 > device.core.count:
        raise InputError(
            f"The runtime options ask for {cores} cores from core_start_idx {options.first_core}, but {has}."
        )
    return cores


def _data_convert(options: Options, flow: str) -> int:
    """The defaults are those of TI's examples: the runtimes convert on the C7x, and the import tool does not."""
    if options.data_convert is not None:
        return options.data_convert
    return CONVERT_BOTH_WAYS if flow == "osrt" else 0
