"""The device, release and modes to compile for, with every default filled in."""

from dataclasses import dataclass

from c7xsim.base.errors import InputError
from c7xsim.base.units import counted
from c7xsim.graph.ir import Model
from c7xsim.targets.files import Description
from c7xsim.targets.loading import build_device
from c7xsim.targets.options import Options
from c7xsim.targets.releases import NEWEST, Release, nearest_release
from c7xsim.targets.schema import Device


@dataclass(frozen=True)
class Target:
    device: Device
    sdk: Release  # as asked for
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
        return self.cores > 1 and (self.batch % self.cores != 0 or self.options.inference_mode == 2)

    @property
    def replicas(self) -> int:
        """Cores that each run the whole network on their own frames."""
        return 1 if self.splits_layers else self.cores


def resolve_target(model: Model, options: Options, description: Description) -> Target:
    sdk = options.sdk or NEWEST
    device = build_device(description, nearest_release(sdk), options.overrides or ())
    if sdk.series < device.first_sdk:
        raise InputError(f"--sdk {sdk} is older than {device.name}, which TIDL supports from {device.first_sdk}.")
    cores = options.cores or 1
    if cores > device.core.count:
        raise InputError(f"--cores {cores}: {device.name} has {counted(device.core.count, 'C7x core')} with an MMA.")
    flow = options.flow or ("tidlrt" if model.format == "caffe" else "osrt")
    first = model.inputs[0].shape
    # The first axis is a batch only where there is one to spare: [77, 512] is one sequence.
    model_batch = (first[0] or 1) if len(first) >= 4 else 1
    return Target(
        device=device,
        sdk=sdk,
        rules=nearest_release(sdk),
        flow=flow,
        bits=options.bits or 8,
        batch=options.batch or model_batch,
        model_batch=model_batch,
        cores=cores,
        high_res=bool(options.high_res),
        data_convert=options.data_convert if options.data_convert is not None else 3 * (flow == "osrt"),
        options=options,
    )
